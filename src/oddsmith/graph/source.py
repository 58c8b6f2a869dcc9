"""Static analysis of a game: what its bytecode, and the objects that it names, show."""

import dis
import inspect
import random
import sys
import sysconfig
from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from fractions import Fraction
from functools import cache, cached_property, lru_cache, partial, partialmethod
from pathlib import Path
from types import (
    BuiltinMethodType,
    CodeType,
    FunctionType,
    MemberDescriptorType,
    MethodType,
    ModuleType,
)
from typing import Any, NamedTuple

import numpy as np

from oddsmith.model.declarations import Field
from oddsmith.model.game import Game, members

Line = tuple[str, int]  # a file and a line in it

# Marks for code that could tell equal values apart: it uses `is` on something other than None, may
# use it on a boolean, or formats a value as text.
IS, IS_BOOLEAN, TEXT = "<is>", "<is boolean>", "<text>"

_PACKAGE = Path(__file__).parent.parent
_RANDOM_MODULES = ("random", "secrets", "numpy.random")
_RANDOM_NAMES = {"random", "secrets", "urandom", "getrandom", "uuid1", "uuid4"}
_ATOMS = {int, bool, float, str, bytes, range, type(None)}

_IS_RANDOM = "The engine cannot see inside `random`. Use self.throw or self.chance."
_IS_ITERATOR = "{} is an iterator, which play would use up. Make it a list."


class _Mention(NamedTuple):
    """An instruction that names something."""

    operation: str
    name: str
    line: Line


def line_of(function: Any) -> Line:
    """Return where a function is defined."""
    code = getattr(function, "__code__", None)
    return (code.co_filename, code.co_firstlineno) if code else ("", 0)


@cache
def is_users(file: str) -> bool:
    """Return whether a file holds a game's own code, and not Oddsmith's or Python's."""
    if file.startswith(str(_PACKAGE)):
        return Path(file).parent.name == "games" or Path(file).name in ("as_game.py", "referee.py")
    is_pythons = file.startswith((sysconfig.get_path("stdlib"), "<frozen"))
    return not is_pythons or "site-packages" in file


def outer_names(function: FunctionType) -> dict[str, Any]:
    """Return the globals and enclosing variables that a function can see."""
    cells = zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
    return function.__globals__ | {
        name: cell.cell_contents for name, cell in cells if _is_set(cell)
    }


def _is_set(cell: Any) -> bool:
    try:
        cell.cell_contents  # noqa: B018
    except ValueError:
        return False
    return True


def codes_within(code: CodeType) -> Iterator[CodeType]:
    """Yield some code, and that of each function, class and comprehension inside it."""
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from codes_within(constant)


def slots_of(thing: Any) -> list[str]:
    """Return the attributes that an object keeps in slots."""
    return [
        name
        for base in type(thing).__mro__
        if "__slots__" in vars(base)
        for name, member in vars(base).items()
        if isinstance(member, MemberDescriptorType)
    ]


