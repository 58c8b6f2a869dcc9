"""Operations on a value that is either one SIMD vector or a tuple of them.

Each vector is called a column, and its floats are lanes. With these operations, one kernel serves
for any number of columns. The first column is the one by which choices are made. In an array, the
columns of a value lie one after another. An argument called `like` is any value of the wanted type.
"""

from collections.abc import Callable
from typing import Any, TypeAlias

from llvmlite import ir
from numba import types

from oddsmith.kernels.lanes import address, call_llvm, operation, splat

Value: TypeAlias = Any  # exists only inside kernels


def _lanes(kind: Any) -> Any:
    return kind.dtype if isinstance(kind, types.UniTuple) else kind


def _count(kind: Any) -> int:
    return len(kind) if isinstance(kind, types.UniTuple) else 1


def _split(builder: Any, kind: Any, value: Any) -> list[Any]:
    if not isinstance(kind, types.UniTuple):
        return [value]
    return [builder.extract_value(value, column) for column in range(len(kind))]


def _making(signature: Any, make: Callable[..., list[Any]]) -> Any:
    """Return an intrinsic whose result is the columns that `make` emits from those given."""
    kind = signature.return_type

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        given = zip(signature.args, args, strict=True)
        made = make(builder, *(_split(builder, t, a) if t == kind else a for t, a in given))
        return context.make_tuple(builder, kind, made) if _lanes(kind) != kind else made[0]

    return signature, emit


@operation
def size(_: Any, like: Any) -> Any:
    """Return how many floats a value has."""
    floats = _count(like) * _lanes(like).width
    return types.intp(like), lambda context, *_: context.get_constant(types.intp, floats)


@operation
def is_single(_: Any, like: Any) -> Any:
    """Return whether a value has one column. The compiler drops the branch that is not taken."""
    answer = _count(like) == 1
    return types.boolean(like), lambda context, *_: context.get_constant(types.boolean, answer)


def _pointers(context: Any, builder: Any, signature: Any, args: Any, kind: Any) -> list[Any]:
    first = address(context, builder, signature, args, _lanes(kind).vector)
    return [builder.gep(first, [ir.IntType(32)(column)]) for column in range(_count(kind))]


@operation
def get(_: Any, array: Any, index: Any, like: Any) -> Any:
    """Return the value that starts at `index`."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        found = [
            builder.load(p, align=8) for p in _pointers(context, builder, signature, args, like)
        ]
        return context.make_tuple(builder, like, found) if _lanes(like) != like else found[0]

    return like(array, types.intp, like), emit


@operation
def put(_: Any, array: Any, index: Any, value: Any) -> Any:
    """Write a value from `index` on."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        pointers = _pointers(context, builder, signature, args, value)
        for column, pointer in zip(_split(builder, value, args[2]), pointers, strict=True):
            builder.store(column, pointer, align=8)

    return types.void(array, types.intp, value), emit


@operation
def leading(_: Any, value: Any) -> Any:
    """Return the lanes of a value's first column."""
    return _lanes(value)(value), lambda _, builder, __, args: _split(builder, value, args[0])[0]


@operation
def plus(_: Any, total: Any, times: Any, value: Any) -> Any:
    """Return `total` plus a number times a value."""

    def make(builder: Any, totals: Any, times: Any, values: Any) -> list[Any]:
        factor = splat(builder, times, _lanes(total))
        pairs = zip(values, totals, strict=True)
        return [call_llvm(builder, "fmuladd", [factor, *pair]) for pair in pairs]

    return _making(total(total, types.float64, total), make)


@operation
def pushed(_: Any, value: Any, share: Any, signs: Any) -> Any:
    """Return `value + share * signs * (1 + abs(value))`, which moves a bound past any rounding."""

    def make(builder: Any, values: Any, share: Any, signs: Any) -> list[Any]:
        factor = splat(builder, share, _lanes(value))
        made = []
        for column, sign in zip(values, signs, strict=True):
            margin = builder.fmul(factor, sign)
            made.append(call_llvm(builder, "fmuladd", [margin, _scale(builder, column), column]))
        return made

    return _making(value(value, types.float64, value), make)


def _scale(builder: Any, column: Any) -> Any:
    return builder.fadd(call_llvm(builder, "fabs", [column]), column.type(1.0))


def _selected(builder: Any, one: Any, other: Any, firsts: Any, seconds: Any) -> list[Any]:
    is_more = builder.fcmp_ordered(">", one, other)
    return [builder.select(is_more, *pair) for pair in zip(firsts, seconds, strict=True)]


@operation
def better(_: Any, preferred: Any, other: Any) -> Any:
    """Return in each lane the value whose first column is larger, or `preferred` in a tie."""

    def make(builder: Any, preferred: Any, other: Any) -> list[Any]:
        if len(preferred) == 1:
            return [call_llvm(builder, "maxnum", [*preferred, *other])]
        return _selected(builder, other[0], preferred[0], other, preferred)

    return _making(preferred(preferred, preferred), make)


@operation
def if_above(_: Any, tested: Any, least: Any, first: Any, second: Any) -> Any:
    """Return `first` in the lanes where `tested`'s first column is over `least`, else `second`."""

    def make(builder: Any, tests: Any, least: Any, firsts: Any, seconds: Any) -> list[Any]:
        return _selected(builder, tests[0], splat(builder, least, _lanes(tested)), firsts, seconds)

    return _making(tested(tested, types.float64, tested, tested), make)


@operation
def excess(_: Any, first: Any, second: Any, share: Any) -> Any:
    """Return the most that `abs(first - second) - share * (1 + abs(first))` is in any lane."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        factor = splat(builder, args[2], _lanes(first))
        most = None
        for one, other in zip(*(_split(builder, first, arg) for arg in args[:2]), strict=True):
            gap = call_llvm(builder, "fabs", [builder.fsub(one, other)])
            gap = builder.fsub(gap, builder.fmul(factor, _scale(builder, one)))
            most = gap if most is None else call_llvm(builder, "maxnum", [most, gap])
        return call_llvm(builder, "vector.reduce.fmax", [most], ir.DoubleType())

    return types.float64(first, first, types.float64), emit


@operation
def nothing(_: Any, like: Any) -> Any:
    """Return 0 in every column and lane."""
    return _making(like(like), lambda _, columns: [column.type(0.0) for column in columns])
