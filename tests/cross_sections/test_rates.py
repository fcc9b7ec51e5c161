import numpy as np
from scipy import constants

from screening.cross_sections.rates import maxwellian_rates


def test_a_straight_line_from_threshold_has_its_known_rate():
    energies, temperatures = np.array([12, 12.01, 30, 1000]), np.array([0.5, 3, 20])
    speed = np.sqrt(8 * constants.e * temperatures / (np.pi * constants.m_e))
    exact = 0.1e-20 * speed * (12 + 2 * temperatures) * np.exp(-12 / temperatures)
    np.testing.assert_allclose(maxwellian_rates(energies, 0.1 * (energies - 12), temperatures), exact, rtol=1e-6)
