import numpy as np

from screening.search.binning import bin_peaks


def test_peaks_of_one_nominal_mass_add_up():
    mz = np.array([0.2, 43.018, 43.055, 1500, 44])
    dense = bin_peaks(np.array([0, 4, 4, 5]), mz, np.array([9.0, 1, 2, 9, 5]))
    assert {(row, m): dense[row, m] for row, m in np.argwhere(dense)} == {(0, 43): 3, (2, 44): 5}
