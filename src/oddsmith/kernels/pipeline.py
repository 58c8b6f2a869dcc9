"""Running a grid of tasks on threads, where each needs the one before it in its row and column."""

from collections.abc import Callable, Generator
from concurrent.futures import ThreadPoolExecutor
from threading import Event, Semaphore


def pipeline(
    task: Callable[[int, int], None], rows: int, columns: int, threads: int
) -> Generator[int, None, None]:
    """Call `task(row, column)` all over the grid, and yield each row as it is finished.

    A thread takes a whole row, and follows the thread on the row before. So rows finish in order,
    and at most `threads` neighbouring ones are under way. Tasks must be short and free the GIL.
    """
    done = [Semaphore(0) for _ in range(rows)]
    stopped = Event()

    def run(row: int) -> int:
        try:
            for column in range(columns):
                if row:
                    done[row - 1].acquire()
                if stopped.is_set():
                    break
                task(row, column)
                done[row].release()
        except BaseException:
            stopped.set()
            raise
        finally:
            done[row].release(columns)  # never leave the next row waiting
        return row

    with ThreadPoolExecutor(threads, "oddsmith") as pool:
        try:
            yield from pool.map(run, range(rows))
        finally:
            stopped.set()
