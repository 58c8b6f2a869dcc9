"""Compiling kernels once, and keeping them. Numba is imported only when one is asked for.

Numba's own disk cache misses changes to helpers in other files, trusts damaged files, and raises
on a full disk. This one keeps the same compiled form in a checked archive, under a key that the
caller derives from all the source involved.
"""

import pickle
import sys
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path
from threading import Lock, Thread
from typing import Any, TypeVar

import numpy as np

from oddsmith.model.progress import Progress
from oddsmith.store import archive, cache

Function = TypeVar("Function", bound=Callable[..., Any])
Result = TypeVar("Result")

# Kernels allocate nothing, so they need no reference counts, which threads would fight over.
OPTIONS: dict[str, Any] = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}

_helpers: list[tuple[Callable[..., Any], bool]] = []  # those that Numba has not yet been told of
_ready: dict[Callable[..., Any], Future[Any]] = {}
_lock = Lock()


def helper(function: Function) -> Function:
    """Let kernels call a function, which stays a plain one for Python."""
    _helpers.append((function, False))
    return function


def inlined(function: Function) -> Function:
    """Make a helper that is always inlined. Passing many arrays costs more than short work."""
    _helpers.append((function, True))
    return function


def register_helpers() -> None:
    """Tell Numba of the helpers declared so far."""
    from numba.extending import register_jitable

    while _helpers:
        function, is_inlined = _helpers.pop()
        register_jitable(forceinline=is_inlined, **OPTIONS)(function)


def emit_prefetch(builder: Any, pointer: Any) -> None:
    """Emit the LLVM instruction that starts to bring an address into the processor's cache."""
    from llvmlite import ir

    bytes_, number = ir.IntType(8).as_pointer(), ir.IntType(32)
    kind = ir.FunctionType(ir.VoidType(), [bytes_, number, number, number])
    function = builder.module.declare_intrinsic("llvm.prefetch.p0", fnty=kind)
    builder.call(function, [builder.bitcast(pointer, bytes_), *map(number, (0, 2, 1))])


def version_of(sources: Iterable[Path]) -> str:
    """Return a digest of source files."""
    return cache.key_of(*(path.read_bytes() for path in sorted(sources)))


def is_loaded(function: Callable[..., Any]) -> bool:
    """Return whether this process already has `function` compiled."""
    return function in _ready


def compiled(
    function: Function, example: tuple[Any, ...], version: str, progress: Progress
) -> Function:
    """Return `function` compiled for arguments of the types in `example`. It frees the GIL."""
    with _lock:
        if function not in _ready:
            _ready[function] = in_background(
                lambda: _load_or_compile(function, example, version, progress)
            )
        future = _ready[function]
    if future.exception():
        _ready.pop(function, None)
    return future.result()  # type: ignore[no-any-return]


def in_background(work: Callable[[], Result]) -> Future[Result]:
    """Start work that cannot be interrupted, such as LLVM's, where Ctrl-C can leave it behind."""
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
    from numba.core import serialize
    from numba.core.compiler import CompileResult
    from numba.core.compiler_lock import global_compiler_lock

    dispatcher = numba.njit(nogil=True, **OPTIONS)(function)
    machine = cache.key_of(sys.version, dispatcher.targetctx.codegen().magic_tuple())
    key = cache.key_of(version, machine, numba.__version__, np.__version__, OPTIONS)
    source = Path(function.__code__.co_filename)
    if source.is_file():  # beside the source, like bytecode, unless that is read-only
        what, name = "solver", cache.key_of(function.__name__, machine) + cache.KERNEL
        places = [source.parent / "__pycache__" / name, cache.folder() / name]
    else:
        what, places = "rules", [cache.folder() / (key + cache.KERNEL)]

    for place in places:
        with suppress(OSError, archive.Damaged):
            stored = archive.read(place)
            if stored.key == key:
                parts = pickle.loads(stored.arrays["code"].copy().tobytes())
                with global_compiler_lock:
                    return CompileResult._rebuild(dispatcher.targetctx, *parts).entry_point

    progress(f"Compiling the {what} (first run only)", None)
    with global_compiler_lock:
        register_helpers()
        signature = tuple(map(numba.typeof, example))
        entry_point = dispatcher.compile(signature)
        code = np.frombuffer(serialize.dumps(dispatcher.overloads[signature]._reduce()), np.uint8)
    for place in places:
        with suppress(OSError):
            place.parent.mkdir(parents=True, exist_ok=True)
            archive.write(place, key, function.__name__, {"code": code})
            break
    return entry_point
