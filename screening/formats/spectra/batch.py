"""Many spectra in a few flat arrays."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np
import pyarrow as pa
from numpy.typing import ArrayLike

from screening.formats.arrays import number_array, offsets


@dataclass(frozen=True, eq=False)
class Spectra:
    """Spectrum i has row i of `fields` and the peaks `start[i]:start[i + 1]`, in order of m/z."""

    fields: pa.Table
    start: np.ndarray
    mz: np.ndarray
    intensity: np.ndarray

    def __len__(self) -> int:
        return len(self.start) - 1

    @classmethod
    def from_dense(cls, fields: pa.Table, matrix: np.ndarray) -> Self:
        """From one row a spectrum, whose column is the nominal m/z. Zeros are not peaks."""
        cells = np.flatnonzero(matrix != 0)
        width = matrix.shape[1]
        start = np.searchsorted(cells, np.arange(len(matrix) + 1) * width)
        mz = cells - np.repeat(np.arange(len(matrix)) * width, np.diff(start))
        return cls(fields, start, mz.astype(np.int16), matrix.ravel().take(cells))

    @classmethod
    def concat(cls, batches: Iterable[Self]) -> Self:
        """One batch from one or more. A field that a batch lacks is null there."""
        parts = list(batches)
        return cls(
            pa.concat_tables([part.fields for part in parts], promote_options="default"),
            offsets(np.concatenate([np.diff(part.start) for part in parts])),
            np.concatenate([part.mz for part in parts]),
            np.concatenate([part.intensity for part in parts]),
        )

    def peaks(self, index: int) -> tuple[np.ndarray, np.ndarray]:
        """The m/z values and intensities of one spectrum."""
        span = slice(self.start[index], self.start[index + 1])
        return self.mz[span], self.intensity[span]

    def owners(self) -> np.ndarray:
        """For each peak, the index of its spectrum."""
        return np.repeat(np.arange(len(self)), np.diff(self.start))

    def take(self, which: ArrayLike) -> Self:
        """The spectra at these indices, or where this mask is true."""
        rows = np.arange(len(self))[np.asarray(which) if np.size(which) else slice(0)]
        counts = np.diff(self.start)[rows]
        start = offsets(counts)
        peaks = np.arange(start[-1]) + np.repeat(self.start[rows] - start[:-1], counts)
        return type(self)(self.fields.take(number_array(rows)), start, self.mz[peaks], self.intensity[peaks])
