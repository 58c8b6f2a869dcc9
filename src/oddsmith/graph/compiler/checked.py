"""The primitive operations of compiled rules. Each gives Python's result or raises `Failed`.

They are emitted as LLVM instructions, since Numba takes a tenth of a second to compile each
function. Generated source calls them by name. `memory` is the rules' array of 64-bit words, and
`layout` says how lists and objects are held in it.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from oddsmith.graph.compiler.kinds import UNSET
from oddsmith.graph.compiler.layout import NAME_TAG, OBJECT_TAG, READ_ONLY
from oddsmith.graph.compiler.unit import ASK, END, FUEL, TOP
from oddsmith.kernels.compiling import emit_prefetch

OPERATIONS: dict[str, Any] = {}

_WORD = ir.IntType(64)


class Failed(Exception):
    """Python would have raised here, or used a number too large for 64 bits."""


class _Emitter:
    """An LLVM builder, with the few steps that the operations share."""

    def __init__(self, context: Any, builder: Any) -> None:
        self._context = context
        self.ir = builder

    def fail_if(self, first: Any, comparison: str, second: Any, signed: bool = True) -> None:
        compare = self.ir.icmp_signed if signed else self.ir.icmp_unsigned
        second = first.type(second) if isinstance(second, int) else second
        with self.ir.if_then(compare(comparison, first, second), likely=False):
            self._context.call_conv.return_user_exc(self.ir, Failed, ())

    def exactly(self, operation: str, first: Any, second: Any) -> Any:
        result = getattr(self.ir, f"s{operation}_with_overflow")(first, second)
        self.fail_if(self.ir.extract_value(result, 1), "!=", 0)
        return self.ir.extract_value(result, 0)

    def at(self, memory: Any, address: Any, offset: int = 0) -> Any:
        address = _WORD(address) if isinstance(address, int) else address
        return self.ir.gep(memory, [self.ir.add(address, _WORD(offset))])

    def floor_division(self, first: Any, second: Any) -> tuple[Any, Any]:
        build = self.ir
        self.fail_if(second, "==", 0)
        self.fail_if(first, "==", UNSET)
        quotient = build.sdiv(first, second)
        rest = build.srem(first, second)
        signs_differ = build.icmp_signed("<", build.xor(rest, second), _WORD(0))
        rounded_up = build.and_(signs_differ, build.icmp_signed("!=", rest, _WORD(0)))
        quotient = build.sub(quotient, build.zext(rounded_up, _WORD))
        return quotient, build.select(rounded_up, build.add(rest, second), rest)

    def allocate(self, memory: Any, size: Any) -> Any:
        start = self.ir.load(self.at(memory, TOP))
        top = self.ir.add(start, size)
        self.fail_if(top, ">", self.ir.load(self.at(memory, END)))
        self.ir.store(top, self.at(memory, TOP))
        return start


def _operation(emit: Callable[..., Any]) -> Any:
    """Make an operation from a function that emits it. Memory arrives as a pointer."""

    def signed(*given: Any) -> Any:
        wanted = [kind if isinstance(kind, types.Array) else types.int64 for kind in given]

        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            plain = [
                context.make_array(kind)(context, builder, value).data
                if kind != types.int64
                else value
                for kind, value in zip(wanted, arguments, strict=True)
            ]
            result = emit(_Emitter(context, builder), *plain)
            return _WORD(0) if result is None else builder.zext(result, _WORD)

        return types.int64(*wanted), generate

    typers: list[Callable[..., Any]] = [
        lambda _: signed(),
        lambda _, a: signed(a),
        lambda _, a, b: signed(a, b),
        lambda _, a, b, c: signed(a, b, c),
    ]
    OPERATIONS[emit.__name__] = intrinsic(typers[emit.__code__.co_argcount - 1])
    return OPERATIONS[emit.__name__]


@_operation
def fail(emit: _Emitter) -> None:
    emit.fail_if(_WORD(0), "==", 0)


@_operation
def as_number(emit: _Emitter, number: Any) -> Any:
    return number


@_operation
def assigned(emit: _Emitter, local: Any) -> Any:
    """Return a local variable's value, or fail if it has not been assigned."""
    emit.fail_if(local, "==", UNSET)
    return local


@_operation
def is_whole(emit: _Emitter, word: Any) -> Any:
    """Whether a value of the type `any` is a whole number."""
    return emit.ir.icmp_signed("!=", emit.ir.ashr(word, _WORD(33)), _WORD(NAME_TAG >> 1))


@_operation
def is_plain(emit: _Emitter, word: Any) -> Any:
    """Whether a value is a whole number, string, None or plain enumeration member.

    Two of those are equal only if their words are.
    """
    return emit.ir.icmp_signed("!=", emit.ir.ashr(word, _WORD(32)), _WORD(OBJECT_TAG))


@_operation
def count_bits(emit: _Emitter, word: Any) -> Any:
    return emit.ir.ctpop(word)


