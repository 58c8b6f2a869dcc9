"""A digest of all that a game's rules depend on, where that can be known.

It takes in code as it is in memory, and every value that the code names. Anything that could bring
in more, such as a file, the environment or an unknown library, means that there is no digest.
"""

import builtins
import dis
import hashlib
import sys
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from enum import Enum, EnumType
from functools import cache, cached_property, partialmethod
from pathlib import Path
from types import BuiltinFunctionType, CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

from oddsmith.graph.schema import Schema
from oddsmith.graph.source import codes_within, is_users, outer_names
from oddsmith.kernels.compiling import version_of

# Whatever these offer depends on its arguments alone, apart from the names below.
_PURE = {
    *("abc", "bisect", "builtins", "collections", "copy", "copyreg", "dataclasses", "enum"),
    *("fractions", "functools", "heapq", "itertools", "math", "numbers", "numpy"),
    *("operator", "re", "reprlib", "statistics", "string", "thread", "types", "typing"),
}
_IMPURE = {
    *("__import__", "eval", "exec", "globals", "id", "input", "open", "DataSource"),
    *("fromfile", "fromregex", "genfromtxt", "load", "loadtxt", "memmap", "open_memmap", "random"),
}
_BY_ANY_NAME = {"getattr", "hasattr", "dir", "vars", "__dict__", "__getattribute__"}
_BY_ANY_NAME |= {"attrgetter", "methodcaller"}
_INTROSPECTION = {"__globals__", "__builtins__", "__subclasses__", "f_globals", "f_back"}
_IMMUTABLE = 1 << 8  # CPython's flag for a type that cannot be changed
_ATOMS = {int, bool, float, complex, str, bytes, range, slice, type(None), type(...)}
# Python keeps these in a class for its own use.
_BOOKKEEPING = {
    *("__dict__", "__weakref__", "__module__", "__slotnames__", "__annotations__", "_abc_impl"),
    *("__dataclass_fields__", "__dataclass_params__", "__orig_bases__", "__firstlineno__"),
}


class _Unknowable(Exception):
    """The rules may depend on something that no digest can take in."""


@cache
def _version() -> str:
    package = Path(__file__).parent.parent
    return version_of([*package.glob("graph/**/*.py"), *package.glob("model/*.py")])


def fingerprint(schema: Schema) -> str | None:
    """Return a digest that changes if the rules could, or None if that cannot be known."""
    arguments = [[a for a in rule.arguments if type(a) is tuple] for rule in schema.moves]
    columns = [
        (*column._replace(choices=None), *(column.choices or ())) for column in schema.columns
    ]
    digest = _Digest(schema)
    try:
        digest.add([_version(), sys.version, np.__version__, columns, arguments, schema.game])
        digest.add_modules()
    except Exception:  # as from an object that cannot say what it holds
        return None
    return digest.hash.hexdigest()


class _Digest:
    def __init__(self, schema: Schema) -> None:
        self.hash = hashlib.sha256()
        self._is_own = schema.scan.is_own
        self._seen: dict[int, tuple[int, Any]] = {}
        self._names = set[str]()
        self._modules = list[ModuleType]()

    def _write(self, *parts: object) -> None:
        self.hash.update(repr(parts).encode(errors="surrogatepass"))

    def add(self, thing: Any) -> None:
        kind = type(thing)
        if kind in _ATOMS:
            self._write(hex(thing) if kind is int else thing, kind)
        elif kind is not tuple and id(thing) in self._seen:
            self._write("again", self._seen[id(thing)][0])
        else:
            if kind is not tuple:
                self._seen[id(thing)] = len(self._seen), thing  # held, so that its id is not reused
            self._write(kind.__name__)
            self._names.add(kind.__name__)  # so that an `attrgetter` is noticed
            for part in self._parts(thing):
                self.add(part)
            self._write()

    def add_modules(self) -> None:
        """Add what the code may take from modules, now that all its names are known."""
        done = set[tuple[int, str]]()
        while todo := [
            (module, name)
            for module in self._modules
            for name in sorted(self._taken_from(module))
            if (id(module), name) not in done
        ]:
            for module, name in todo:
                done.add((id(module), name))
                self.add((name, getattr(module, name)))

    def _taken_from(self, module: ModuleType) -> set[str]:
        if not self._is_own(module.__name__):
            if self._names & _BY_ANY_NAME and module.__name__.startswith(("numpy", "builtins")):
                raise _Unknowable
            return {name for name in self._names if hasattr(module, name)}
        public = {name for name in vars(module) if not name.startswith("__")}
        taken = public if self._names & _BY_ANY_NAME else self._names
        return (taken | {"__getattr__"}) & vars(module).keys()

    def _parts(self, thing: Any) -> Any:
        """Return the simpler things that make up another."""
        kind = type(thing)
        if kind in (list, tuple):
            return [repr(thing)] if {int, bool}.issuperset(map(type, thing)) else thing
        if kind in (set, frozenset):  # the order of strings differs from one run to the next
            return sorted(thing, key=repr)
        if kind is dict or kind is type(vars(type)):
            return thing.items()
        if kind is CodeType:
            return self._of_code(thing)
        if isinstance(thing, ModuleType):
            self._modules.append(thing)
            return [] if self._is_own(thing.__name__) else _of_library(thing.__name__, "")
        if isinstance(thing, FunctionType) and self._is_own_function(thing):
            return self._of_function(thing)
        if isinstance(thing, type) and (self._is_own(thing.__module__) or _is_made(thing)):
            return _of_class(thing)
        return _of_object(thing)

    def _is_own_function(self, function: FunctionType) -> bool:
        is_written = is_users(function.__code__.co_filename)
        return is_written and self._is_own(function.__globals__.get("__name__"))

    def _of_code(self, code: CodeType) -> list[Any]:
        self._names.update(code.co_names)
        if _INTROSPECTION.intersection(code.co_names):
            raise _Unknowable
        counts = code.co_argcount, code.co_posonlyargcount, code.co_kwonlyargcount, code.co_flags
        names = code.co_name, code.co_names, code.co_varnames, code.co_freevars, code.co_cellvars
        return [code.co_code, code.co_exceptiontable, code.co_consts, counts, names]

    def _of_function(self, function: FunctionType) -> list[Any]:
        outer = vars(builtins) | outer_names(function)
        named = dict[str, Any]()
        for code in codes_within(function.__code__):
            instructions = [
                each for each in dis.get_instructions(code) if each.opname != "EXTENDED_ARG"
            ]
            for place, each in enumerate(instructions):
                name = each.argval
                if each.opname in ("LOAD_GLOBAL", "LOAD_NAME"):
                    named[name] = (vars(builtins) | function.__globals__).get(name, ...)
                elif each.opname == "IMPORT_NAME":
                    # A module of the user's may not have been read yet.
                    is_relative = instructions[place - 2].argval != 0
                    if is_relative or self._is_own(_of_library(name, "")[0]):
                        raise _Unknowable
                    named[f"import {name}"] = [__import__(name), sys.modules[name]]
        closure = [outer.get(name, ...) for name in function.__code__.co_freevars]
        defaults = function.__defaults__, function.__kwdefaults__
        return [function.__code__, function.__name__, defaults, vars(function), closure, named]


