"""What the translations of a game's functions share: their memory, and each other."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from types import FunctionType
from typing import Any, NamedTuple

from oddsmith.graph.compiler.kinds import INT, INTS, Type, Uncompilable, encode, require, type_of
from oddsmith.graph.interpreter import Interpreter, Kind
from oddsmith.graph.schema import NUMBER

# The start of memory. `KIND` is followed by the rest of a `Kind`, and `DUE` by the number fields.
TOP, END, FUEL, ROW, FILLED, RANDOM, KIND = range(7)
KIND_WIDTH = len(Kind._fields)
DUE = KIND + KIND_WIDTH
ENDS_MOVE, ENDS_POSITION = 1, 2  # what the first word of an outcome's record can say

_KIND_ATTRIBUTES = ("_chance", "_chance_over", "_gain", "_gain_over", "_turns", "_winners")
_TAPE_ATTRIBUTES = ("_thrown", "_taped", "_seat")


class Value(NamedTuple):
    """Code for an integer, and the type of what it stands for."""

    code: str
    type: Type


Translate = Callable[["Unit", FunctionType, str, Mapping[str, Type]], tuple[str, Type]]


class Unit:
    """Rules and constants go in memory and not in the code, so that the code serves them all."""

    def __init__(self, interpreter: Interpreter, translate: Translate) -> None:
        self.schema, self.game, self._translate = interpreter.schema, interpreter.game, translate
        self.functions: dict[str, str] = {}
        """The source of each translated function, by its name."""
        if any(column.choices or column.keeps_order for column in self.schema.columns):
            raise Uncompilable("Fields with choices or a max_length cannot be compiled")
        columns = sorted(self.schema.columns, key=lambda column: column.start)
        types = dict.fromkeys([*_KIND_ATTRIBUTES, "_next"], INT)
        types |= {c.attribute: INT if c.kind == NUMBER else INTS for c in columns}
        types |= dict.fromkeys(_TAPE_ATTRIBUTES, INT)
        self.variables = {name: (at, kind) for at, (name, kind) in enumerate(types.items(), KIND)}
        """The address and type of each attribute that play can change."""
        self._fixed: dict[str, tuple[int, Type]] = {}
        self._contents: list[Any] = [0] * (KIND + len(types))
        self._translated: dict[tuple[Any, ...], Value | None] = {}

    def attribute(self, name: str) -> tuple[int, Type]:
        """Return the address and type of an attribute of the game."""
        if name not in self.variables and name not in self._fixed:
            self._fixed[name] = self._place(getattr(self.game, name, None))
        return self.variables.get(name) or self._fixed[name]

    def constant(self, constant: Any) -> Value:
        """Return a value that never changes."""
        is_number = type_of(constant) == INT
        return Value(str(int(constant)), INT) if is_number else self.setting(constant)

    def setting(self, value: Any) -> Value:
        """Return a value that may differ with the rules, and so stays out of the code."""
        address, kind = self._place(value)
        return Value(f"peek(m, {address})", kind)

    def _place(self, value: Any) -> tuple[int, Type]:
        kind = type_of(value)
        self._contents.append(value)
        return len(self._contents) - 1, kind

    def call(
        self, function: Any, arguments: Sequence[Value], keywords: Mapping[str, Value]
    ) -> Value:
        """Return a call of a function, translating it for these types if that is not yet done."""
        require(isinstance(function, FunctionType))
        require(not function.__code__.co_flags & (inspect.CO_VARARGS | inspect.CO_VARKEYWORDS))
        try:
            bound = inspect.signature(function, follow_wrapped=False).bind(*arguments, **keywords)
        except TypeError:
            raise Uncompilable from None
        bound.apply_defaults()
        given = {
            n: v if isinstance(v, Value) else self.constant(v) for n, v in bound.arguments.items()
        }
        types = {name: value.type for name, value in given.items()}
        key = (function, *types.values())
        if key not in self._translated:
            name = f"f{len(self._translated)}_{function.__code__.co_name.strip('<>')}"
            self._translated[key] = None
            self.functions[name], returns = self._translate(self, function, name, types)
            self._translated[key] = Value(name, returns)
        translated = self._translated[key]
        if translated is None:  # it calls itself
            raise Uncompilable
        codes = ", ".join(["m", *(value.code for value in given.values())])
        return Value(f"{translated.code}({codes})", translated.type)

    def memory(self) -> list[int]:
        """Return memory as it starts, with this game's rules in it."""
        memory, addresses = [0] * len(self._contents), dict[int, tuple[Any, int]]()
        for address, value in enumerate(self._contents):
            memory[address] = encode(value, memory, addresses)
        for name in self._fixed.keys() & {"_tape", "_ways"}:  # the verbs write to these
            handle = memory[self._fixed[name][0]]
            memory[handle + 2] = memory[handle]
        return memory
