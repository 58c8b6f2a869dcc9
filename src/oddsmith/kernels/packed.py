"""Passing a kernel's named tuples by address.

Numba passes a tuple by value, as a separate argument for each number in it, and an array is seven
numbers or more. A solver's tables come to hundreds, at every call of every helper, and compiling
that takes longer than compiling the work. So on each call from Python, a named tuple is packed: it
is copied into a block of 8-byte words on the stack, and a field is loaded from there when it is
used. A row, which is a plain tuple of named tuples of one type, is packed too.

A kernel may read a packed tuple's fields, unpack it, and index a row, but not loop over one.
Packing checks only the lengths of tuples and the item sizes of arrays. The caller must see that
each array has the dtype, dimensions and layout that the kernel was compiled for.
"""

import operator
from collections.abc import Iterator
from typing import Any

import numba
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core import ir as numba_ir
from numba.core.compiler_machinery import FunctionPass, register_pass
from numba.core.typing.templates import AbstractTemplate, AttributeTemplate, infer_global
from numba.extending import (
    NativeValue,
    infer_getattr,
    intrinsic,
    lower_builtin,
    lower_getattr_generic,
    models,
    register_model,
    unbox,
)
from numba.np.numpy_support import as_dtype

_WORD = ir.IntType(64)
_NITEMS, _ITEMSIZE, _DATA, _SHAPE = range(2, 6)  # the words of an array, as Numba lays them out


class Packed(types.Type):  # type: ignore[misc]
    """The Numba type of a pointer to a packed tuple. `contents` is the type of the tuple."""

    def __init__(self, contents: Any) -> None:
        self.contents = contents
        super().__init__(name=f"Packed({contents})")

    @property
    def key(self) -> Any:
        return self.contents

    @property
    def mangling_args(self) -> tuple[str, list[Any]]:
        return "Packed", []

    def __hash__(self) -> int:
        return hash(self.name)  # far quicker than going through the contents


class _PackedModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: Packed) -> None:
        super().__init__(manager, kind, _WORD.as_pointer())


register_model(Packed)(_PackedModel)


def signature_of(example: tuple[Any, ...]) -> tuple[Any, ...]:
    """Return the types that a kernel is compiled for, given arguments like those it will get."""
    return tuple(_as_passed(numba.typeof(argument)) for argument in example)


def _as_passed(kind: Any) -> Any:
    """Return `Packed` for a named tuple or a row of them, and any other type as it is."""
    item = kind.dtype if type(kind) is types.UniTuple else kind
    return Packed(kind) if isinstance(item, types.BaseNamedTuple) else kind


def words_in(kind: Any) -> int:
    """Return how many words a value of some type is packed into."""
    if isinstance(kind, types.BaseTuple):
        return sum(map(words_in, kind))
    if isinstance(kind, types.Array):
        return int(_SHAPE + 2 * kind.ndim)
    return 2 if kind == types.complex128 else 1


def _items(builder: Any, kind: Any, address: Any) -> Iterator[tuple[Any, Any]]:
    """Yield the type and the address of each item of a tuple."""
    offset = 0
    for item in kind:
        yield item, builder.gep(address, [_WORD(offset)], inbounds=True)
        offset += words_in(item)


def _load(context: Any, builder: Any, kind: Any, address: Any) -> Any:
    """Emit the loading of the value at an address. A nested named tuple stays a pointer."""

    def word(offset: int, of_type: Any = _WORD) -> Any:
        at = builder.gep(address, [_WORD(offset)], inbounds=True)
        loaded = builder.load(builder.bitcast(at, of_type.as_pointer()))
        # Nothing writes to the words while a kernel runs, so a load may be moved out of a loop.
        loaded.set_metadata("invariant.load", builder.module.add_metadata([]))
        return loaded

    if isinstance(_as_passed(kind), Packed):
        return address
    if isinstance(kind, types.BaseTuple):
        items = [_load(context, builder, *item) for item in _items(builder, kind, address)]
        return context.make_tuple(builder, kind, items)
    model = context.data_model_manager[kind]
    if not isinstance(kind, types.Array):
        return model.from_data(builder, word(0, model.get_data_type()))
    array = model.get_value_type()(None)
    for member in _NITEMS, _ITEMSIZE, _DATA:
        array = builder.insert_value(array, word(member, array.type.elements[member]), member)
    for place in range(2 * kind.ndim):
        member, axis = divmod(place, kind.ndim)  # the shape, and then the strides
        array = builder.insert_value(array, word(_SHAPE + place), [_SHAPE + member, axis])
    return array


@infer_getattr
class _FieldType(AttributeTemplate):  # type: ignore[misc]
    key = Packed

    def generic_resolve(self, packed: Packed, name: str) -> Any:
        fields = getattr(packed.contents, "fields", ())
        return _as_passed(packed.contents[fields.index(name)]) if name in fields else None


