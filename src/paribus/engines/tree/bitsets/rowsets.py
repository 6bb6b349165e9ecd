"""Sets of a block's rows as 2,048 bits, on which an operation takes a few vector instructions.

A set is a C-ordered array of `WORDS` words. The operations are in LLVM's portable vector form,
since a numba loop this short spends most of its time getting started.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core.cgutils import get_or_insert_function
from numba.extending import intrinsic

from paribus.engines.tree.simd.bits import WORD

WORDS = 32
SET_ROWS = WORDS * WORD

_I64 = ir.IntType(64)
_SET = ir.VectorType(_I64, WORDS)


def _operation(arity: int) -> Callable[[Callable[..., Any]], Any]:
    """Make a kernel operation from `emit(builder, *addresses of sets)`, which gives a word."""

    def make(emit: Callable[..., Any]) -> Any:
        def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            sets = (
                context.make_array(kind)(context, builder, array).data
                for kind, array in zip(signature.args, arguments, strict=True)
            )
            return emit(builder, *(builder.bitcast(data, _SET.as_pointer()) for data in sets))

        typed = types.uint64(*[types.uint64[::1]] * arity), build
        by_arity = [lambda _, a: typed, lambda _, a, b: typed, lambda _, a, b, c: typed]
        return intrinsic(by_arity[arity - 1])

    return make


def _stored(builder: Any, rows: Any, address: Any) -> Any:
    """Store a set, and give a word whose bit w says whether the set's word w has any row."""
    builder.store(rows, address, align=8)
    filled = builder.icmp_unsigned("!=", rows, _SET(None))
    return builder.zext(builder.bitcast(filled, ir.IntType(WORDS)), _I64)


# Each operation that writes a set returns its filled words, so zero means that it is empty.


@_operation(2)
def assign(builder: Any, target: Any, rows: Any) -> Any:
    return _stored(builder, builder.load(rows, align=8), target)


@_operation(3)
def assign_both(builder: Any, target: Any, first: Any, second: Any) -> Any:
    """target = first & second"""
    both = builder.and_(builder.load(first, align=8), builder.load(second, align=8))
    return _stored(builder, both, target)


@_operation(3)
def assign_either(builder: Any, target: Any, first: Any, second: Any) -> Any:
    """target = first | second"""
    either = builder.or_(builder.load(first, align=8), builder.load(second, align=8))
    return _stored(builder, either, target)


@_operation(3)
def assign_without(builder: Any, target: Any, rows: Any, removed: Any) -> Any:
    """target = rows & ~removed"""
    kept = builder.xor(builder.load(removed, align=8), _SET([-1] * WORDS))
    return _stored(builder, builder.and_(builder.load(rows, align=8), kept), target)


@_operation(1)
def drop_lowest(builder: Any, target: Any) -> Any:
    """Remove the first row of every word."""
    rows = builder.load(target, align=8)
    return _stored(builder, builder.and_(rows, builder.sub(rows, _SET([1] * WORDS))), target)


@_operation(1)
def count(builder: Any, rows: Any) -> Any:
    def call(name: str, returned: Any, argument: Any) -> Any:
        kind = ir.FunctionType(returned, [_SET])
        function = get_or_insert_function(builder.module, kind, f"llvm.{name}.v{WORDS}i64")
        return builder.call(function, [argument])

    return call("vector.reduce.add", _I64, call("ctpop", _SET, builder.load(rows, align=8)))