class Scan:
    """All that a game's code can reach: functions, and the objects that those name.

    Types are not known, so an attribute of any object is followed if any code uses its name.
    """

    def __init__(self, game: Game) -> None:
        self.attributes = set[str]()
        """The names of the attributes that the code uses."""
        self.things: dict[int, tuple[str, Any]] = {}
        """By id: the name that led to each object that was reached, and the object."""
        self.functions = list[FunctionType]()
        """The game's own functions, as against those of libraries."""
        self.refused_lines: dict[Line, str] = {}
        """The lines that must not run, and why."""
        self.compares_identity = False
        """Whether the code uses `is` on anything but None."""
        self.compares_booleans = False
        """Whether it may do so on True or False."""
        self._packages = {base.__module__.partition(".")[0] for base in type(game).__mro__}
        self._unfollowed: dict[str, list[Any]] = {}
        self._refused_attributes: dict[str, str] = {}
        self._members: dict[str, Any] = members(type(game))
        self._queue = deque((self._members | vars(game)).items())
        self._queue.append((type(game).__name__, type(game)))
        for name, thing in self._queue:
            self._note_attribute(name, thing)
        while self._queue:
            self._visit(*self._queue.popleft())
        for function in self.functions:
            self._find_refused_lines(function)

    @property
    def reads_seat(self) -> bool:
        """Whether the game looks at who is moving."""
        return "seat" in self.attributes

    @property
    def gains(self) -> bool:
        """Whether the game counts a total."""
        return "gain" in self.attributes

    @property
    def numbers(self) -> list[int | float | Fraction]:
        """The numbers that the code spells out or names."""
        codes = (part for function in self.functions for part in codes_within(function.__code__))
        found = [constant for code in codes for constant in code.co_consts]
        found += [thing for _, thing in self.things.values()]
        return [each for each in found if isinstance(each, int | float | Fraction)]

    @cached_property
    def has_arrays(self) -> bool:
        """Whether the game can reach a NumPy array."""
        return any(isinstance(thing, np.ndarray) for _, thing in self.things.values())

    @cached_property
    def asks_types(self) -> bool:
        """Whether the code could tell an `int` from a proxy, by `type` or by catching errors."""
        codes = (part for function in self.functions for part in codes_within(function.__code__))
        return any("type" in code.co_names or _catches(code) for code in codes)

    def stale_methods(self, fields: list[str]) -> dict[str, FunctionType]:
        """Return the cached methods that read fields, directly or not, without their caches."""
        stale = {}
        for name, member in self._members.items():
            if hasattr(type(member), "cache_info"):
                names = [name]
                for each in names:
                    function: Any = getattr(
                        self._members.get(each), "fget", self._members.get(each)
                    )
                    if code := getattr(inspect.unwrap(function), "__code__", None):
                        names += {n for c in codes_within(code) for n in c.co_names} - set(names)
                if set(names) & set(fields):
                    stale[name] = member.__wrapped__
        return stale

    def is_own(self, module: str | None) -> bool:
        """Return whether a module is the game's, and not Python's, Oddsmith's or a library's."""
        file = getattr(sys.modules.get(module or ""), "__file__", None)
        package = (module or "").partition(".")[0]
        if not file:
            return package not in sys.stdlib_module_names
        is_installed = "site-packages" in file or "dist-packages" in file
        return is_users(file) and (not is_installed or package in self._packages)

    def _visit(self, name: str, thing: Any) -> None:
        if type(thing) in _ATOMS or id(thing) in self.things or isinstance(thing, Game):
            return
        if type(thing) is tuple and _ATOMS.issuperset(map(type, thing)):
            return
        self.things[id(thing)] = name, thing
        self._add(name, _parts(thing))
        if isinstance(thing, FunctionType):
            self._read(thing)
        if not isinstance(thing, ModuleType) or self.is_own(thing.__name__):
            for attribute, value in _attributes(thing):
                self._note_attribute(attribute, value)
                if attribute in self.attributes or (attribute.startswith("__") and callable(value)):
                    self._queue.append((attribute, value))
                else:
                    self._unfollowed.setdefault(attribute, []).append(value)
        for kind in thing.__mro__ if isinstance(thing, type) else [type(thing)]:
            if self.is_own(kind.__module__):
                self._queue.append((kind.__name__, kind))

    def _add(self, name: str, things: Iterable[Any]) -> None:
        self._queue.extend((name, thing) for thing in things if type(thing) not in _ATOMS)

    def _note_attribute(self, name: str, value: Any) -> None:
        if reason := _objection(name, value):
            self._refused_attributes[name] = reason

    def _read(self, function: FunctionType) -> None:
        if not is_users(function.__code__.co_filename):
            return
        mentions = _mentions(function.__code__, function.__code__.co_filename)
        used = {name for operation, name, _ in mentions if operation.endswith(("ATTR", "METHOD"))}
        if any(name == "getattr" for _, name, _ in mentions):
            used |= {name for _, name, _ in mentions} & {"seat", "gain"}
        if not self.is_own(function.__globals__.get("__name__")):
            # Following a large library would take seconds.
            self.attributes |= used & {"seat", "gain"}
            return
        self.functions.append(function)
        for name in used - self.attributes:
            self._add(name, self._unfollowed.pop(name, ()))
        self.attributes |= used
        outer = outer_names(function)
        for operation, name, _ in mentions:
            self.compares_identity |= operation == "IS_OP"
            self.compares_booleans |= operation == "IS_OP" and name == "boolean"
            if operation in ("LOAD_GLOBAL", "LOAD_DEREF"):
                self._add(name, [outer.get(name)])
            elif operation == "IMPORT_NAME":
                self._add(name, [sys.modules.get(name)])
            elif operation == "IMPORT_FROM":
                self.attributes.add(name)
                self._add(name, self._unfollowed.pop(name, ()))
        if options := getattr(function, "_move", None):
            self._add(function.__name__, [options.when, *options.arguments.values()])

    def _find_refused_lines(self, function: FunctionType) -> None:
        outer = outer_names(function)
        found = None
        for operation, name, line in _mentions(function.__code__, function.__code__.co_filename):
            module = found
            found = None
            reason = None
            if operation in ("LOAD_GLOBAL", "LOAD_DEREF"):
                found = outer.get(name)
                reason = _objection(name, found)
            elif operation in ("LOAD_ATTR", "LOAD_METHOD") and isinstance(module, ModuleType):
                found = vars(module).get(name)
                reason = _IS_RANDOM if name in _RANDOM_NAMES else _objection(name, found)
            elif operation in ("LOAD_ATTR", "LOAD_METHOD"):
                reason = self._refused_attributes.get(name)
            elif operation.startswith("IMPORT") and name.split(".")[-1] in _RANDOM_NAMES:
                reason = _IS_RANDOM
            if reason:
                self.refused_lines[line] = reason


