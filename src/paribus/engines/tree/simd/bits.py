"""Machine instructions on sets of 64 rows, which numba does not reach by itself.

They are written in LLVM's portable vector form, so they run on any processor.
"""

from math import prod
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from paribus.data.types import Array

WORD = 64
FEW = 16

_CACHE_LINE = 64
_I1, _I32, _I64 = ir.IntType(1), ir.IntType(32), ir.IntType(64)


def aligned(*shape: int, dtype: type = np.float64, allocate: Any = np.empty) -> Array:
    """An array that starts on a cache line: a vector that straddles two loads at half the speed."""
    size = prod(shape) * np.dtype(dtype).itemsize
    memory: Array = allocate(size + _CACHE_LINE, np.uint8)
    start = -memory.ctypes.data % _CACHE_LINE
    return memory[start : start + size].view(dtype).reshape(shape)


def repeated(builder: Any, value: Any, count: int) -> Any:
    """A vector with `value` in each of its `count` places."""
    first = builder.insert_element(ir.VectorType(value.type, count)(None), value, _I32(0))
    return builder.shuffle_vector(first, first, ir.VectorType(_I32, count)(None))


@intrinsic  # type: ignore[untyped-decorator]
def count_ones(typing: Any, word: Any) -> Any:
    """The number of set bits."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return types.int64(types.uint64), build


@intrinsic  # type: ignore[untyped-decorator]
def lowest_one(typing: Any, word: Any) -> Any:
    """The position of the lowest set bit of a word that is not zero."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], _I1(1))

    return types.int64(types.uint64), build


def _comparison(width: int, operator: str, unordered: bool = False) -> Any:
    def typed(typing: Any, values: Any, start: Any, limit: Any) -> Any:
        def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            array = context.make_array(signature.args[0])(context, builder, arguments[0])
            vector = ir.VectorType(ir.DoubleType(), width)
            address = builder.bitcast(builder.gep(array.data, [arguments[1]]), vector.as_pointer())
            limits = repeated(builder, arguments[2], width)
            compare = builder.fcmp_unordered if unordered else builder.fcmp_ordered
            holds = compare(operator, builder.load(address, align=8), limits)
            return builder.zext(builder.bitcast(holds, ir.IntType(width)), _I64)

        if values.layout != "C" or values.dtype != types.float64:
            return None
        return types.uint64(values, types.int64, types.float64), build

    return intrinsic(typed)


at_most = _comparison(WORD, "<=")
"""`at_most(values, start, limit)`: bit i says whether `values[start + i] <= limit`."""
at_most_or_nan = _comparison(WORD, "<=", unordered=True)
few_below = _comparison(FEW, "<")
"""Likewise with `<`, for only `FEW` values."""