@_operation
def ask(emit: _Emitter, memory: Any, first: Any, second: Any) -> None:
    """Call the Python function whose address is at `ASK`, and fail unless it has an answer."""
    kind = ir.FunctionType(_WORD, [_WORD, _WORD]).as_pointer()
    function = emit.ir.inttoptr(emit.ir.load(emit.at(memory, ASK)), kind)
    emit.fail_if(emit.ir.call(function, [first, second]), "!=", 1)


@_operation
def add(emit: _Emitter, first: Any, second: Any) -> Any:
    return emit.exactly("add", first, second)


@_operation
def subtract(emit: _Emitter, first: Any, second: Any) -> Any:
    return emit.exactly("sub", first, second)


@_operation
def multiply(emit: _Emitter, first: Any, second: Any) -> Any:
    return emit.exactly("mul", first, second)


@_operation
def divide(emit: _Emitter, first: Any, second: Any) -> Any:
    return emit.floor_division(first, second)[0]


@_operation
def remainder(emit: _Emitter, first: Any, second: Any) -> Any:
    return emit.floor_division(first, second)[1]


@_operation
def shift_left(emit: _Emitter, number: Any, places: Any) -> Any:
    emit.fail_if(places, ">", 62, signed=False)
    return emit.exactly("mul", number, emit.ir.shl(_WORD(1), places))


@_operation
def shift_right(emit: _Emitter, number: Any, places: Any) -> Any:
    emit.fail_if(places, ">", 63, signed=False)
    return emit.ir.ashr(number, places)


@_operation
def is_past(emit: _Emitter, number: Any, stop: Any, step: Any) -> Any:
    """Whether a range has ended."""
    emit.fail_if(step, "==", 0)
    ends = (emit.ir.icmp_signed(comparison, number, stop) for comparison in (">=", "<="))
    return emit.ir.select(emit.ir.icmp_signed(">", step, _WORD(0)), *ends)


@_operation
def use_fuel(emit: _Emitter, memory: Any) -> Any:
    """Count a pass of a loop, and fail after too many, since Ctrl-C cannot stop a kernel."""
    fuel = emit.ir.sub(emit.ir.load(emit.at(memory, FUEL)), _WORD(1))
    emit.fail_if(fuel, "<", 0)
    emit.ir.store(fuel, emit.at(memory, FUEL))
    return _WORD(1)


@_operation
def peek(emit: _Emitter, memory: Any, address: Any) -> Any:
    return emit.ir.load(emit.at(memory, address))


@_operation
def poke(emit: _Emitter, memory: Any, address: Any, value: Any) -> None:
    emit.ir.store(value, emit.at(memory, address))


@_operation
def prefetch(emit: _Emitter, memory: Any, address: Any) -> None:
    emit_prefetch(emit.ir, emit.at(memory, address))


@_operation
def locate(emit: _Emitter, memory: Any, sequence: Any, place: Any) -> Any:
    """The address of an entry, counted from the end if `place` is negative."""
    build = emit.ir
    length, entries = (build.load(emit.at(memory, sequence, offset)) for offset in (0, 1))
    place = build.select(build.icmp_signed("<", place, _WORD(0)), build.add(place, length), place)
    emit.fail_if(place, ">=", length, signed=False)
    return build.add(entries, place)


@_operation
def writable(emit: _Emitter, memory: Any, sequence: Any) -> Any:
    """Return the same list, or fail if it is read-only."""
    emit.fail_if(emit.ir.load(emit.at(memory, sequence, 2)), "==", READ_ONLY)
    return sequence


@_operation
def allocate(emit: _Emitter, memory: Any, size: Any) -> Any:
    return emit.allocate(memory, size)


@_operation
def push(emit: _Emitter, memory: Any, word: Any) -> None:
    emit.ir.store(word, emit.at(memory, emit.allocate(memory, _WORD(1))))


@_operation
def new_list(emit: _Emitter, memory: Any, room: Any) -> Any:
    made = emit.allocate(memory, emit.ir.add(room, _WORD(3)))
    for offset, word in enumerate((_WORD(0), emit.ir.add(made, _WORD(3)), room)):
        emit.ir.store(word, emit.at(memory, made, offset))
    return made


@_operation
def append(emit: _Emitter, memory: Any, sequence: Any, entry: Any) -> None:
    build = emit.ir
    length_at, entries_at, room_at = (emit.at(memory, sequence, offset) for offset in range(3))
    length = build.load(length_at)
    with build.if_then(build.icmp_signed(">=", length, build.load(room_at)), likely=False):
        emit.fail_if(build.load(room_at), "==", READ_ONLY)
        room = build.add(build.shl(length, _WORD(1)), _WORD(4))
        moved = emit.allocate(memory, room)
        cgutils.memcpy(
            build, emit.at(memory, moved), emit.at(memory, build.load(entries_at)), length
        )
        build.store(moved, entries_at)
        build.store(room, room_at)
    build.store(entry, emit.at(memory, build.add(build.load(entries_at), length)))
    build.store(build.add(length, _WORD(1)), length_at)
