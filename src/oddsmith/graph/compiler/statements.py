"""Translating a function's statements.

The method for a kind of statement is found by its name, as `_if_statement` is for `ast.If`. A
statement with no method makes the whole function uncompilable. Each variable has one type, and if a
later value does not fit it, the translation restarts with a wider one.
"""

import ast
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from types import FunctionType
from typing import Any

from oddsmith.graph.compiler import prelude
from oddsmith.graph.compiler.kinds import (
    ANY,
    ANYS,
    GAME,
    INT,
    NONE,
    UNSET,
    Type,
    common_type,
    require,
)
from oddsmith.graph.compiler.loops import Loops, Taken
from oddsmith.graph.compiler.syntax import definition
from oddsmith.graph.compiler.unit import Unit, Value
from oddsmith.graph.compiler.writer import NOTHING, ONE
from oddsmith.graph.reach import VERBS, changed_in_place, names_in

_RESULT = "<result>"  # among the names of variables


class _Widened(Exception):
    """A variable has been given a wider type, so the function must be translated again."""


def translate(
    unit: Unit, function: FunctionType, name: str, types: Mapping[str, Type]
) -> tuple[str, Type]:
    """Return the source of a function for arguments of these types, and the type of its result."""
    wider: dict[str, Type] = {}
    while True:
        try:
            return Statements(unit, function, wider).whole_function(name, types)
        except _Widened:
            continue