@lru_cache(maxsize=1024)
def _mentions(code: CodeType, file: str) -> list[_Mention]:
    """Return what some code names, and where it uses `is`.

    `file` is part of the cache's key, since code from two files can compare equal.
    """
    found = []
    for part in codes_within(code):
        operands = deque[Any](maxlen=3)
        previous = ""
        for instruction in dis.get_instructions(part):
            line = file, (instruction.positions and instruction.positions.lineno) or 0
            follows_none = previous == "LOAD_CONST" and operands[-1] is None
            if instruction.opname == "IS_OP" and not follows_none:
                is_named = previous in ("LOAD_ATTR", "LOAD_GLOBAL")
                may_be_boolean = not is_named or any(isinstance(each, bool) for each in operands)
                found.append(_Mention("IS_OP", "boolean" if may_be_boolean else "", line))
            elif isinstance(instruction.argval, str):
                found.append(_Mention(instruction.opname, instruction.argval, line))
            operands.append(instruction.argval)
            previous = instruction.opname
    return found


def marks_of(code: CodeType) -> set[str]:
    """Return which of `IS`, `IS_BOOLEAN` and `TEXT` apply to some code."""
    uses = [
        name for operation, name, _ in _mentions(code, code.co_filename) if operation == "IS_OP"
    ]
    return {IS_BOOLEAN if name else IS for name in uses} | ({TEXT} if _makes_text(code) else set())


@lru_cache(maxsize=1024)
def _makes_text(code: CodeType) -> bool:
    parts = list(codes_within(code))
    names = {name for part in parts for name in part.co_names}
    has_template = any(
        "%" in each for part in parts for each in part.co_consts if type(each) is str
    )
    operations = (each.opname for part in parts for each in dis.get_instructions(part))
    is_formatted = any(name.startswith("FORMAT_") for name in operations)
    return has_template or is_formatted or bool(names & {"str", "repr", "format", "ascii", "dumps"})


def _catches(code: CodeType) -> bool:
    return any(each.opname == "PUSH_EXC_INFO" for each in dis.get_instructions(code))


def _parts(thing: Any) -> Iterable[Any]:
    """Return the entries of a container, or what a wrapper calls."""
    if isinstance(thing, list | tuple | set | frozenset | deque):
        return thing
    if isinstance(thing, dict):
        return thing.values()
    if isinstance(thing, FunctionType):
        return thing.__defaults__, thing.__kwdefaults__
    if isinstance(thing, Field):
        return vars(thing).values()
    if isinstance(thing, property):
        return thing.fget, thing.fset
    if isinstance(thing, partial | partialmethod):
        return thing.func, thing.args, thing.keywords
    if isinstance(thing, cached_property):
        return [thing.func]
    if isinstance(thing, MethodType | BuiltinMethodType):
        return getattr(thing, "__func__", None), thing.__self__
    if isinstance(thing, staticmethod | classmethod):
        return [thing.__func__]
    return ()


def _attributes(thing: Any) -> list[tuple[str, Any]]:
    named = getattr(thing, "__dict__", None)
    slotted = [(name, getattr(thing, name, None)) for name in slots_of(thing)]
    return [*(named.items() if isinstance(named, Mapping) else ()), *slotted]


def is_random(thing: Any) -> bool:
    """Return whether something is a source of chance, or a function or module of one."""
    owner = thing.__self__ if isinstance(thing, MethodType | BuiltinMethodType) else thing
    if isinstance(owner, ModuleType):
        homes = [owner.__name__]
    else:
        homes = [type(owner).__module__, getattr(owner, "__module__", "")]
    return (
        isinstance(owner, random.Random)
        or (isinstance(thing, BuiltinMethodType | FunctionType) and _is_named_random(thing))
        or any(f"{home}.".startswith(f"{name}.") for home in homes for name in _RANDOM_MODULES)
    )


def _is_named_random(function: Any) -> bool:
    return function.__name__ in _RANDOM_NAMES and function.__module__ in sys.stdlib_module_names


def _objection(name: str, thing: Any) -> str | None:
    """Return why play must not use something, if it must not."""
    if type(thing) in _ATOMS:
        return None
    if is_random(thing):
        return _IS_RANDOM
    if isinstance(thing, Iterator) and type(thing).__module__ in ("builtins", "itertools"):
        return _IS_ITERATOR.format(name)
    return None
