import numpy as np
from scipy import constants

from screening.cross_sections.rates import maxwellian_rates


def test_a_straight_line_from_threshold_has_its_known_rate():
    energies, temperatures = np.array([12, 12.01, 30, 1000]), np.array([0.5, 3, 20])
    speed = np.sqrt(8 * constants.e * temperatures / (np.pi * constants.m_e))
    exact = 0.1e-20 * speed * (12 + 2 * temperatures) * np.exp(-12 / temperatures)
    sigma = 0.1 * (energies - 12)
    rates = maxwellian_rates(np.array([0, 4, 8]), np.tile(energies, 2), np.append(sigma, 2 * sigma), temperatures)
    np.testing.assert_allclose(rates, [exact, 2 * exact], rtol=1e-6)


def test_a_bent_curve_has_the_rate_of_a_fine_sum_up_to_its_end():
    energies, sigma, fine = np.array([10.0, 20, 50, 200]), np.array([0, 2, 3, 1.0]), np.linspace(10, 200, 19_001)
    integral = np.trapezoid(np.interp(fine, energies, sigma) * 1e-20 * fine * np.exp(-fine / 50), fine)
    exact = np.sqrt(8 * constants.e / (np.pi * constants.m_e)) * 50**-1.5 * integral
    np.testing.assert_allclose(maxwellian_rates(np.array([0, 4]), energies, sigma, np.array([50.0])), exact, rtol=1e-6)
