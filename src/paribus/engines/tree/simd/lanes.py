"""Eight floats as one value in a kernel, since numba vectorises short loops poorly.

They support `+`, and `*` by lanes or by a float. The instructions are in LLVM's portable vector
form, so they run on any processor. Nothing here checks bounds.
"""

import operator
from functools import partial
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from paribus.data.types import Floats
from paribus.engines.tree.compiling import step
from paribus.engines.tree.simd.bits import WORD, aligned, repeated

LANES = 8

_I1, _I32 = ir.IntType(1), ir.IntType(32)
_VECTOR = ir.VectorType(ir.DoubleType(), LANES)

aligned_zeros = partial(aligned, allocate=np.zeros)


class _Lanes(types.Type):  # type: ignore[misc]
    pass


_LANES = _Lanes("Lanes")


@register_model(_Lanes)
class _Model(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _VECTOR)


def _as_lanes(builder: Any, value: Any) -> Any:
    return value if value.type == _VECTOR else repeated(builder, value, LANES)


def _define(operation: Any, instruction: str) -> None:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        operands = (_as_lanes(builder, argument) for argument in arguments)
        return getattr(builder, instruction)(*operands, flags=["contract"])

    type_callable(operation)(lambda context: lambda a, b: _LANES if a == _LANES else None)
    lower_builtin(operation, _Lanes, _Lanes)(build)
    lower_builtin(operation, _Lanes, types.float64)(build)


_define(operator.add, "fadd")
_define(operator.iadd, "fadd")
_define(operator.mul, "fmul")


def _address(context: Any, builder: Any, kind: Any, array: Any, row: Any, start: Any) -> Any:
    """Of `array[row, start]` in a C-ordered matrix."""
    array = context.make_array(kind)(context, builder, array)
    width = builder.extract_value(array.shape, 1)
    return builder.gep(array.data, [builder.add(builder.mul(row, width), start)])


def _lanes_at(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    address = _address(context, builder, signature.args[0], *arguments[:3])
    return builder.bitcast(address, _VECTOR.as_pointer())


@intrinsic  # type: ignore[untyped-decorator]
def load(typing: Any, matrix: Any, row: Any, start: Any) -> Any:
    """`matrix[row, start : start + 8]`."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_lanes_at(context, builder, signature, arguments), align=8)

    return _LANES(matrix, types.int64, types.int64), build


@intrinsic  # type: ignore[untyped-decorator]
def store(typing: Any, matrix: Any, row: Any, start: Any, lanes: Any) -> Any:
    """`matrix[row, start : start + 8] = lanes`."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        builder.store(arguments[3], _lanes_at(context, builder, signature, arguments), align=8)

    return types.void(matrix, types.int64, types.int64, _LANES), build


@step
def add_to(matrix: Floats, row: Any, start: Any, lanes: Any) -> None:
    store(matrix, row, start, load(matrix, row, start) + lanes)


@intrinsic  # type: ignore[untyped-decorator]
def prefetch(typing: Any, matrix: Any, row: Any) -> Any:
    """Start bringing `matrix[row]` into the cache. A row past the end does no harm."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        matrix, row = arguments
        address = _address(context, builder, signature.args[0], matrix, row, row.type(0))
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, _I32, _I32, _I32])
        hint = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        for_reading, second_cache, data = _I32(0), _I32(2), _I32(1)
        builder.call(
            hint, [builder.bitcast(address, kind.args[0]), for_reading, second_cache, data]
        )

    return types.void(matrix, types.int64), build


@intrinsic  # type: ignore[untyped-decorator]
def zeros(typing: Any) -> Any:
    return _LANES(), lambda context, builder, signature, arguments: _VECTOR(None)


@intrinsic  # type: ignore[untyped-decorator]
def where(typing: Any, bits: Any, if_set: Any, if_clear: Any) -> Any:
    """Lane i takes one of two floats or lanes, by bit i."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        mask = builder.bitcast(arguments[0], ir.VectorType(_I1, LANES))
        return builder.select(mask, *(_as_lanes(builder, each) for each in arguments[1:]))

    return _LANES(types.uint8, if_set, if_clear), build


def _transposed(builder: Any, vectors: list[Any]) -> list[Any]:
    """Three rounds of swapping blocks of 1, 2 and 4 lanes across the diagonal."""
    order = ir.VectorType(_I32, LANES)
    for size in (1, 2, 4):
        low = [LANES + i - size if i & size else i for i in range(LANES)]
        high = [i + size for i in low]
        vectors = [
            builder.shuffle_vector(
                vectors[i & ~size], vectors[i | size], order(high if i & size else low)
            )
            for i in range(LANES)
        ]
    return vectors


@intrinsic  # type: ignore[untyped-decorator]
def pick(typing: Any, table: Any, first: Any, index: Any, start: Any) -> Any:
    """The 8 columns of `table[first + index[start : start + 8]]`; `index` is uint32."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        entries, positions = (
            context.make_array(signature.args[i])(context, builder, arguments[i]).data
            for i in (0, 2)
        )
        wide = arguments[1].type
        entries = builder.gep(builder.bitcast(entries, _VECTOR.as_pointer()), [arguments[1]])
        rows = []
        for lane in range(LANES):
            position = builder.load(builder.gep(positions, [builder.add(arguments[3], wide(lane))]))
            rows.append(builder.load(builder.gep(entries, [builder.zext(position, wide)]), align=8))
        return context.make_tuple(builder, signature.return_type, _transposed(builder, rows))

    return types.UniTuple(_LANES, LANES)(table, types.int64, index, types.int64), build


@intrinsic  # type: ignore[untyped-decorator]
def spread(typing: Any, index: Any, words: Any, word: Any, count: Any) -> Any:
    """Bit b of the uint32 `index[64 * word + i]` becomes bit i of `words[b, word]`, b < `count`."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        target = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        vector = ir.VectorType(_I32, WORD)
        total = cgutils.alloca_once_value(builder, vector(None))
        with cgutils.for_range(builder, arguments[3]) as loop:
            source = signature.args[1], arguments[1], loop.index, arguments[2]
            bits = builder.load(_address(context, builder, *source))
            bit = repeated(builder, builder.shl(_I32(1), builder.trunc(loop.index, _I32)), WORD)
            mask, before = builder.bitcast(bits, ir.VectorType(_I1, WORD)), builder.load(total)
            builder.store(builder.select(mask, builder.or_(before, bit), before), total)
        address = builder.gep(builder.bitcast(target, vector.as_pointer()), [arguments[2]])
        builder.store(builder.load(total), address, align=4)

    return types.void(index, words, types.int64, types.int64), build
