"""Choices between floats that compile to no branch, for loops where none could be predicted."""

from typing import Any

from llvmlite import ir
from numba import types

from oddsmith.kernels.lanes import operation


@operation
def pick(_: Any, condition: Any, if_true: Any, if_false: Any) -> Any:
    """Return the first float if the condition holds, or else the second."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        chosen = builder.select(*args)
        chosen.set_metadata("unpredictable", builder.module.add_metadata([]))
        return chosen

    return types.float64(types.boolean, types.float64, types.float64), generate


@operation
def larger(_: Any, first: Any, second: Any) -> Any:
    """Return the larger of two floats."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        kind = ir.FunctionType(args[0].type, [args[0].type] * 2)
        return builder.call(
            builder.module.declare_intrinsic("llvm.maxnum", [args[0].type], kind), args
        )

    return types.float64(types.float64, types.float64), generate