@lower_getattr_generic(Packed)  # type: ignore[untyped-decorator]
def _field(context: Any, builder: Any, packed: Packed, address: Any, name: str) -> Any:
    *earlier, kind = packed.contents.types[: packed.contents.fields.index(name) + 1]
    at = builder.gep(address, [_WORD(sum(map(words_in, earlier)))], inbounds=True)
    return _load(context, builder, kind, at)


@infer_global(operator.getitem)
class _ItemType(AbstractTemplate):  # type: ignore[misc]
    def generic(self, args: Any, kws: Any) -> Any:
        packed, index = args
        if isinstance(packed, Packed) and isinstance(index, types.Integer):
            return _as_passed(packed.contents.dtype)(packed, types.intp)
        return None


@lower_builtin(operator.getitem, Packed, types.intp)  # type: ignore[untyped-decorator]
def _item(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    """Emit an item of a row. The index is not checked, and may not count from the end."""
    kind = signature.args[0].contents.dtype
    offset = builder.mul(args[1], _WORD(words_in(kind)))
    return _load(context, builder, kind, builder.gep(args[0], [offset], inbounds=True))


@intrinsic  # type: ignore[untyped-decorator]
def _unpacked(_: Any, value: Any) -> Any:
    """Return a packed tuple as a plain tuple of its items, and any other value as it is."""
    if not isinstance(value, Packed):
        return value(value), lambda context, builder, signature, args: args[0]
    kind = types.Tuple([_as_passed(item) for item in value.contents])

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        items = _items(builder, value.contents, args[0])
        return context.make_tuple(builder, kind, [_load(context, builder, *each) for each in items])

    return kind(value), emit


@register_pass(mutates_CFG=False, analysis_only=False)
class AllowUnpacking(FunctionPass):  # type: ignore[misc]
    """Rewrites `a, b = c` as `a, b = _unpacked(c)`, since Numba unpacks only its own tuples."""

    _name = "allow_unpacking"

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        for block in state.func_ir.blocks.values():
            for unpacking in list(block.find_insts(numba_ir.Assign)):
                if getattr(unpacking.value, "op", None) == "exhaust_iter":
                    self._rewrite(block, unpacking)
        return True

    def _rewrite(self, block: Any, unpacking: Any) -> None:
        line = unpacking.loc
        function, plain = block.scope.make_temp(line), block.scope.make_temp(line)
        call = numba_ir.Expr.call(function, [unpacking.value.value], (), line)
        place = [id(each) for each in block.body].index(id(unpacking))
        block.body[place:place] = [
            numba_ir.Assign(numba_ir.Global("_unpacked", _unpacked, line), function, line),
            numba_ir.Assign(call, plain, line),
        ]
        unpacking.value.value = plain


@unbox(Packed)  # type: ignore[untyped-decorator]
def _pack(packed: Packed, given: Any, boxing: Any) -> Any:
    """Emit the copying of a Python tuple to the stack."""
    builder = boxing.builder
    words = cgutils.alloca_once(builder, _WORD, words_in(packed.contents))
    mismatch = builder.append_basic_block("mismatch")
    with builder.goto_block(mismatch):
        boxing.pyapi.err_set_string("PyExc_TypeError", "A kernel was compiled for other types.")
        builder.ret(boxing.pyapi.get_null_object())
    _store(boxing, packed.contents, given, words, mismatch)
    return NativeValue(words)


def _store(boxing: Any, kind: Any, given: Any, address: Any, mismatch: Any) -> None:
    """Emit the copying of one Python value, and a jump to `mismatch` if it does not fit `kind`."""
    builder, python = boxing.builder, boxing.pyapi

    def expect(number: Any, wanted: int) -> None:
        matched = builder.append_basic_block()
        builder.cbranch(builder.icmp_signed("==", number, number.type(wanted)), matched, mismatch)
        builder.position_at_end(matched)

    if isinstance(kind, types.BaseTuple):
        expect(python.tuple_size(given), len(kind))
        for index, (item, at) in enumerate(_items(builder, kind, address)):
            _store(boxing, item, python.tuple_getitem(given, index), at, mismatch)
    elif isinstance(kind, types.Array):
        expect(python.numba_array_adaptor(given, builder.bitcast(address, python.voidptr)), 0)
        itemsize = builder.load(builder.gep(address, [_WORD(_ITEMSIZE)]))
        expect(itemsize, as_dtype(kind.dtype).itemsize)
    else:
        native = boxing.unbox(kind, given)
        expect(native.is_error, 0)
        value = boxing.context.data_model_manager[kind].as_data(builder, native.value)
        builder.store(value, builder.bitcast(address, value.type.as_pointer()))
