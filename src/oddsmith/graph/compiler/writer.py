"""Writing the lines of one compiled function: its blocks, its lists, and its calls to Python.

A `Value` is the source code for one 64-bit word, with the type that the word stands for. A method
that returns a `Value` also writes any lines that are needed to compute it.
"""

from collections.abc import Callable, Collection, Hashable, Iterator, Sequence
from contextlib import contextmanager
from enum import IntEnum, IntFlag
from types import FunctionType
from typing import Any

from oddsmith.graph.compiler import prelude
from oddsmith.graph.compiler.answers import Site
from oddsmith.graph.compiler.kinds import (
    ANY,
    GAME,
    INT,
    INTS,
    NONE,
    STEP,
    Type,
    Uncompilable,
    require,
)
from oddsmith.graph.compiler.layout import NONE_WORD, READ_ONLY
from oddsmith.graph.compiler.unit import TOP, Unit, Value
from oddsmith.graph.reach import VERBS, names_reached
from oddsmith.graph.source import IS, IS_BOOLEAN, TEXT, outer_names

ZERO, ONE, NOTHING = Value("0", INT), Value("1", INT), Value(str(NONE_WORD), NONE)


class Writer:
    """The part of a function's translation that knows no syntax."""

    def __init__(self, unit: Unit, function: FunctionType | None) -> None:
        self.unit = unit
        self.function = function
        self.lines = list[str]()
        self._depth = 1
        self._temporaries = 0
        self.words: Callable[[], str] = lambda: "A field or a move's argument"
        """Names what is being translated, for a message."""

    def write(self, line: str) -> None:
        """Add a line of code."""
        self.lines.append("    " * self._depth + line)

    @contextmanager
    def block(self, heading: str) -> Iterator[None]:
        """Add an indented block."""
        self.write(f"{heading}:")
        self._depth += 1
        try:
            self.write("pass")
            yield
        finally:
            self._depth -= 1

    @contextmanager
    def undone_on_failure(self) -> Iterator[None]:
        """Take back the lines of an attempt that turns out to be `Uncompilable`."""
        count = len(self.lines)
        try:
            yield
        except Uncompilable:
            del self.lines[count:]
            raise

    def fail_unless(self, condition: str) -> None:
        """Hand the position to the interpreter where a condition does not hold."""
        with self.block(f"if not ({condition})"):
            self.write("fail()")

    def temporary(self, code: str, kind: Type = INT) -> Value:
        """Return a new variable that holds what `code` comes to at this point."""
        self._temporaries += 1
        self.write(f"t{self._temporaries} = {code}")
        return Value(f"t{self._temporaries}", kind)

    def test(self, condition: str) -> Value:
        """Return a condition as a number."""
        return self.temporary(f"as_number({condition})")

    def call(self, function: Any, *arguments: Value, **keywords: Value) -> Value:
        """Return the result of calling a function, which is translated too."""
        call = self.unit.call(function, arguments, keywords)
        return self.temporary(call.code, call.type)

    # Sequences and records

    def length(self, sequence: Value) -> Value:
        """Return the length of a sequence."""
        require(sequence.type.is_sequence)
        return self.temporary(f"peek(m, {sequence.code})")

    def entry(self, sequence: Value, place: Value) -> Value:
        """Return an entry of a sequence."""
        require(sequence.type.is_sequence and place.type == INT)
        address = f"locate(m, {sequence.code}, {place.code})"
        return self.temporary(f"peek(m, {address})", sequence.type.parts[0])

    @contextmanager
    def each(self, sequence: Value) -> Iterator[Value]:
        """Add a block that runs for each entry of a sequence."""
        place = self.temporary("0")
        with self.block(f"while {place.code} < peek(m, {sequence.code})"):
            yield self.entry(sequence, place)
            self.write(f"{place.code} += 1")

    def mapped(self, sequence: Value, change: Callable[[Value], Value]) -> Value:
        """Return a new sequence of the same kind, with each entry changed."""
        made = self.temporary(f"new_list(m, peek(m, {sequence.code}))")
        with self.each(sequence) as entry:
            entry = change(entry)
            self.write(f"append(m, {made.code}, {entry.code})")
        return Value(made.code, sequence.type.of(entry.type))

    def part(self, record: Value, place: int) -> Value:
        """Return a part of a record."""
        return self.temporary(f"peek(m, {record.code} + {place})", record.type.parts[place])

    def record(self, kind: Type, parts: Sequence[Value]) -> Value:
        """Return a new record, or a new set if its one part is the bits."""
        made = self.temporary(f"allocate(m, {len(parts)})", kind)
        for place, part in enumerate(parts):
            self.write(f"poke(m, {made.code} + {place}, {part.code})")
        return made

    def converted(self, value: Value, kind: Type) -> Value:
        """Return a value as another type, which it is checked to fit. A list is not copied."""
        own = value.type
        if own == kind or (kind == ANY and own in (INT, NONE)):
            return Value(value.code, kind)
        if kind == ANY:
            require(not own.is_mutable)
            return self.call_back(_itself, [value])
        if kind == INT:
            require(own == ANY)
            self.fail_unless(f"is_whole({value.code})")
        elif kind.name == "set":
            return self.record(kind, [self.bits(value, kind, must_fit=True)])
        elif own.name == kind.name == "record" and not own.labels and not kind.labels:
            require(len(own.parts) == len(kind.parts))
            parts = (self.converted(self.part(value, n), to) for n, to in enumerate(kind.parts))
            return self.record(kind, list(parts))
        elif own == ANY:
            return self.call_back(_itself, [value], kind)
        else:
            require(own.is_sequence and own.name == kind.name)
            self._check_entries(value, kind.parts[0])
        return Value(value.code, kind)

    def _check_entries(self, sequence: Value, kind: Type) -> None:
        own = sequence.type.parts[0]
        if own == INT and kind != ANY:
            self.fail_unless(f"peek(m, {sequence.code}) == 0")
        elif own != INT:
            require(kind == INT or (own.is_sequence and kind.is_sequence))
            with self.each(sequence) as entry:
                self.converted(entry, kind)

    # Sets of choices

    def bits(self, members: Value, kind: Type, must_fit: bool) -> Value:
        """Return a collection as the bit mask of a set field.

        A member that is not among the field's choices fails if `must_fit`, and is otherwise left
        out.
        """
        if members.type == kind:
            return self.temporary(f"peek(m, {members.code})")
        choices = self.unit.choices[kind.labels[0]]

        def bits_of(given: Any) -> int:
            require(isinstance(given, set | frozenset))
            return choices.mask("", given if must_fit else given & choices.places.keys())

        return self.call_back(bits_of, [members], INT)

    def bit(self, member: Value, kind: Type) -> Value:
        """Return the bit of one member of a set, or 0 if it is no choice."""
        choices = self.unit.choices[kind.labels[0]]
        is_run = kind.parts == (INT,) and choices == tuple(
            range(choices[0], choices[0] + len(choices))
        )
        if is_run and member.type == INT:
            first, count = (self.unit.setting(number) for number in (choices[0], len(choices)))
            return self.call(prelude.bit, member, first, count)
        places = choices.places
        return self.call_back(
            lambda given: (given in places) << places.get(given, 0), [member], INT
        )

    def members(self, held: Value) -> Value:
        """Return the members of a set as a list, in the order of its choices."""
        choices = list(self.unit.choices[held.type.labels[0]])
        listed = self.unit.setting(choices, INTS.of(held.type.parts[0]))
        return self.call(prelude.members, self.bits(held, held.type, True), listed)

    # Calls to Python

    def call_back(
        self,
        function: Callable[..., Any],
        inputs: Sequence[Value],
        returns: Type = ANY,
        culprit: Hashable = None,
        may_return_input: bool = False,
        plain: Collection[Value] = (),
    ) -> Value:
        """Return what a function gives in Python, which is asked once for each set of inputs.

        The `plain` ones are known to hold no truth values, which compiled code has as 0 and 1.
        """
        unit = self.unit
        takes = tuple(value.type for value in inputs)
        names = self.names_used_by(function)
        require(STEP not in takes and not (GAME in takes and names & VERBS))
        require(not unit.schema.scan.refused_lines and not self._tells_numbers_apart(names))
        names |= {c.name for c in unit.schema.columns if names & {"getattr", "vars", "__dict__"}}
        read = [c for c in unit.schema.columns if GAME in takes and c.name in names]
        places = [unit.variables[column.attribute] for column in read]
        fields = tuple((column, kind) for column, (_, kind) in zip(read, places, strict=True))
        culprit = culprit or self.function
        unsure = [at for at, value in enumerate(inputs) if TEXT in names and value not in plain]
        unit.sites.append(
            Site(function, takes, fields, returns, self.words, culprit, may_return_input, unsure)
        )

        start = self.temporary(f"peek(m, {TOP})")
        self.write(f"push(m, {len(unit.sites) - 1})")
        for value in [*inputs, *(Value(f"peek(m, {at})", kind) for at, kind in places)]:
            self._add_to_key(value)
        answer = self.temporary(f"recall(m, {start.code})", returns)
        if not returns.is_sequence:
            return answer
        # The table of answers may be cleared.
        made = self.call(prelude.copy, answer._replace(type=INTS))
        with self.block(f"if peek(m, {answer.code} + 2) == {READ_ONLY}"):
            self.write(f"poke(m, {made.code} + 2, {READ_ONLY})")
        return Value(made.code, returns)

    def names_used_by(self, function: Any) -> set[str]:
        """Return the names that a function of the game's uses, even through others."""
        if not isinstance(function, FunctionType):
            return set()
        return names_reached(function.__code__, outer_names(function), type(self.unit.game))

    def _tells_numbers_apart(self, names: set[str]) -> bool:
        """Return whether code might tell 1 from `True`, or from a member of an `IntEnum`."""
        asks_class = "isinstance" in names
        if names & {IS_BOOLEAN, "type", "__class__"} or (asks_class and "bool" in names):
            return True
        kinds = (
            each for _, each in self.unit.schema.scan.things.values() if isinstance(each, type)
        )
        has_members = any(issubclass(kind, IntEnum | IntFlag) for kind in kinds)
        return has_members and (asks_class or bool(names & {IS, TEXT}))

    def _add_to_key(self, value: Value) -> None:
        """Write the words from which a `Reader` makes a value again."""
        kind = value.type
        if kind.name == "record" and not kind.labels:
            for place in range(len(kind.parts)):
                self._add_to_key(self.part(value, place))
        elif kind.is_sequence and kind.parts[0] in (INT, ANY):
            self.write(f"push_entries(m, as_number({value.code}))")
        elif kind.is_sequence:
            self.write(f"push(m, peek(m, {value.code}))")
            with self.each(value) as entry:
                self._add_to_key(entry)
        elif kind.name == "set":
            self.write(f"push(m, peek(m, {value.code}))")
        elif kind not in (GAME, NONE):
            self.write(f"push(m, {value.code})")

    def if_whole(
        self,
        operands: Sequence[Value],
        compiled: Callable[..., Value],
        plain: Callable[..., Any],
        returns: Type = ANY,
    ) -> Value:
        """Return `compiled` of the operands if they are whole at run time, or call back `plain`."""
        tests, numbers = [], []
        for operand in operands:
            if operand.type == ANY:
                tests.append(f"is_whole({operand.code})")
                operand = Value(operand.code, INT)
            elif operand.type.is_sequence and operand.type.parts == (ANY,):
                are_whole = self.temporary("1")
                with self.each(operand) as entry:
                    self.write(f"{are_whole.code} &= is_whole({entry.code})")
                tests.append(are_whole.code)
                operand = Value(operand.code, operand.type.of(INT))
            numbers.append(operand)
        if not tests:
            return compiled(*operands)
        result = self.temporary("0")
        with self.block(f"if {' and '.join(tests)}"):
            found = compiled(*numbers)
            returns = found.type.of(ANY) if found.type.is_sequence else returns
            self.write(f"{result.code} = {self.converted(found, returns).code}")
        with self.block("else"):
            self.write(f"{result.code} = {self.call_back(plain, operands, returns).code}")
        return Value(result.code, returns)


def _itself(value: Any) -> Any:
    return value
