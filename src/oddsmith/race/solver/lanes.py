"""Lanes: a Numba value of several floats that are worked on together, in vector registers.

Numba's own vectoriser keeps the running maximum and sum of a roll in memory. Naming the vector
keeps them in registers. LLVM splits it to suit the processor, so nothing here is tied to one.
Addresses count floats from the start of a contiguous array, and are not checked.
"""

import operator
from collections.abc import Callable
from typing import Any, TypeAlias

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

from oddsmith.store.kernels import emit_prefetch

LANES = 16  # eight Arm registers, or four of AVX2

Lanes: TypeAlias = Any  # exists only inside kernels

_VECTOR = ir.VectorType(ir.DoubleType(), LANES)
_INT32 = ir.IntType(32)


class _LanesType(types.Type):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__(name=f"Lanes{LANES}")


class _LanesModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _VECTOR)


register_model(_LanesType)(_LanesModel)
_lanes = _LanesType()


def _address(context: Any, builder: Any, signature: Any, args: Any, vector: Any = _VECTOR) -> Any:
    """Return a pointer to the vector at index `args[1]` of the array `args[0]`."""
    array = context.make_array(signature.args[0])(context, builder, args[0])
    return builder.bitcast(builder.gep(array.data, [args[1]]), vector.as_pointer())


def _shuffle(builder: Any, vector: Any, order: list[int]) -> Any:
    return builder.shuffle_vector(vector, vector, ir.Constant(ir.VectorType(_INT32, LANES), order))


def _call(builder: Any, name: str, args: Any, returns: Any = _VECTOR) -> Any:
    kind = ir.FunctionType(returns, [arg.type for arg in args])
    function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v{LANES}f64")
    # No value is ever NaN, and saying so makes a maximum one instruction on x86.
    return builder.call(function, args, fastmath=("nnan", "nsz"))


def _intrinsic(typer: Callable[..., Any]) -> Callable[..., Any]:
    return intrinsic(typer)  # type: ignore[no-any-return]


@_intrinsic
def load(_: Any, array: Any, index: Any) -> Any:
    """Return the lanes that start at `index`."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, signature, args), align=8)

    return _lanes(array, types.intp), emit


@_intrinsic
def store(_: Any, array: Any, index: Any, lanes: Any) -> Any:
    """Write lanes from `index` on. An array of unsigned integers takes their whole parts."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        vector = ir.VectorType(context.get_data_type(array.dtype), LANES)
        value = args[2] if vector == _VECTOR else builder.fptoui(args[2], vector)
        pointer = _address(context, builder, signature, args, vector)
        builder.store(value, pointer, align=array.dtype.bitwidth // 8)

    return types.void(array, types.intp, _lanes), emit


@_intrinsic
def prefetch(_: Any, array: Any, index: Any) -> Any:
    """Start to bring the lanes at `index` into the processor's cache. Any index is safe."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        first = _address(context, builder, signature, args, ir.DoubleType())
        for lane in (*range(0, LANES, 8), LANES - 1):  # eight floats to a cache line
            emit_prefetch(builder, builder.gep(first, [_INT32(lane)]))

    return types.void(array, types.intp), emit


@_intrinsic
def spread(_: Any, number: Any) -> Any:
    """Return one number in every lane."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        first = builder.insert_element(_VECTOR(ir.Undefined), args[0], _INT32(0))
        return _shuffle(builder, first, [0] * LANES)

    return _lanes(types.float64), emit


@_intrinsic
def mirror(_: Any, lanes: Any) -> Any:
    """Return the lanes in reverse order."""
    order = list(reversed(range(LANES)))
    return _lanes(_lanes), lambda _, builder, __, args: _shuffle(builder, args[0], order)


@_intrinsic
def maximum(_: Any, first: Any, second: Any) -> Any:
    """Return the larger of each two lanes."""
    return _lanes(_lanes, _lanes), lambda _, builder, __, args: _call(builder, "maxnum", args)


@_intrinsic
def minimum(_: Any, first: Any, second: Any) -> Any:
    """Return the smaller of each two lanes."""
    return _lanes(_lanes, _lanes), lambda _, builder, __, args: _call(builder, "minnum", args)


@_intrinsic
def absolute(_: Any, lanes: Any) -> Any:
    """Return each lane without its sign."""
    return _lanes(_lanes), lambda _, builder, __, args: _call(builder, "fabs", args)


@_intrinsic
def multiply_add(_: Any, first: Any, second: Any, third: Any) -> Any:
    """Return `first * second + third`, in one instruction where the processor has it."""
    signature = _lanes(_lanes, _lanes, _lanes)
    return signature, lambda _, builder, __, args: _call(builder, "fmuladd", args)


@_intrinsic
def fused(_: Any, first: Any, second: Any, third: Any) -> Any:
    """Do the same for single numbers."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        kind = ir.FunctionType(ir.DoubleType(), [ir.DoubleType()] * 3)
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.fmuladd.f64")
        return builder.call(function, args)

    return types.float64(*[types.float64] * 3), emit


@_intrinsic
def where(_: Any, condition: Any, first: Any, second: Any) -> Any:
    """Return `first` in the lanes where `condition` is not 0, and `second` in the others."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.select(builder.fcmp_ordered("!=", args[0], _VECTOR(None)), *args[1:])

    return _lanes(_lanes, _lanes, _lanes), emit


@_intrinsic
def largest(_: Any, lanes: Any) -> Any:
    """Return the largest number in any lane."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _call(builder, "vector.reduce.fmax", args, ir.DoubleType())

    return types.float64(_lanes), emit


def _define(operation: Callable[..., Any], instruction: str) -> None:
    """Make an arithmetic operator work lane by lane."""

    @_intrinsic
    def apply(_: Any, first: Any, second: Any) -> Any:
        signature = _lanes(_lanes, _lanes)
        return signature, lambda _, builder, __, args: getattr(builder, instruction)(*args)

    def choose(first: Any, second: Any) -> Any:
        return apply_to_lanes if first == second == _lanes else None

    def apply_to_lanes(first: Any, second: Any) -> Any:
        return apply(first, second)

    overload(operation)(choose)


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
