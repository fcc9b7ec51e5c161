"""Measured m/z values to nominal masses."""

import numpy as np

_BOUNDARY = 0.649  # as in AMDIS: right for a mass defect from -0.351 to +0.649
_SAFE_BELOW = 330  # no lighter ion has a defect outside those limits
_STEEPEST_DEFECT = 0.00115  # per dalton: alkanes reach +0.00112, and bromine -0.00103


def nominal_masses(start: np.ndarray, mz: np.ndarray, intensity: np.ndarray) -> np.ndarray:
    """The sum of mass numbers of each peak. Spectrum i has the peaks start[i]:start[i + 1], by rising m/z."""
    nominal = np.ceil(mz - _BOUNDARY)
    doubtful = np.flatnonzero((mz > _SAFE_BELOW) & (mz != nominal))
    for spectrum in set((np.searchsorted(start, doubtful, side="right") - 1).tolist()):
        peaks = slice(start[spectrum], start[spectrum + 1])
        _follow_mass_defect(mz[peaks], intensity[peaks], nominal[peaks])
    return nominal.astype(np.int64)


def _follow_mass_defect(mz: np.ndarray, intensity: np.ndarray, nominal: np.ndarray) -> None:
    """Give heavy ions the defect that the lighter ions point to.

    A fixed boundary puts C42H85+ (589.66) one too high and C12Br8O+ (799.33) one too low, and no boundary
    suits both. Within one spectrum the defect grows about in step with the mass.
    """
    weights = np.sqrt(intensity) * mz**2
    first = int(np.searchsorted(mz, _SAFE_BELOW, side="right"))
    defects, masses = weights[:first] @ (mz - nominal)[:first], weights[:first] @ mz[:first]
    for i in range(first, len(mz)):
        if masses > 0 and mz[i] != nominal[i]:
            expected = round(mz[i] * (1 - defects / masses))
            if abs(mz[i] - expected) <= _STEEPEST_DEFECT * mz[i]:
                nominal[i] = expected
        defects += weights[i] * (mz[i] - nominal[i])
        masses += weights[i] * mz[i]
