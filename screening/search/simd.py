"""The inner loop of a search, in LLVM's portable vector instructions.

numba's own loops widen each code to a float, which takes three times as long.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from screening.search.index import TILE

_LANES = 64  # of two codes each; their sums fill half of AVX2's registers
_WORD, _LONG = ir.IntType(16), ir.IntType(32)
_WORDS, _LONGS = ir.VectorType(_WORD, _LANES), ir.VectorType(_LONG, _LANES)


def _constant(values: list[int], element: ir.IntType) -> ir.Constant:
    return ir.Constant(ir.VectorType(element, len(values)), values)


def _upper_half_of_product(builder: ir.IRBuilder, left: ir.Value, right: ir.Value) -> ir.Value:
    product = builder.mul(builder.zext(left, _LONGS), builder.zext(right, _LONGS))
    return builder.trunc(builder.lshr(product, _constant([16] * _LANES, _LONG)), _WORDS)


def _emit(builder: ir.IRBuilder, codes: Any, lines: Any, peaks: Any, weights: Any, out: Any) -> None:
    def item(array: Any, position: ir.Value) -> ir.Value:
        return builder.load(builder.gep(array.data, [position]))

    size = peaks.nitems.type
    even, odd = cgutils.alloca_once(builder, _WORDS), cgutils.alloca_once(builder, _WORDS)
    for first in range(0, TILE, 2 * _LANES):
        builder.store(_WORDS(None), even)
        builder.store(_WORDS(None), odd)
        with cgutils.for_range(builder, peaks.nitems) as loop:
            line = builder.zext(item(lines, item(peaks, loop.index)), size)
            address = builder.gep(codes.data, [builder.add(builder.mul(line, size(TILE)), size(first))])
            pairs = builder.load(builder.bitcast(address, _WORDS.as_pointer()), align=1)
            weight = builder.insert_element(_WORDS(None), item(weights, loop.index), _LONG(0))
            weight = builder.shuffle_vector(weight, weight, _constant([0] * _LANES, _LONG))
            # The odd row's code keeps its neighbour as a fraction, which can only raise a bound.
            for total, values in (even, builder.shl(pairs, _constant([8] * _LANES, _WORD))), (odd, pairs):
                product = _upper_half_of_product(builder, values, weight)
                builder.store(builder.add(builder.load(total), product), total)
        interleave = _constant([lane // 2 + lane % 2 * _LANES for lane in range(2 * _LANES)], _LONG)
        sums = builder.shuffle_vector(builder.load(even), builder.load(odd), interleave)
        target = builder.bitcast(builder.gep(out.data, [size(first)]), sums.type.as_pointer())
        builder.store(builder.add(builder.load(target, align=2), sums), target, align=2)


@intrinsic
def add_lines(_: Any, codes: Any, lines: Any, peaks: Any, weights: Any, out: Any) -> Any:
    """Add to out[i] at least the sum over j of floor(codes[lines[peaks[j]], i] * weights[j] / 256).

    The weights are uint16 and must sum to less than 65,536. Every array is contiguous.
    """

    def generate(context: Any, builder: ir.IRBuilder, signature: Any, arguments: Any) -> None:
        typed = zip(signature.args, arguments, strict=True)
        _emit(builder, *(context.make_array(kind)(context, builder, value) for kind, value in typed))

    return types.void(codes, lines, peaks, weights, out), generate
