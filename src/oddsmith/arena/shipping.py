"""Pickling a lineup for other machines, which have neither the user's files nor this cache.

cloudpickle sends functions and classes by value. This adds what it leaves out: the user's other
modules, those that a function imports only when it is called, cached and generic functions, and
locks. What cannot be pickled, such as a closed file, is an error only if it is used.
"""

import builtins
import dis
import io
import linecache
import pickle
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cache, cached_property, lru_cache, singledispatch
from importlib.metadata import Distribution
from threading import Lock, RLock
from types import CodeType, FunctionType, ModuleType
from typing import Any, NoReturn

import cloudpickle

from oddsmith.arena.lineup import Lineup
from oddsmith.graph.source import codes_within
from oddsmith.model import own_importlib
from oddsmith.model.errors import BadInput
from oddsmith.model.neighbours import is_library, run_of
from oddsmith.model.progress import silent
from oddsmith.model.rules import Options
from oddsmith.model.solution import Solution

Import = tuple[str, tuple[str, ...], int]  # a name, what is taken from it, and its level

_CACHED_FUNCTION = type(cache(len))
_GENERIC_CODE = singledispatch(len).__code__  # type: ignore[attr-defined]
_LOCKS = {type(make()): make for make in (Lock, RLock)}
_IMPORTS = "__oddsmith_imports__"  # a global on a worker: what each `Import` gave the sender
_UNSENT = "__builtins__", "__loader__", "__spec__"


def packed(lineup: Lineup) -> bytes:
    """Return a lineup as a pickle that holds all the user's own code which it can reach."""
    while True:
        modules = len(sys.modules)
        file = io.BytesIO()
        try:
            _Pickler(file).dump(lineup)
        except (pickle.PicklingError, TypeError, ValueError) as error:
            raise _refusal(str(error)) from None
        # An import on the way may have added to a package that was already written.
        if len(sys.modules) <= modules:
            return file.getvalue()


def _refusal(reason: str) -> BadInput:
    return BadInput(f"This game or a strategy cannot be sent to a cluster: {reason}.")


def _is_users(module: object) -> bool:
    spec = getattr(module, "__spec__", None)
    if spec is None or is_library(spec):
        return False
    return not _is_installed(spec.name.partition(".")[0])


def _is_importable(name: str) -> bool:
    """Return whether a worker can be expected to have a module."""
    return name != "__main__" and name in sys.modules and not _is_users(sys.modules[name])


@cache
def _is_installed(name: str) -> bool:
    """Return whether pip knows of a package, as it does of one that is installed for editing."""
    return any(True for _ in Distribution.discover(name=name))


class _Namespace:
    """Unpickles as an empty module, whose dictionary its functions share as their globals."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __reduce__(self) -> tuple[Any, ...]:
        return ModuleType, (self._name,)


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        self._namespaces: dict[int, _Namespace] = {}

    def reducer_override(self, thing: Any) -> Any:
        """Return how to pickle something, or `NotImplemented` for the usual way."""
        if isinstance(thing, Options):
            return Options, tuple(thing._replace(progress=silent))
        if isinstance(thing, Solution) and hasattr(type(thing.optimum), "source"):
            # Solving a crowd again would go by whatever the worker's cache holds.
            return object.__new__, (Solution,), vars(thing)
        if isinstance(thing, ModuleType) and _is_users(thing):
            names = {name: value for name, value in vars(thing).items() if name not in _UNSENT}
            return _same, (self._namespace(vars(thing)),), names
        if isinstance(thing, cached_property):
            return cached_property, (thing.func,), {"attrname": thing.attrname}
        if isinstance(thing, _CACHED_FUNCTION) and not _is_importable(thing.__module__):
            return _cached, (thing.__wrapped__, thing.cache_parameters())
        is_generic = isinstance(thing, FunctionType) and thing.__code__ is _GENERIC_CODE
        if is_generic and not _is_importable(thing.__module__):
            return _generic, (dict(thing.registry),)
        if isinstance(thing, type | FunctionType):
            return self._code(thing)
        if type(thing) in _LOCKS:
            return _LOCKS[type(thing)], ()
        return self._data(thing)

    def _data(self, thing: Any) -> Any:
        """Return the usual way to pickle an object, or a stand-in if there is none."""
        reduce = self.dispatch_table.get(type(thing))
        try:
            return reduce(thing) if reduce else thing.__reduce_ex__(self.proto)
        except (pickle.PicklingError, TypeError, ValueError, RuntimeError) as error:
            return _Unsent, (str(error),)

    def _code(self, thing: Any) -> Any:
        """Return how to pickle a class or a function: by value, if it is the user's."""
        home = sys.modules.get(thing.__module__)
        if _is_users(home) and thing.__module__ not in cloudpickle.list_registry_pickle_by_value():
            cloudpickle.register_pickle_by_value(home)
            reduced = super().reducer_override(thing)
            cloudpickle.unregister_pickle_by_value(home)
        else:
            reduced = super().reducer_override(thing)
        if isinstance(thing, type):
            return _in_order(thing, reduced)
        if reduced is NotImplemented:
            return reduced
        make, arguments, state, _, _, set_state = reduced
        namespace = self._namespace(thing.__globals__)
        filling = set_state, state, _imported_by(thing)
        file = thing.__code__.co_filename
        source = file, linecache.getlines(file)
        return _function, (make, arguments, namespace, source), filling, None, None, _fill

    def _namespace(self, names: dict[str, Any]) -> _Namespace:
        return self._namespaces.setdefault(id(names), _Namespace(names.get("__name__", "")))


