"""Calling kernels that were compiled to WebAssembly. They work on NumPy's arrays where they lie."""

import json
import struct
import sys
from collections.abc import Callable, Iterator
from functools import cache, partial
from importlib import import_module
from types import ModuleType
from typing import Any

import numpy as np
from numpy.typing import NDArray

from oddsmith import kernels
from oddsmith.kernels import compiling

KERNELS = {
    "bounded_turn": "turn.bounded:_solve",
    "duel_turn": "race.solve.duel.replay:_replay",
    "crowd_turns": "race.solve.crowd.turn_solver:_play_turns",
    "crowd_endings": "race.solve.crowd.planner:_list_endings",
    "crowd_estimate": "race.solve.crowd.estimate:_estimate",
    "crowd_last_turns": "race.solve.crowd.final_round:_sweep_marks",
    "trio_chances": "race.solve.crowd.trio:read",
    "rounds_alone": "race.solve.rounds.one_player:_sweep_below",
    "rounds_chances": "race.solve.rounds.layer:look_up",
    "rounds_turns": "race.solve.rounds.layer:solve_batch",
}

_STACK_BYTES = 1 << 20
_WORDS = {"<f8": "d", "<i8": "q", "|b1": "q"}  # how `struct` writes a number of each type


def function_named(name: str) -> Callable[..., Any]:
    """Return the Python function that a kernel is compiled from."""
    module, function = KERNELS[name].split(":")
    return getattr(import_module(f"oddsmith.{module}"), function)  # type: ignore[no-any-return]


def leaves(arguments: tuple[Any, ...]) -> Iterator[Any]:
    """Yield the numbers and arrays in nested tuples, in the order in which Numba passes them."""
    for each in arguments:
        if isinstance(each, tuple):
            yield from leaves(each)
        else:
            yield each


def do_without_numba() -> None:
    """Stub the modules that need Numba, so that kernels' source can be imported but not run."""
    for name in ("oddsmith.kernels.lanes", "oddsmith.kernels.columns"):
        sys.modules[name] = stand_in = ModuleType(name)
        vars(stand_in)["__getattr__"] = lambda wanted: getattr(kernels, wanted, None)


def use_shipped(code_of: Callable[[str], bytes]) -> None:
    """Run all kernels as WebAssembly from now on, given what fetches each by its name."""
    names = {f"oddsmith.{place}": name for name, place in KERNELS.items()}

    @cache
    def find(function: Callable[..., Any]) -> Kernel:
        return Kernel(code_of(names[f"{function.__module__}:{function.__name__}"]))

    compiling.use_precompiled(find)


class Kernel:
    """What `compiler` made of a function, running in Pyodide's own memory."""

    def __init__(self, code: bytes) -> None:
        types, module = code.split(b"\n", 1)
        self._types = [(np.dtype(kind), dimensions) for kind, dimensions in json.loads(types)]
        # Numba passes an array as five words, and then its shape and its strides.
        words = (f"{5 + 2 * n}q" if n else _WORDS[kind.str] for kind, n in self._types)
        self._format = struct.Struct("<" + "".join(words))
        self._run = _instantiated(module)

    def __call__(self, *arguments: Any) -> None:
        words, arrays = list[Any](), []  # the latter keeps any copies alive
        for given, (kind, dimensions) in zip(leaves(arguments), self._types, strict=True):
            if not dimensions:
                words.append(float(given) if kind.kind == "f" else int(given))
                continue
            # NumPy's default integers have 32 bits here, so inputs may be copied to the right type.
            # Outputs must have it already, or the kernel would write to the copy.
            array = np.ascontiguousarray(given, kind)
            arrays.append(array)
            words += 0, 0, array.size, array.itemsize, _address(array), *array.shape, *array.strides
        packed = np.frombuffer(self._format.pack(*words), np.uint8)
        if self._run(_address(packed)) > 0:
            raise RuntimeError("A kernel raised an exception.")


def _address(array: NDArray[Any]) -> int:
    return int(array.__array_interface__["data"][0])


@cache
def _stack() -> NDArray[np.uint8]:
    return np.empty(_STACK_BYTES, np.uint8)


def _instantiated(module: bytes) -> Callable[[int], int]:
    """Return a module's function `run`."""
    js, pyodide = import_module("js"), import_module("pyodide_js")
    to_js = partial(import_module("pyodide.ffi").to_js, dict_converter=js.Object.fromEntries)
    top = (_address(_stack()) + _STACK_BYTES) // 16 * 16  # a stack grows downwards
    imports = {
        "__linear_memory": pyodide._module.memory,
        "__stack_pointer": js.WebAssembly.Global.new(to_js({"value": "i32", "mutable": True}), top),
    }
    compiled = js.WebAssembly.Module.new(to_js(module))
    instance = js.WebAssembly.Instance.new(compiled, to_js({"env": imports}))
    return instance.exports.run  # type: ignore[no-any-return]
