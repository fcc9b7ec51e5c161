"""The inner loop of a search, in LLVM's portable vector instructions.

numba's own loops would widen each code to a float, eight to an instruction; these take 32.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from screening.search.index import TILE

_ROWS = 32  # to a vector
_VECTORS = 4  # summed side by side; their sums fill half of AVX2's registers
_CODES = ir.VectorType(ir.IntType(8), _ROWS)
_PAIRS, _WIDE_PAIRS = (ir.VectorType(ir.IntType(bits), _ROWS // 2) for bits in (16, 32))
_BY_ROW = ir.VectorType(ir.IntType(32), _ROWS)([row // 2 + row % 2 * _ROWS // 2 for row in range(_ROWS)])


def _mean_rounded_up(builder: ir.IRBuilder, vectors: list[ir.Value]) -> ir.Value:
    if len(vectors) == 1:
        return vectors[0]
    left, right = (_mean_rounded_up(builder, vectors[half::2]) for half in (0, 1))
    return builder.sub(builder.or_(left, right), builder.lshr(builder.xor(left, right), _CODES(1)))


def _upper_half_of_product(builder: ir.IRBuilder, left: ir.Value, right: ir.Value) -> ir.Value:
    product = builder.mul(builder.zext(left, _WIDE_PAIRS), builder.zext(right, _WIDE_PAIRS))
    return builder.trunc(builder.lshr(product, _WIDE_PAIRS(16)), _PAIRS)


def _emit(builder: ir.IRBuilder, group: int, codes: Any, lines: Any, peaks: Any, weights: Any, out: Any) -> None:
    size = peaks.nitems.type

    def item(array: Any, position: ir.Value) -> ir.Value:
        return builder.load(builder.gep(array.data, [position]))

    def vector(data: ir.Value, position: int, kind: ir.VectorType) -> ir.Value:
        return builder.bitcast(builder.gep(data, [size(position)]), kind.as_pointer())

    for first in range(0, TILE, _ROWS * _VECTORS):
        rows = range(first, first + _ROWS * _VECTORS, _ROWS)
        totals = {row: [cgutils.alloca_once_value(builder, _PAIRS(0)) for _ in range(2)] for row in rows}
        with cgutils.for_range_slice(builder, size(0), peaks.nitems, size(group)) as (peak, _):
            members = [item(lines, item(peaks, builder.add(peak, size(i)))) for i in range(group)]
            starts = [builder.gep(codes.data, [builder.mul(builder.zext(m, size), size(TILE))]) for m in members]
            weight = builder.insert_element(_PAIRS(0), item(weights, peak), size(0))
            weight = builder.shuffle_vector(weight, weight, _WIDE_PAIRS(0))
            for row, (even, odd) in totals.items():
                loaded = [builder.load(vector(start, row, _CODES), align=1) for start in starts]
                pairs = builder.bitcast(_mean_rounded_up(builder, loaded), _PAIRS)
                # The odd row's code keeps its neighbour as a fraction, which can only raise a bound.
                for total, values in (even, builder.shl(pairs, _PAIRS(8))), (odd, pairs):
                    product = _upper_half_of_product(builder, values, weight)
                    builder.store(builder.add(builder.load(total), product), total)
        for row, (even, odd) in totals.items():
            sums = builder.shuffle_vector(builder.load(even), builder.load(odd), _BY_ROW)
            target = vector(out.data, row, sums.type)
            builder.store(builder.add(builder.load(target, align=2), sums), target, align=2)


def line_adder(group: int) -> Any:
    """The function add(codes, lines, peaks, weights, out), for peaks taken `group` at a time.

    For each group, it adds to out[i] at least floor(weight * mean of codes[lines[peak], i] / 256), with the
    weight of the group's first peak. Those weights are uint16 and must sum to less than 65,536. Every array
    is contiguous, and `peaks` holds whole groups.
    """

    def add(_: Any, codes: Any, lines: Any, peaks: Any, weights: Any, out: Any) -> Any:
        def generate(context: Any, builder: ir.IRBuilder, signature: Any, arguments: Any) -> None:
            typed = zip(signature.args, arguments, strict=True)
            _emit(builder, group, *(context.make_array(kind)(context, builder, value) for kind, value in typed))

        return types.void(codes, lines, peaks, weights, out), generate

    return intrinsic(add)
