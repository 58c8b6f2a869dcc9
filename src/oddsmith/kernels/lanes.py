"""A Numba type for SIMD vectors of floats, and its operations. Each float is called a lane.

Numba's own vectoriser keeps running maxima and sums in memory, whereas an explicit vector stays in
registers. LLVM splits it to suit the processor, so nothing here is tied to one. An index counts
entries from the start of a contiguous array, and is not checked.
"""

import operator
from collections.abc import Callable
from typing import Any, TypeAlias

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from oddsmith.kernels import LANES as LANES
from oddsmith.kernels import NARROW as NARROW
from oddsmith.kernels.compiling import emit_prefetch

Lanes: TypeAlias = Any  # exists only inside kernels

_INT32 = ir.IntType(32)


class _LanesType(types.Type):  # type: ignore[misc]
    def __init__(self, width: int) -> None:
        self.width = width
        super().__init__(name=f"Lanes{width}")

    @property
    def vector(self) -> Any:
        return ir.VectorType(ir.DoubleType(), self.width)


class _LanesModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, numba_type.vector)


register_model(_LanesType)(_LanesModel)


def address(context: Any, builder: Any, signature: Any, args: Any, vector: Any) -> Any:
    """Return a pointer to the vector at index `args[1]` of the array `args[0]`."""
    array = context.make_array(signature.args[0])(context, builder, args[0])
    return builder.bitcast(builder.gep(array.data, [args[1]]), vector.as_pointer())


def _shuffle(builder: Any, vector: Any, order: list[int]) -> Any:
    places = ir.Constant(ir.VectorType(_INT32, len(order)), order)
    return builder.shuffle_vector(vector, vector, places)


def splat(builder: Any, number: Any, kind: _LanesType) -> Any:
    """Emit one number in every lane."""
    first = builder.insert_element(kind.vector(ir.Undefined), number, _INT32(0))
    return _shuffle(builder, first, [0] * kind.width)


def call_llvm(builder: Any, name: str, args: Any, returns: Any = None) -> Any:
    """Emit a call of one of LLVM's operations on vectors."""
    vector = args[0].type
    kind = ir.FunctionType(returns or vector, [arg.type for arg in args])
    function = cgutils.get_or_insert_function(
        builder.module, kind, f"llvm.{name}.v{vector.count}f64"
    )
    # No value is ever NaN, and saying so makes a maximum one instruction on x86.
    return builder.call(function, args, fastmath=("nnan", "nsz"))


def operation(typer: Callable[..., Any]) -> Callable[..., Any]:
    """Declare a Numba intrinsic: a function that returns its signature and its code generator."""
    return intrinsic(typer)  # type: ignore[no-any-return]


def _makers(kind: _LanesType) -> tuple[Callable[..., Any], Callable[..., Any]]:
    """Return `load` and `spread` for one width. The other operations accept any width."""

    @operation
    def load(_: Any, array: Any, index: Any) -> Any:
        """Return the lanes that start at `index`."""

        def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            return builder.load(address(context, builder, signature, args, kind.vector), align=8)

        return kind(array, types.intp), emit

    @operation
    def spread(_: Any, number: Any) -> Any:
        """Return one number in every lane."""

        def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            return splat(builder, args[0], kind)

        return kind(types.float64), emit

    return load, spread


load, spread = _makers(_LanesType(LANES))
_, spread_narrow = _makers(_LanesType(NARROW))
_, spread_pair = _makers(_LanesType(2))


@operation
def store(_: Any, array: Any, index: Any, lanes: Any) -> Any:
    """Write lanes from `index` on. An array of unsigned integers takes their whole parts."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        vector = ir.VectorType(context.get_data_type(array.dtype), lanes.width)
        value = args[2] if vector == lanes.vector else builder.fptoui(args[2], vector)
        pointer = address(context, builder, signature, args, vector)
        builder.store(value, pointer, align=array.dtype.bitwidth // 8)

    return types.void(array, types.intp, lanes), emit


@operation
def prefetch(_: Any, array: Any, index: Any) -> Any:
    """Start to bring the lanes at `index` into the processor's cache. Any index is safe."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        first = address(context, builder, signature, args, ir.DoubleType())
        for lane in (*range(0, LANES, 8), LANES - 1):  # eight floats to a cache line
            emit_prefetch(builder, builder.gep(first, [_INT32(lane)]))

    return types.void(array, types.intp), emit


@operation
def mirror(_: Any, lanes: Any) -> Any:
    """Return the lanes in reverse order."""
    order = list(reversed(range(lanes.width)))
    return lanes(lanes), lambda _, builder, __, args: _shuffle(builder, args[0], order)


@operation
def maximum(_: Any, first: Any, second: Any) -> Any:
    """Return the lane-by-lane maximum of two vectors."""
    return first(first, second), lambda _, builder, __, args: call_llvm(builder, "maxnum", args)


@operation
def minimum(_: Any, first: Any, second: Any) -> Any:
    """Return the lane-by-lane minimum of two vectors."""
    return first(first, second), lambda _, builder, __, args: call_llvm(builder, "minnum", args)


@operation
def largest(_: Any, lanes: Any) -> Any:
    """Return the largest of the lanes."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return call_llvm(builder, "vector.reduce.fmax", args, ir.DoubleType())

    return types.float64(lanes), emit


@operation
def multiply_add(_: Any, first: Any, second: Any, third: Any) -> Any:
    """Return `first * second + third`, in one instruction where the processor has it."""
    signature = first(first, second, third)
    return signature, lambda _, builder, __, args: call_llvm(builder, "fmuladd", args)


@operation
def where(_: Any, condition: Any, first: Any, second: Any) -> Any:
    """Return `first` in the lanes where `condition` is not 0, and `second` in the others."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        is_set = builder.fcmp_ordered("!=", args[0], condition.vector(None))
        return builder.select(is_set, *args[1:])

    return first(condition, first, second), emit


def _define(arithmetic: Callable[..., Any], instruction: str) -> None:
    """Make an arithmetic operator work lane by lane."""

    @type_callable(arithmetic)  # type: ignore[untyped-decorator]
    def result(_: Any) -> Any:
        return lambda one, other: one if one == other and isinstance(one, _LanesType) else None

    @lower_builtin(arithmetic, _LanesType, _LanesType)  # type: ignore[untyped-decorator]
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return getattr(builder, instruction)(*args)


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
_define(operator.truediv, "fdiv")
