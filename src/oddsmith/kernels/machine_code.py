"""Caching compiled kernels on disk, by Numba's private calls for serialising them.

Numba's own disk cache misses changes to helpers in other files, trusts damaged files, and raises on
a full disk. This one keeps the same compiled form in a checked archive, under a key that the caller
derives from all the source involved.
"""

import pickle
import sys
from pathlib import Path
from typing import Any

import numba
import numpy as np
from numba.core import serialize
from numba.core.compiler import CompileResult
from numba.core.compiler_lock import global_compiler_lock

from oddsmith.kernels import saved_code
from oddsmith.store import cache


def load(dispatcher: Any, version: str) -> Any | None:
    """Return the kernel that was saved for a Numba function, if it is there and whole."""
    key, places = _key_and_places(dispatcher, version)
    if not (code := saved_code.read(places, key)):
        return None
    parts = pickle.loads(code)
    with global_compiler_lock:
        return CompileResult._rebuild(dispatcher.targetctx, *parts).entry_point


def save(dispatcher: Any, version: str) -> None:
    """Store what a Numba function has compiled, in the first place that can be written."""
    key, places = _key_and_places(dispatcher, version)
    (result,) = dispatcher.overloads.values()
    with global_compiler_lock:
        code = serialize.dumps(result._reduce())
    saved_code.write(places, key, dispatcher.__name__, code)


def _key_and_places(dispatcher: Any, version: str) -> tuple[str, list[Path]]:
    """Return the key that a saved kernel must have, and the files in which to look for it."""
    machine = cache.key_of(sys.version, dispatcher.targetctx.codegen().magic_tuple())
    key = cache.key_of(version, machine, numba.__version__, np.__version__)
    source = Path(dispatcher.py_func.__code__.co_filename)
    if not source.is_file():
        return key, [cache.kernel_path(version, key)]
    return key, saved_code.places_for(source, dispatcher.__name__, machine)
