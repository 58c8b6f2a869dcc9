"""Splitting an expression into the parts that compile, and a Python function of those."""

import ast
import copy
from collections.abc import Callable, Collection, Mapping
from typing import Any

from oddsmith.graph.compiler.kinds import require
from oddsmith.graph.compiler.unit import Value
from oddsmith.graph.reach import MUTATORS

# Python may work out the parts of these later, many times, or never.
_LAZY = ast.Lambda, ast.GeneratorExp, ast.ListComp, ast.SetComp, ast.DictComp, ast.IfExp, ast.BoolOp
_NO_VALUES = ast.Starred, ast.Slice, ast.FormattedValue, ast.JoinedStr, ast.Constant


class Template:
    """An expression with a parameter, or hole, for each part that `compiled` can translate."""

    def __init__(
        self,
        node: ast.expr,
        variables: Collection[str],
        compiled: Callable[[ast.expr], Value | None],
    ) -> None:
        require(not isinstance(node, ast.Lambda | ast.GeneratorExp))  # it would outlive its inputs
        require(not isinstance(node, ast.Starred | ast.Slice))
        for part in ast.walk(node):
            require(not isinstance(part, ast.NamedExpr | ast.Yield | ast.YieldFrom))
            require(getattr(part, "id", None) != "super")
        method = getattr(node, "func", None)
        if isinstance(method, ast.Attribute) and method.attr in MUTATORS:
            require(isinstance(method.value, ast.Call))  # only a call's result is safe to change
        self._variables = variables
        self._compiled = compiled
        self.holes: dict[str, Value] = {}
        self._body = self._with_holes(node)

    def function(self, file: str, outer: Mapping[str, Any], then: Any) -> Callable[..., Any]:
        """Return the expression as a function of its holes, passed through `then` if given."""
        tree: Any = ast.parse(f"lambda {', '.join(self.holes)}: 0", mode="eval")
        tree.body.body = (
            ast.Call(ast.Name("_then", ast.Load()), [self._body], []) if then else self._body
        )
        code = compile(ast.fix_missing_locations(tree), file, "eval", dont_inherit=True)
        return eval(code, {**outer, "_then": then})  # type: ignore[no-any-return]

    def _with_holes(self, node: Any) -> Any:
        if isinstance(node, _LAZY) or (isinstance(node, ast.Compare) and node.ops[1:]):
            for name in _free_names(node):
                self._name(ast.copy_location(ast.Name(name, ast.Load()), node))
            return node
        made = copy.copy(node)
        for label, held in ast.iter_fields(node):
            is_method = label == "func" and isinstance(held, ast.Attribute)
            change = self._with_holes if is_method else self._part
            setattr(
                made, label, list(map(change, held)) if isinstance(held, list) else change(held)
            )
        return made

    def _part(self, node: Any) -> Any:
        if isinstance(node, ast.Name):
            return self._name(node)
        if not isinstance(node, ast.expr | ast.keyword):
            return node
        mentions = (getattr(part, "id", None) for part in ast.walk(node))
        if not any(name in self._variables for name in mentions):
            return node
        has_slice = any(isinstance(entry, ast.Slice) for entry in getattr(node, "elts", ()))
        is_value = isinstance(node, ast.expr) and not isinstance(node, _NO_VALUES) and not has_slice
        if not is_value or (value := self._compiled(node)) is None:  # type: ignore[arg-type]
            return self._with_holes(node)
        self.holes[name := f"_hole_{len(self.holes)}"] = value
        return ast.Name(name, ast.Load())

    def _name(self, node: ast.Name) -> ast.Name:
        if node.id in self._variables and node.id not in self.holes:
            value = self._compiled(node)
            require(value is not None)
            self.holes[node.id] = value  # type: ignore[assignment]
        return node


def _free_names(node: ast.expr) -> list[str]:
    """Return the names that an expression takes from around it."""
    names = sorted({part.id for part in ast.walk(node) if isinstance(part, ast.Name)})
    # Python's own compiler knows which of them a lambda or a comprehension binds for itself.
    tree: Any = ast.parse(f"lambda {', '.join(names)}: lambda: 0", mode="eval")
    tree.body.body.body = node
    outer = eval(compile(ast.fix_missing_locations(tree), "", "eval"), {})
    return list(outer(*names).__code__.co_freevars)