class Statements(Loops):
    """A function being translated. `wider` has the types that its variables turned out to need."""

    def __init__(
        self, unit: Unit, function: FunctionType | None, wider: dict[str, Type] | None = None
    ) -> None:
        super().__init__(unit, function)
        self._declared = list[str]()
        self._wider = {} if wider is None else wider
        self._lists = set[str]()
        self._arguments = set[str]()
        self._unbroken = list[Value]()

    def whole_function(self, name: str, types: Mapping[str, Type]) -> tuple[str, Type]:
        """Return the function's source, and the type of its result."""
        assert self.function
        node = definition(self.function)
        self._lists = self._changed_lists(node)
        self._arguments = set(types)
        for own, kind in types.items():
            value = self.converted(Value(f"a_{own}", kind), self._wider.get(own, kind))
            self.locals[own] = self.temporary(value.code, value.type)
        if isinstance(node, ast.Lambda):
            self.run([ast.copy_location(ast.Return(node.body), node.body)])
        else:
            self.run(node.body)
        returns = self._wider.get(_RESULT, NONE)
        # Python would give None here, where the caller may expect something else.
        self.write(
            f"return as_number({NOTHING.code})" if returns in (NONE, ANY) else "return fail()"
        )
        return self.source(name, ["m", *(f"a_{own}" for own in types)]), returns

    def _changed_lists(self, node: ast.AST) -> set[str]:
        """Return the variables that seem to hold lists which the function changes or stores.

        There are none if it neither sets a list field nor calls `Game`'s methods, since Python can
        then run the whole function.
        """
        stores = [part for part in ast.walk(node) if isinstance(part, ast.Assign)]
        to_fields = [s.value for s in stores if any(self._is_list_field(t) for t in s.targets)]
        if not to_fields and not self.names_used_by(self.function) & VERBS:
            return set()
        names = {getattr(each, "id", "") for each in (*changed_in_place(node), *to_fields)}
        return {
            name for name in names if (self.function, name) not in self.unit.schema.uncompilable
        }

    def _is_list_field(self, target: ast.expr) -> bool:
        return self.unit.variables.get(getattr(target, "attr", ""), (0, INT))[1].is_sequence

    def source(self, name: str, arguments: Sequence[str]) -> str:
        """Return the finished function."""
        starts = [f"    {variable} = {UNSET + 1} - 1" for variable in self._declared]
        return "\n".join([f"def {name}({', '.join(arguments)}):", *starts, *self.lines])

    def run(self, statements: Sequence[ast.stmt]) -> None:
        """Write statements."""
        for node in statements:
            with self.blaming(node):
                write = getattr(self, f"_{type(node).__name__.lower()}_statement", None)
                require(write is not None)
                write(node)  # type: ignore[misc]

    def _expr_statement(self, node: ast.Expr) -> None:
        call: Any = node.value
        if getattr(getattr(call, "func", None), "attr", None) == "sort" and call.keywords:
            entries = self.value(call.func.value)
            require(entries.type.name == "list" and self.outer(ast.Name("sorted")) is sorted)
            require(not any(isinstance(part, ast.Call) for part in ast.walk(call.func)))
            name = ast.copy_location(ast.Name("sorted", ast.Load()), call)
            in_order = ast.copy_location(ast.Call(name, [call.func.value], call.keywords), call)
            self.assign(ast.Subscript(call.func.value, ast.Slice()), self.value(in_order))
            return
        # A call is made for its effects, which a remembered answer would not have.
        if not isinstance(node.value, ast.Constant) and self.compiled(node.value) is None:
            raise self._failures[node.value]

    def _pass_statement(self, node: ast.Pass | ast.Continue) -> None:
        self.write(ast.unparse(node))

    _continue_statement = _pass_statement

    def _return_statement(self, node: ast.Return) -> None:
        result = self.value(node.value) if node.value else NOTHING
        kind = self._wider.setdefault(_RESULT, result.type)
        self._make_room(_RESULT, kind, result.type)
        self.write(f"return as_number({self.converted(result, kind).code})")

    def _make_room(self, name: str, kind: Type, other: Type) -> None:
        """Restart the translation with a wider type for a variable, if it cannot hold `other`."""
        if (both := common_type(kind, other)) != kind:
            self._wider[name] = both
            raise _Widened

    def widen(self, holder: ast.expr, kind: Type, entries: Type) -> None:
        """Restart the translation if a variable's list needs a wider type to take `entries`."""
        if isinstance(holder, ast.Name) and holder.id not in self._arguments:
            self._make_room(holder.id, kind, kind.of(entries))

    def _raise_statement(self, node: ast.Raise) -> None:
        self.write("fail()")

    def _assert_statement(self, node: ast.Assert) -> None:
        self.fail_unless(f"{self.truth(node.test).code} != 0")

    def _if_statement(self, node: ast.If) -> None:
        with self.block(f"if {self.truth(node.test).code} != 0"):
            self.run(node.body)
        if node.orelse:
            with self.block("else"):
                self.run(node.orelse)

    def _match_statement(self, node: ast.Match) -> None:
        subject = self.value(node.subject)
        is_open = self.temporary("1")
        for case in node.cases:
            with self.block(f"if {is_open.code} != 0"):
                matches = self._matches(case.pattern, subject)
                if case.guard:
                    with self.block(f"if {matches.code} != 0"):
                        self.write(f"{matches.code} = {self.truth(case.guard).code}")
                with self.block(f"if {matches.code} != 0"):
                    self.write(f"{is_open.code} = 0")
                    self.run(case.body)

    def _matches(self, pattern: ast.pattern, subject: Value) -> Value:
        """Return in a variable of its own whether a value fits a pattern, and bind its names."""
        if isinstance(pattern, ast.MatchValue):
            return self.compare(ast.Eq(), subject, self.value(pattern.value))
        if isinstance(pattern, ast.MatchSingleton):
            require(pattern.value is None)
            return self.compare(ast.Is(), subject, NOTHING)
        if isinstance(pattern, ast.MatchAs):
            matches = (
                self._matches(pattern.pattern, subject) if pattern.pattern else self.temporary("1")
            )
            if pattern.name:
                with self.block(f"if {matches.code} != 0"):
                    self.assign(ast.Name(pattern.name), subject)
            return matches
        require(isinstance(pattern, ast.MatchOr | ast.MatchSequence))
        patterns = getattr(pattern, "patterns", [])
        is_or = isinstance(pattern, ast.MatchOr)
        if is_or or subject.type.name == "record":
            require(is_or or len(patterns) == len(subject.type.parts))
            matches = self.temporary("0" if is_or else "1")
        else:
            matches = self.test(f"{self.length(subject).code} == {len(patterns)}")
        for place, each in enumerate(patterns):
            with self.block(f"if {matches.code} {'==' if is_or else '!='} 0"):
                part = subject if is_or else self._nth(subject, place)
                self.write(f"{matches.code} = {self._matches(each, part).code}")
        return matches

    def _while_statement(self, node: ast.While) -> None:
        with self._with_else(node), self.block("while use_fuel(m)"):
            with self.block(f"if {self.truth(node.test).code} == 0"):
                self.write("break")
            self.run(node.body)

    def _for_statement(self, node: ast.For) -> None:
        with self._with_else(node):
            self.loop(node.target, node.iter, lambda: self.run(node.body), *node.body)

    @contextmanager
    def _with_else(self, node: ast.For | ast.While) -> Iterator[None]:
        """Write what follows a loop that no `break` of its own has ended."""
        self._unbroken.append(unbroken := self.temporary("1"))
        yield
        self._unbroken.pop()
        if node.orelse:
            with self.block(f"if {unbroken.code} != 0"):
                self.run(node.orelse)

    def _break_statement(self, node: ast.Break) -> None:
        self.write(f"{self._unbroken[-1].code} = 0")
        self.write("break")

    def _assign_statement(self, node: ast.Assign | ast.AnnAssign) -> None:
        targets = node.targets if isinstance(node, ast.Assign) else [node.target]
        if node.value:
            assigned = (
                self._assigned(node.value, targets[0])
                if len(targets) == 1
                else self.value(node.value)
            )
            for target in targets:
                self.assign(target, assigned)

    _annassign_statement = _assign_statement

    def _assigned(self, node: ast.expr, target: ast.expr) -> Taken:
        """Return a value in the form that suits its target."""
        targets = getattr(target, "elts", None)
        if isinstance(node, ast.Tuple) and targets and len(node.elts) == len(targets):
            return [self.as_value(part) for part in map(self._assigned, node.elts, targets)]
        if isinstance(target, ast.Tuple | ast.List):
            return self.compiled(node) or self.listed(node)
        if isinstance(target, ast.Attribute) and self._is_list_field(target):
            # The field's old list is being replaced, so a call-back may return that same list.
            read = {
                name
                for name in names_in(node)
                if self.unit.variables.get(name, (0, INT))[1].is_mutable
            }
            is_alone = read == {target.attr} and not self._reads_more(node)
            return self.value_as(
                node, self.unit.variables[target.attr][1], may_return_input=is_alone
            )
        maker = self.outer(node.func) if isinstance(node, ast.Call) else None
        # Iterators have state.
        require(not (isinstance(maker, type) and issubclass(maker, Iterator)))
        first_line = len(self.lines)
        found = self.value(node)
        name = getattr(target, "id", None)
        if found.type == ANY and name in self._lists and isinstance(node, ast.Call):
            del self.lines[first_line:]
            return self.value_as(node, ANYS, then=_a_list, culprit=(self.function, name))
        return found

    def _reads_more(self, node: ast.expr) -> bool:
        """Return whether an expression may read other lists than the fields that it names."""
        named = [local.type for name, local in self.locals.items() if name in names_in(node)]
        games = {name for name, local in self.locals.items() if local.type == GAME}
        return any(kind.is_mutable for kind in named) or self._calls_game(node, games)

    def _augassign_statement(self, node: ast.AugAssign) -> None:
        def updated(before: Value) -> Value:
            if before.type.name == "list":  # in place, as in Python
                require(isinstance(node.op, ast.Add))
                self.extend(node.target, before, self.listed(node.value))
                return before
            if before.type == ANY:  # Python may change it in place
                self.if_whole([before], lambda _: ONE, _is_fixed, INT)
            other = self.value(node.value)
            after = self.operate(node.op, before, other)
            if before.type.name != "set":
                return after
            self.write(f"poke(m, {before.code}, peek(m, {after.code}))")
            return before

        if isinstance(node.target, ast.Name):
            self.assign(node.target, updated(self.value(node.target)))
        else:
            locate, kind = self._address(node.target)
            after = updated(self.temporary(f"peek(m, {locate})", kind))
            self._store(node.target, locate, kind, after)

    def _delete_statement(self, node: ast.Delete) -> None:
        for target in node.targets:
            require(isinstance(target, ast.Subscript))
            assert isinstance(target, ast.Subscript)
            if isinstance(target.slice, ast.Slice):
                require(target.slice.step is None)
                self.assign(target, self.sequence("list", []))
                continue
            entries = self.value(target.value)
            require(entries.type.name == "list")
            if ast.unparse(target.slice) != "-1":
                self.call(prelude.pop, entries, self.number(target.slice))
                continue
            self.fail_unless(f"peek(m, {entries.code}) > 0")
            self.write(f"poke(m, writable(m, {entries.code}), peek(m, {entries.code}) - 1)")

    def assign(self, target: ast.expr, value: Taken) -> None:
        """Write an assignment."""
        if isinstance(target, ast.Tuple | ast.List):
            parts = value if isinstance(value, list) else self._unpacked(value, len(target.elts))
            require(len(parts) == len(target.elts))
            for part_target, part in zip(target.elts, parts, strict=True):
                self.assign(part_target, part)
        elif isinstance(target, ast.Name):
            self._assign_local(target, self.as_value(value))
        elif isinstance(target, ast.Subscript) and isinstance(target.slice, ast.Slice):
            entries = self.value(target.value)
            given = self.as_value(value)
            require(entries.type.name == "list" and not isinstance(target.slice.step, ast.UnaryOp))
            given = self.converted(
                given,
                Type(given.type.name if given.type.is_sequence else "list", entries.type.parts),
            )
            self.call(prelude.replace, entries, *self.span(target.slice), given)
        else:
            self._store(target, *self._address(target), self.as_value(value))

    def _store(self, target: Any, locate: str, kind: Type, value: Value) -> None:
        if isinstance(target, ast.Subscript):
            self.widen(target.value, ANYS.of(kind), value.type)
        self.write(f"poke(m, {locate}, {self.converted(value, kind).code})")

    def _unpacked(self, value: Value, count: int) -> list[Value]:
        if value.type.name == "record":
            count = len(value.type.parts)
        else:
            value = self.converted(value, ANYS) if value.type == ANY else value
            self.fail_unless(f"{self.length(value).code} == {count}")
        return [self._nth(value, place) for place in range(count)]

    def _nth(self, value: Value, place: int) -> Value:
        is_record = value.type.name == "record"
        return self.part(value, place) if is_record else self.entry(value, Value(str(place), INT))

    def _assign_local(self, target: ast.Name, value: Value) -> None:
        name = target.id
        is_own = target in self.own_targets
        if name not in self.locals or is_own:
            self._declared.append(f"v{len(self._declared)}_{name}")
            kind = value.type if is_own else self._wider.get(name, value.type)
            self.locals[name] = Value(self._declared[-1], kind)
        local = self.locals[name]
        if value.type != ANY or not local.type.is_mutable:
            self._make_room(name, local.type, value.type)
        elif local.type.is_sequence:
            value = self.call_back(_a_list, [value], local.type)
        self.write(f"{local.code} = {self.converted(value, local.type).code}")

    def _address(self, target: ast.expr) -> tuple[str, Type]:
        """Return code for the address of a field or of a list's entry, and the type held there."""
        if isinstance(target, ast.Attribute):
            require(self.value(target.value).type == GAME and target.attr in self.unit.variables)
            address, kind = self.unit.variables[target.attr]
            return str(address), kind
        require(isinstance(target, ast.Subscript))
        assert isinstance(target, ast.Subscript)
        entries = self.value(target.value)
        place = self.number(target.slice)
        require(entries.type.name == "list")
        return f"locate(m, writable(m, {entries.code}), {place.code})", entries.type.parts[0]


def _a_list(value: Any) -> Any:
    require(type(value) is list)
    return value


def _is_fixed(value: Any) -> bool:
    require(
        not any(hasattr(value, name) for name in ("__iadd__", "__isub__", "__ior__", "__imul__"))
    )
    return True