def _is_made(kind: type) -> bool:
    """Return whether a library made a class for its caller, as `make_dataclass` does."""
    is_written_in_c = "__module__" not in vars(kind) or kind.__flags__ & _IMMUTABLE
    return (
        not is_written_in_c
        and getattr(sys.modules[kind.__module__], kind.__name__, None) is not kind
    )


def _of_class(kind: type) -> list[Any]:
    own: Mapping[str, Any] = {n: v for n, v in vars(kind).items() if n not in _BOOKKEEPING}
    if isinstance(kind, EnumType):  # whose tables grow as it is used
        own = {n: v for n, v in own.items() if not n[0] == n[-1] == "_" or callable(v)}
        own |= kind.__members__
    if is_dataclass(kind):
        own = {**own, "": [(each.name, dict(each.metadata)) for each in fields(kind)]}
    return [kind.__name__, kind.__bases__, type(kind), own]


def _of_object(thing: Any) -> list[Any]:
    """Return the parts of anything else, which for most is what `pickle` would keep."""
    if isinstance(thing, property):
        return [type(thing), thing.fget, thing.fset]
    if isinstance(thing, staticmethod | classmethod) or hasattr(type(thing), "cache_info"):
        return [
            thing.__wrapped__,
            {n: v for n, v in vars(thing).items() if n[:2] != "__" and n != "cache_parameters"},
        ]
    if isinstance(thing, cached_property | partialmethod):
        return [thing.func, getattr(thing, "args", ()), getattr(thing, "keywords", ())]
    if isinstance(thing, Enum):
        return [type(thing), {n: v for n, v in vars(thing).items() if n != "_inverted_"}]
    if isinstance(thing, FunctionType):  # a library's, which may wrap one of the game's
        cells = [cell.cell_contents for cell in thing.__closure__ or ()]
        home = thing.__globals__.get("__name__", "")
        return [
            *_of_library(
                "collections" if home.startswith("namedtuple_") else home, thing.__qualname__
            ),
            cells,
        ]
    if isinstance(thing, np.ufunc) and getattr(np, thing.__name__, None) is not thing:
        raise _Unknowable
    owner = getattr(thing, "__self__", None)
    is_unbound = isinstance(thing, BuiltinFunctionType) and isinstance(owner, ModuleType | None)
    if isinstance(thing, type | np.ufunc) or is_unbound or hasattr(thing, "_implementation"):
        return _of_library(getattr(thing, "__module__", None) or "numpy", thing.__name__)
    if hasattr(thing, "__objclass__"):  # a slot, or a method of a built-in type
        return [thing.__objclass__, thing.__name__, owner]
    if hasattr(thing, "__func__"):
        return [thing.__func__, owner]
    made = thing.__reduce_ex__(4)
    if isinstance(made, str):
        return _of_library(type(thing).__module__, made)
    # A class of the user's could leave out of its pickle something that matters.
    state = object.__getstate__(thing)
    return [type(thing), state, *made[:3], *(list(more or ()) for more in made[3:5])]


def _of_library(module: str, name: str) -> list[str]:
    """Return the name of something from a library, or raise if it may not be pure."""
    parts = module.split(".")
    is_ours = parts[:2] in (["oddsmith"], ["oddsmith", "model"], ["oddsmith", "graph"])
    if not (is_ours or parts[0].lstrip("_") in _PURE) or _IMPURE.intersection([*parts, name]):
        raise _Unknowable
    return [module, name]
