"""The compilation unit: the memory layout and translated functions that a game's code shares."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from copy import copy
from functools import cached_property
from types import FunctionType
from typing import Any, NamedTuple, TypeVar

from oddsmith.graph.columns import NUMBER, Column
from oddsmith.graph.compiler.answers import Answers, Site
from oddsmith.graph.compiler.kinds import ANY, INT, Type, Uncompilable, require, type_of
from oddsmith.graph.compiler.layout import Objects, Reader, WordLayout
from oddsmith.graph.compiler.syntax import given_truths
from oddsmith.graph.interpreter import Interpreter, Kind

Result = TypeVar("Result")

# The first words of memory:
#   TOP, END     the heap's next free word, and its end
#   FUEL         how many more passes of loops are allowed
#   ROW          where the current position starts in the array of positions
#   FILLED       how many words of the batch of outcomes are written
#   RANDOM       the random generator's count, in a simulation
#   SLOTS        the address of the hash table of call-backs' answers
#   ASK, ANSWER  the address of the Python function that answers, and its latest answer
#   KIND         the `Kind` of the outcome being played
# Then come the step that is `DUE`, and the fields.
TOP, END, FUEL, ROW, FILLED, RANDOM, SLOTS, ASK, ANSWER, KIND = range(10)
MOST_PASSES = 300_000_000  # of loops for one position, so that an endless one is caught
KIND_WIDTH = len(Kind._fields)
DUE = KIND + KIND_WIDTH
ENDS_MOVE, ENDS_POSITION = 1, 2  # what the first word of an outcome's record can say

_KIND_ATTRIBUTES = ("_chance", "_chance_over", "_gain", "_gain_over", "_turns", "_winners")
_TAPE_ATTRIBUTES = ("_thrown", "_taped", "_seat")


class Retranslate(Uncompilable):
    """Compiled play showed that a part must be left to Python. The next translation does so."""


def with_retries(attempt: Callable[[], Result]) -> Result:
    """Return the result of `attempt`, calling it again each time that it raises `Retranslate`."""
    while True:
        try:
            return attempt()
        except Retranslate:
            continue


class Value(NamedTuple):
    """Code for a word, and the type of what it stands for."""

    code: str
    type: Type


Translate = Callable[["Unit", FunctionType, str, Mapping[str, Type]], tuple[str, Type]]


class Unit:
    """The translated functions of one game, and its constants.

    The values of rules go in memory and not in the code, so one compiled kernel serves them all.
    """

    def __init__(self, interpreter: Interpreter, translate: Translate) -> None:
        self.interpreter = interpreter
        self._translate = translate
        self.schema = interpreter.schema
        self.game = interpreter.game
        self.functions: dict[str, str] = {}
        """The source of each translated function, by its name."""
        self.sites = list[Site]()
        self.choices = {c.name: c.choices for c in self.schema.columns if c.choices}
        self.named_fields = {column.name for column in self.schema.columns if column.named_by}
        self.plain_fields = {c.name for c in self.schema.columns} - self.named_fields
        self.plain_fields -= given_truths(self.schema.scan.functions)
        columns = sorted(self.schema.columns, key=lambda column: column.start)
        types = dict.fromkeys([*_KIND_ATTRIBUTES, "_next"], INT)
        types |= {column.attribute: self._type_of(column) for column in columns}
        types |= dict.fromkeys(_TAPE_ATTRIBUTES, INT)
        self.variables = {name: (at, kind) for at, (name, kind) in enumerate(types.items(), KIND)}
        """The address and type of each attribute that play can change."""
        self._objects = Objects()
        self.constants = WordLayout(self._objects)
        self.constants.words += [0] * (KIND + len(types))
        self._fixed: dict[str, tuple[int, Type]] = {}
        self._settings: list[tuple[int, Any, Type]] = []
        self._translated: dict[tuple[Any, ...], Value | Uncompilable] = {}

    def _type_of(self, column: Column) -> Type:
        entry = INT if all(type(choice) is int for choice in column.choices or ()) else ANY
        if column.is_set:
            first = next(name for name, own in self.choices.items() if own == column.choices)
            return Type("set", (entry,), (first,))
        return entry if column.kind == NUMBER else Type("list", (entry,))

    def attribute(self, name: str) -> tuple[int, Type]:
        """Return the address and type of an attribute of the game."""
        if name not in self.variables and name not in self._fixed:
            # A method, or the like, may read the fields.
            require(hasattr(self.game, name) and not callable(value := getattr(self.game, name)))
            self._fixed[name] = self._place(value, type_of(value))
        return self.variables.get(name) or self._fixed[name]

    def constant(self, constant: Any) -> Value:
        """Return a value that never changes."""
        is_number = isinstance(constant, int) and type_of(constant) == INT
        return Value(str(int(constant)), INT) if is_number else self.setting(constant)

    def setting(self, value: Any, kind: Type | None = None) -> Value:
        """Return a value that may differ with the rules, and so stays out of the code."""
        address, kind = self._place(value, kind or type_of(value))
        return Value(f"peek(m, {address})", kind)

    def _place(self, value: Any, kind: Type) -> tuple[int, Type]:
        self._settings.append((len(self.constants.words), value, kind))
        self.constants.words.append(0)
        return len(self.constants.words) - 1, kind

    def finish(self) -> None:
        """Lay out the values of the settings, now that the code knows where to find each."""
        words = self.constants.words
        for address, value, kind in self._settings:
            words[address] = self.constants.add(value, kind)
        for name in self._fixed.keys() & {"_tape", "_ways"}:  # the verbs write to these
            handle = words[self._fixed[name][0]]
            words[handle + 2] = words[handle]

    def call(
        self, function: Any, arguments: Sequence[Value], keywords: Mapping[str, Value]
    ) -> Value:
        """Return a call of a function, translating it for these types if that is not yet done."""
        require(isinstance(function, FunctionType))
        require(not function.__code__.co_flags & (inspect.CO_VARARGS | inspect.CO_VARKEYWORDS))
        if function in self.schema.uncompilable:
            raise Uncompilable(self.schema.uncompilable[function])
        try:
            bound = inspect.signature(function, follow_wrapped=False).bind(*arguments, **keywords)
        except TypeError:
            raise Uncompilable from None
        bound.apply_defaults()
        given = {
            n: v if isinstance(v, Value) else self.constant(v) for n, v in bound.arguments.items()
        }
        translated = self._translation(function, {name: v.type for name, v in given.items()})
        codes = ", ".join(["m", *(value.code for value in given.values())])
        return Value(f"{translated.code}({codes})", translated.type)

    def _translation(self, function: FunctionType, types: Mapping[str, Type]) -> Value:
        """Return the name of a function's translation, and the type of its result."""
        if (key := (function, *types.values())) not in self._translated:
            name = f"f{len(self._translated)}_{function.__code__.co_name.strip('<>')}"
            self._translated[key] = Uncompilable()  # so that recursion is refused
            try:
                self.functions[name], returns = self._translate(self, function, name, types)
                self._translated[key] = Value(name, returns)
            except Uncompilable as error:
                self._translated[key] = error
        if isinstance(translated := self._translated[key], Uncompilable):
            raise copy(translated)
        return translated

    @property
    def calls_back(self) -> bool:
        """Whether the compiled rules may call Python."""
        return bool(self.sites)

    @cached_property
    def answers(self) -> Answers:
        """What answers the call-backs."""
        reader = Reader(self._objects, self.constants.values, self.choices)
        return Answers(self.schema, self.sites, self._objects, reader)
