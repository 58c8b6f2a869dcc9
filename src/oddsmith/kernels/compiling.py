"""Compiling kernels, which are the Numba functions that Python calls, and caching them.

A kernel is compiled once, for the types of an example of its arguments, and every later call must
pass those same types. Its `version` is a digest of the source that it depends on, under which it is
cached on disk. Numba is imported only when a kernel is asked for.
"""

import functools
import logging
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager
from pathlib import Path
from threading import Lock, Thread
from typing import Any, TypeVar

from oddsmith.model.machine import IN_BROWSER, without_collecting
from oddsmith.model.progress import Progress
from oddsmith.store import cache

Function = TypeVar("Function", bound=Callable[..., Any])
Result = TypeVar("Result")

# Kernels allocate nothing, so they need no reference counts, which threads would fight over.
OPTIONS: dict[str, Any] = {
    "_nrt": False,
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
    "debug": False,  # or `NUMBA_DEBUGINFO` would forbid inlining
}

# Not yet registered with Numba, each with whether it is inlined.
_helpers: list[tuple[Callable[..., Any], bool]] = []
_ready: dict[Callable[..., Any], Future[Any]] = {}
_find_precompiled: Callable[[Callable[..., Any]], Any] | None = None
_lock = Lock()
_numba_lock = Lock()
_log = logging.getLogger("oddsmith")


def helper(function: Function) -> Function:
    """Let kernels call a function, which stays a plain one for Python."""
    _helpers.append((function, False))
    return function


def inlined(function: Function) -> Function:
    """Declare a helper that is always inlined, for short work that costs less than a call would."""
    _helpers.append((function, True))
    return function


def register_helpers() -> None:
    """Tell Numba of the helpers declared so far."""
    from numba.extending import register_jitable

    from oddsmith.kernels.linking import HelperCompiler, InlinedCompiler

    while _helpers:
        function, is_inlined = _helpers.pop()
        compiler = InlinedCompiler if is_inlined else HelperCompiler
        register_jitable(pipeline_class=compiler, **OPTIONS)(function)


def emit_prefetch(builder: Any, pointer: Any) -> None:
    """Emit the LLVM instruction that starts to bring an address into the processor's cache."""
    from llvmlite import ir

    bytes_ = ir.IntType(8).as_pointer()
    number = ir.IntType(32)
    kind = ir.FunctionType(ir.VoidType(), [bytes_, number, number, number])
    function = builder.module.declare_intrinsic("llvm.prefetch.p0", fnty=kind)
    builder.call(function, [builder.bitcast(pointer, bytes_), *map(number, (0, 2, 1))])


def version_of(sources: Iterable[Path]) -> str:
    """Return a digest of source files."""
    if IN_BROWSER:  # where nothing is compiled or cached, and there may be only bytecode
        return ""
    return cache.key_of(*(path.read_bytes() for path in sorted(sources)))


def _with_compiler(version: str) -> str:
    """Return a digest of a kernel's source together with this package's."""
    return cache.key_of(version, _own_version())


@functools.cache
def _own_version() -> str:
    return version_of(Path(__file__).parent.glob("*.py"))


def is_loaded(function: Callable[..., Any]) -> bool:
    """Return whether this process has compiled `function`, or has begun to."""
    return function in _ready


def seems_cached(version: str) -> bool:
    """Return whether a generated kernel was compiled before, without waiting to import Numba."""
    return cache.has_kernel(_with_compiler(version))


def use_precompiled(find: Callable[[Callable[..., Any]], Any]) -> None:
    """From now on take each function's kernel from `find`, as is needed where there is no Numba."""
    global _find_precompiled
    _find_precompiled = find


def compiled(
    function: Function, example: tuple[Any, ...], version: str, progress: Progress
) -> Function:
    """Return `function` as a kernel for the types in `example`. The kernel releases the GIL."""
    if _find_precompiled:
        return _find_precompiled(function)  # type: ignore[no-any-return]
    with _lock:
        if function not in _ready:
            _ready[function] = in_background(
                lambda: _load_or_compile(function, example, version, progress)
            )
        future = _ready[function]
    if awaited(future).exception():
        _ready.pop(function, None)
    return future.result()  # type: ignore[no-any-return]


def awaited(future: Future[Result], tick: Callable[[], object] = lambda: None) -> Future[Result]:
    """Return a future once it is done, and call `tick` now and then meanwhile."""
    while wait([future], timeout=0.3).not_done:  # on Windows, Ctrl-C cannot break into a wait
        tick()
    return future


def defined(source: str, names: dict[str, Any]) -> dict[str, Any]:
    """Run generated source with `names` as its globals, and return those with what it defines."""
    found: dict[str, Any] = names | {"__name__": __name__}
    exec(compile(source, "<rules>", "exec"), found)
    for name in found.keys() - names.keys() - {"__name__", "__builtins__"}:
        with_unique_symbol(found[name], source)
    return found


def with_unique_symbol(function: Function, source: str) -> Function:
    """Give a generated function a symbol of its own.

    Numba tells functions of one name apart by counting them in each process. So a cached kernel
    could be linked to another game's function that had the same count.
    """
    function.__qualname__ += f"_{cache.key_of(source)}"
    return function


def in_background(work: Callable[[], Result]) -> Future[Result]:
    """Run `work` on a daemon thread, so that Ctrl-C need not wait for native code to finish."""
    future = Future[Result]()

    def run() -> None:
        try:
            future.set_result(work())
        except BaseException as error:
            future.set_exception(error)

    Thread(target=run, daemon=True).start()
    return future


def _load_or_compile(
    function: Callable[..., Any], example: tuple[Any, ...], version: str, progress: Progress
) -> Any:
    import numba

    from oddsmith.kernels.linking import KernelCompiler
    from oddsmith.kernels.packed import signature_of

    version = _with_compiler(version)
    with _numba_lock, _jit_enabled():
        dispatcher = numba.njit(nogil=True, pipeline_class=KernelCompiler, **OPTIONS)(function)
        with _optional("loaded"):
            from oddsmith.kernels.machine_code import load

            if kernel := load(dispatcher, version):
                return kernel

        what = "solver" if Path(function.__code__.co_filename).is_file() else "rules"
        progress(f"Compiling the {what} (first run only)", None)
        register_helpers()
        with without_collecting():
            kernel = dispatcher.compile(signature_of(example))
        with _optional("saved"):
            from oddsmith.kernels.machine_code import save

            save(dispatcher, version)
        return kernel


@contextmanager
def _jit_enabled() -> Iterator[None]:
    """Ignore `NUMBA_DISABLE_JIT` meanwhile, since our kernels cannot run as plain Python."""
    from numba import config

    config.reload_config()  # or the compiler would read a changed environment midway
    chosen = config.DISABLE_JIT
    config.DISABLE_JIT = False
    try:
        yield
    finally:
        config.DISABLE_JIT = chosen


@contextmanager
def _optional(done: str) -> Iterator[None]:
    """Log and ignore any failure of the disk cache, which relies on Numba's private calls."""
    try:
        yield
    except Exception:
        _log.debug("A kernel could not be %s.", done, exc_info=True)
