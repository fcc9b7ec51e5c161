import numpy as np
import pytest

from screening.chem.nominal import nominal_masses

C, H, OXYGEN, BR, CL, IODINE = 12, 1.00782503, 15.99491462, 78.9183376, 34.96885271, 126.904473
SERIES = {
    "hexacontane": [(C * n + H * (2 * n + 1), 14 * n + 1) for n in [*range(3, 20), 45, 59]],
    "decabromodiphenyl ether": [
        (C * c + OXYGEN * o + BR * br, 12 * c + 16 * o + 79 * br)
        for c, o, br in [(0, 0, 1), (5, 0, 1), (6, 0, 2), (6, 1, 5), (12, 1, 6), (12, 1, 8), (12, 1, 10)]
    ],
    "mirex": [(C * c + CL * cl, 12 * c + 35 * cl) for c, cl in [(5, 5), (5, 6), (10, 8), (10, 11), (10, 12)]],
    "tetraiodoethylene": [(C * c + IODINE * i, 12 * c + 127 * i) for c, i in [(0, 1), (2, 2), (2, 3), (2, 4)]],
    "quadrupole with an offset": [(m + 0.2, m) for m in [43, 57, 73, 147, 361, 700]],
    "quadrupole with a negative offset": [(m - 0.1, m) for m in [43, 57, 73, 147, 361, 500]],
    "whole numbers": [(m, m) for m in [43, 500, 1000]],
}


@pytest.mark.parametrize("name", SERIES)
def test_ions_are_binned_at_the_sum_of_their_mass_numbers(name):
    mz, expected = np.array(SERIES[name], dtype=float).T
    assert nominal_masses(np.array([0, len(mz)]), mz, np.ones(len(mz))).tolist() == expected.tolist()