def _in_order(kind: type, reduced: Any) -> Any:
    """Undo cloudpickle's sorting of a class's names. The order of moves decides draws and ties."""
    if reduced is NotImplemented or len(reduced) < 3:
        return reduced
    make, arguments, (names, slots), *rest = reduced
    ordered = {name: names[name] for name in vars(kind) if name in names} | names
    return make, arguments, (ordered, slots), *rest


def _imported_by(function: Any) -> dict[Import, ModuleType | BaseException]:
    """Make a function's imports now, and return those that give the user's modules or fail."""
    found: dict[Import, ModuleType | BaseException] = {}
    for name, fromlist, level in [*_imports(function.__code__), *_imports_by_name(function)]:
        try:
            with suppress(ModuleNotFoundError):  # it may be a library that only the workers have
                importer = function.__builtins__["__import__"]
                module = importer(name, function.__globals__, None, fromlist, level)
                if _is_users(module) or module is own_importlib:
                    found[name, fromlist, level] = module
        except (Exception, SystemExit) as error:
            found[name, fromlist, level] = error
    return found


def _imports(code: CodeType) -> Iterator[Import]:
    steps = [step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG"]
    for level, fromlist, step in zip(steps, steps[1:], steps[2:], strict=False):
        if step.opname == "IMPORT_NAME":
            yield step.argval, fromlist.argval or (), level.argval
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _imports(constant)


def _imports_by_name(function: FunctionType) -> list[Import]:
    """Return the neighbours that a function may ask `import_module` for."""
    codes = list(codes_within(function.__code__))
    run = run_of(function.__globals__.get("__name__", ""))
    if not run or not any("import_module" in code.co_names for code in codes):
        return []
    texts = [text for code in codes for text in code.co_consts if isinstance(text, str)]
    return [(name, own_importlib.FROMLIST, 0) for name in run.neighbours(texts)]


# The rest runs on a worker.


class _Unsent:
    """Stands in for an object that could not be pickled, and for its attributes."""

    __slots__ = ("_reason",)

    def __init__(self, reason: str) -> None:
        self._reason = reason

    def __getattr__(self, name: str) -> "_Unsent":
        if name.startswith("_"):  # libraries look for such names on any object
            raise AttributeError(name)
        return self

    def _refuse(self, *arguments: object, **keywords: object) -> NoReturn:
        raise _refusal(self._reason)

    __call__ = __bool__ = __eq__ = __hash__ = __str__ = __enter__ = __exit__ = _refuse
    __len__ = __iter__ = __next__ = __getitem__ = __setitem__ = _refuse


def _import(
    name: str,
    globals: dict[str, Any] | None = None,
    locals: object = None,
    fromlist: Sequence[str] | None = (),
    level: int = 0,
) -> Any:
    """Do as `__import__` does, but take the user's modules from those that were sent."""
    sent = (globals or {}).get(_IMPORTS, {}).get((name, tuple(fromlist or ()), level))
    if isinstance(sent, BaseException):
        raise sent
    return sent or builtins.__import__(name, globals, None, fromlist or (), level)


_BUILTINS = vars(builtins) | {"__import__": _import}


def _same(module: ModuleType) -> ModuleType:
    return module


def _cached(function: Callable[..., Any], parameters: dict[str, Any]) -> Any:
    return lru_cache(**parameters)(function)


def _generic(registry: dict[type, Callable[..., Any]]) -> Any:
    generic = singledispatch(registry[object])
    for kind, function in registry.items():
        generic.register(kind, function)
    return generic


def _function(
    make: Callable[..., FunctionType], arguments: Any, home: ModuleType, source: tuple[str, Any]
) -> FunctionType:
    """Return cloudpickle's empty function, moved into its module and given our `import`.

    It gets its file's name and text back, which error messages and the compiler need.
    """
    made = make(*arguments)
    file, lines = source
    linecache.cache[file] = (0, None, lines, file)  # with no time, the disk is never consulted
    vars(home).update(made.__globals__, __builtins__=_BUILTINS)
    return FunctionType(_in_file(made.__code__, file), vars(home), closure=made.__closure__)


def _in_file(code: CodeType, file: str) -> CodeType:
    constants = (_in_file(c, file) if isinstance(c, CodeType) else c for c in code.co_consts)
    return code.replace(co_filename=file, co_consts=tuple(constants))


def _fill(function: FunctionType, filling: Any) -> None:
    set_state, state, imported = filling
    set_state(function, state)
    function.__globals__["__builtins__"] = _BUILTINS  # which cloudpickle has just replaced
    function.__globals__.setdefault(_IMPORTS, {}).update(imported)
