"""Translating a function's statements. Whatever has no method here is not compiled."""

import ast
from collections.abc import Callable, Mapping, Sequence
from types import FunctionType

from oddsmith.graph.compiler import prelude
from oddsmith.graph.compiler.calls import Calls, range_of
from oddsmith.graph.compiler.expressions import ONE, ZERO
from oddsmith.graph.compiler.kinds import GAME, INT, NONE, UNSET, Type, require
from oddsmith.graph.compiler.syntax import definition
from oddsmith.graph.compiler.unit import Unit, Value


def translate(
    unit: Unit, function: FunctionType, name: str, types: Mapping[str, Type]
) -> tuple[str, Type]:
    """Return the source of a function for arguments of these types, and the type of its result."""
    node, body = definition(function), Statements(unit, function)
    body.locals = {name: Value(f"a_{name}", kind) for name, kind in types.items()}
    arguments = [value.code for value in body.locals.values()]
    if isinstance(node, ast.Lambda):
        body.run([ast.copy_location(ast.Return(node.body), node.body)])
    else:
        body.run(node.body)
    returns = body.returns or NONE
    # Python would give None here, where the caller expects something else.
    body.write("return as_number(0)" if returns == NONE else "return fail()")
    return body.source(name, ["m", *arguments]), returns


class Statements(Calls):
    """A function being translated."""

    returns: Type | None = None

    def __init__(self, unit: Unit, function: FunctionType | None) -> None:
        super().__init__(unit, function)
        self._declared: list[str] = []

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
        if not isinstance(node.value, ast.Constant):  # a docstring
            self.value(node.value)

    def _pass_statement(self, node: ast.Pass | ast.Break | ast.Continue) -> None:
        self.write(ast.unparse(node))

    _break_statement = _continue_statement = _pass_statement

    def _return_statement(self, node: ast.Return) -> None:
        result = self.value(node.value) if node.value else Value("0", NONE)
        require(self.returns in (None, result.type))
        self.returns = result.type
        self.write(f"return as_number({result.code})")

    def _raise_statement(self, node: ast.Raise) -> None:
        self.write("fail()")

    def _assert_statement(self, node: ast.Assert) -> None:
        with self.block(f"if {self.truth(node.test).code} == 0"):
            self.write("fail()")

    def _if_statement(self, node: ast.If) -> None:
        with self.block(f"if {self.truth(node.test).code} != 0"):
            self.run(node.body)
        if node.orelse:
            with self.block("else"):
                self.run(node.orelse)

    def _while_statement(self, node: ast.While) -> None:
        require(not node.orelse)
        with self.block("while burn(m)"):
            with self.block(f"if {self.truth(node.test).code} == 0"):
                self.write("break")
            self.run(node.body)

    def _for_statement(self, node: ast.For) -> None:
        require(not node.orelse)
        self.loop(node.target, node.iter, lambda: self.run(node.body))

    def loop(self, target: ast.expr, iterable: ast.expr, body: Callable[[], None]) -> None:
        """Write a `for` loop."""
        take, place = self._iterator(iterable), self.temporary("-1")
        with self.block("while burn(m)"):
            self.write(f"{place.code} += 1")
            self._assign(target, take(place))
            body()

    def _iterator(self, node: ast.expr) -> Callable[[Value], "Value | list[Value]"]:
        """Return what writes the taking of a loop's next entry, or its `break` if none is left."""
        function = self.outer(node.func) if isinstance(node, ast.Call) else None
        if not isinstance(node, ast.Call) or function not in (range, enumerate, zip, reversed):
            sequence = self.value(node)
            return lambda place: self._next_entry(sequence, place)
        require(
            bool(node.args)
            and [ast.unparse(k) for k in node.keywords]
            in ([], ["strict=False"] * (function is zip))
        )
        if function is range:
            start, stop, step = range_of([self.number(argument) for argument in node.args])
            return lambda place: self._next_number(start, stop, step, place)
        if function is reversed:
            sequence = self.value(node.args[0])
            last = self.operate(ast.Sub(), self.length(sequence), ONE)
            back = Value("-1", INT)
            return lambda place: self.entry(sequence, self._next_number(last, back, back, place))
        sequences = [self.value(a) for a in (node.args if function is zip else node.args[:1])]
        if function is zip:
            return lambda place: [self._next_entry(sequence, place) for sequence in sequences]
        first = self.number(node.args[1]) if node.args[1:] else ZERO
        return lambda place: [
            self.operate(ast.Add(), first, place),
            self._next_entry(sequences[0], place),
        ]

    def _next_entry(self, sequence: Value, place: Value) -> Value:
        with self.block(f"if {place.code} >= {self.length(sequence).code}"):
            self.write("break")
        return self.entry(sequence, place)

    def _next_number(self, start: Value, stop: Value, step: Value, place: Value) -> Value:
        number = self.operate(ast.Add(), start, self.operate(ast.Mult(), place, step))
        with self.block(f"if is_past({number.code}, {stop.code}, {step.code})"):
            self.write("break")
        return number

    def _assign_statement(self, node: ast.Assign) -> None:
        assigned: Value | list[Value]
        if isinstance(node.value, ast.Tuple) and all(
            isinstance(t, ast.Tuple) for t in node.targets
        ):
            assigned = [self.value(entry) for entry in node.value.elts]
        else:
            assigned = self.value(node.value)
        for target in node.targets:
            self._assign(target, assigned)

    def _annassign_statement(self, node: ast.AnnAssign) -> None:
        if node.value:
            self._assign(node.target, self.value(node.value))

    def _augassign_statement(self, node: ast.AugAssign) -> None:
        def updated(before: Value) -> Value:
            if before.type.name != "list":
                return self.operate(node.op, before, self.value(node.value))
            require(isinstance(node.op, ast.Add))
            self.call(prelude.extend, before, self.value(node.value))  # in place, as in Python
            return before

        if isinstance(node.target, ast.Name):
            self._assign(node.target, updated(self.value(node.target)))
        else:
            locate, kind = self._address(node.target)
            after = updated(self.temporary(f"peek(m, {locate})", kind))
            require(after.type == kind)
            self.write(f"poke(m, {locate}, {after.code})")

    def _delete_statement(self, node: ast.Delete) -> None:
        (target, *others) = node.targets
        require(
            not others and isinstance(target, ast.Subscript) and ast.unparse(target.slice) == "-1"
        )
        assert isinstance(target, ast.Subscript)
        entries = self.value(target.value)
        require(entries.type.name == "list")
        self.entry(entries, ZERO)  # fails if there is none
        self.write(f"poke(m, writable(m, {entries.code}), {self.length(entries).code} - 1)")

    def _assign(self, target: ast.expr, value: "Value | list[Value]") -> None:
        if isinstance(target, ast.Tuple | ast.List):
            parts = value if isinstance(value, list) else self._unpacked(value, len(target.elts))
            require(len(parts) == len(target.elts))
            for part_target, part in zip(target.elts, parts, strict=True):
                self._assign(part_target, part)
            return
        value = self.sequence("tuple", value) if isinstance(value, list) else value
        if isinstance(target, ast.Name):
            self._assign_local(target, value)
        else:
            locate, kind = self._address(target)
            require(kind == value.type)
            self.write(f"poke(m, {locate}, {value.code})")

    def _unpacked(self, value: Value, count: int) -> list[Value]:
        if value.type.name == "record":
            return [self._part(value, place) for place in range(len(value.type.parts))]
        with self.block(f"if {self.length(value).code} != {count}"):
            self.write("fail()")
        return [self.entry(value, Value(str(place), INT)) for place in range(count)]

    def _assign_local(self, target: ast.Name, value: Value) -> None:
        if target.id not in self.locals or target in self.own_targets:
            self._declared.append(f"v{len(self._declared)}_{target.id}")
            self.locals[target.id] = Value(self._declared[-1], value.type)
        require(self.locals[target.id].type == value.type)
        self.write(f"{self.locals[target.id].code} = {value.code}")

    def _address(self, target: ast.expr) -> tuple[str, Type]:
        """Return code for the address of a field or of a list's entry, and the type held there."""
        if isinstance(target, ast.Attribute):
            require(self.value(target.value).type == GAME and target.attr in self.unit.variables)
            address, kind = self.unit.variables[target.attr]
            return str(address), kind
        require(isinstance(target, ast.Subscript))
        assert isinstance(target, ast.Subscript)
        entries, place = self.value(target.value), self.number(target.slice)
        require(entries.type.name == "list")
        return f"locate(m, writable(m, {entries.code}), {place.code})", entries.type.parts[0]
