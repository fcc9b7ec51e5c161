"""Lists of peaks to dense spectra at unit mass."""

import numpy as np

from screening.chem.formulas import MZ_COLUMNS
from screening.chem.nominal import nominal_masses


def bin_peaks(start: np.ndarray, mz: np.ndarray, intensity: np.ndarray) -> np.ndarray:
    """Dense spectra, [spectra, MZ_COLUMNS], without the peaks outside m/z 1 to MZ_COLUMNS - 1."""
    count = len(start) - 1
    nominal = nominal_masses(start, mz, intensity)
    cells = np.repeat(np.arange(count) * MZ_COLUMNS, np.diff(start)) + nominal
    inside = (nominal >= 1) & (nominal < MZ_COLUMNS)
    dense = np.bincount(cells[inside], intensity[inside], minlength=count * MZ_COLUMNS)
    return dense.astype(float, copy=False).reshape(count, MZ_COLUMNS)
