"""Compiled loops over the rows of float32 matrices. They check no index, and take empty weights for ones."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import njit, types
from numba.extending import intrinsic
from numpy.typing import NDArray

Matrix = NDArray[np.float32]

# Nothing is allocated here, so nothing needs a reference count.
_OPTIONS: dict[str, Any] = {"cache": True, "nogil": True, "error_model": "numpy", "_nrt": False}
_LANES = 8
_VECTOR = ir.VectorType(ir.FloatType(), _LANES)


def _lanes_adder(_: Any, out: Any, target: Any, rows: Any, source: Any, weight: Any) -> Any:
    """`out.flat[target : target + _LANES] += weight * rows.flat[source : source + _LANES]`, as one instruction."""

    def generate(context: Any, builder: ir.IRBuilder, signature: Any, arguments: Any) -> None:
        def lanes(position: int) -> ir.Value:
            data = context.make_array(signature.args[position])(context, builder, arguments[position]).data
            return builder.bitcast(builder.gep(data, [arguments[position + 1]]), _VECTOR.as_pointer())

        first = builder.insert_element(_VECTOR(None), arguments[4], ir.IntType(32)(0))
        weights = builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), _LANES)(None))
        added = builder.fmul(builder.load(lanes(2), align=4), weights)
        builder.store(builder.fadd(builder.load(lanes(0), align=4), added), lanes(0), align=4)

    return types.void(out, types.intp, rows, types.intp, types.float32), generate


_add_lanes: Any = intrinsic(_lanes_adder)


@njit(forceinline=True, **_OPTIONS)
def _add_row(out: Matrix, target: int, rows: Matrix, source: int, weight: np.float32) -> None:
    """numba's own vector loop takes longer to start than a row of a few dozen takes to add."""
    width = rows.shape[1]
    for group in range(width // _LANES):
        _add_lanes(out, target * width + group * _LANES, rows, source * width + group * _LANES, weight)
    for column in range(width - width % _LANES, width):
        out[target, column] += weight * rows[source, column]


@njit(**_OPTIONS)
def gather(out: Matrix, rows: Matrix, index: NDArray[np.int32], weights: Matrix) -> None:
    """Add to each row of `out` the rows that its row of `index` names."""
    for target in range(len(index)):
        for column in range(index.shape[1]):
            _add_row(
                out, target, rows, index[target, column], weights[target, column] if len(weights) else np.float32(1)
            )


@njit(**_OPTIONS)
def scatter(out: Matrix, rows: Matrix, index: NDArray[np.int32], weights: Matrix) -> None:
    """Add each row to the row of `out` that `index` names."""
    if rows.shape[1] == 1 and not len(weights):
        for source in range(len(index)):
            out[np.uint32(index[source]), 0] += rows[source, 0]
        return
    for source in range(len(index)):
        _add_row(out, index[source], rows, source, weights[source, 0] if len(weights) else np.float32(1))


@njit(fastmath=True, **_OPTIONS)
def normalise(out: Matrix, rows: Matrix, gain: Matrix, bias: Matrix, epsilon: float) -> None:
    width = rows.shape[1]
    for row in range(len(rows)):
        total = squares = np.float32(0)
        for column in range(width):
            total += rows[row, column]
            squares += rows[row, column] * rows[row, column]
        mean = total / np.float32(width)
        scale = np.float32(1) / np.sqrt(
            max(squares / np.float32(width) - mean * mean, np.float32(0)) + np.float32(epsilon)
        )
        for column in range(width):
            out[row, column] = (rows[row, column] - mean) * scale * gain[column] + bias[column]


@njit(**_OPTIONS)
def rectify(values: NDArray[np.float32]) -> None:
    """`max` would compile to a masked store, which like `np.maximum` takes five times as long."""
    for at in range(len(values)):
        values[at] = (values[at] + abs(values[at])) * np.float32(0.5)
