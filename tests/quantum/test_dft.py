import numpy as np
import pytest

from screening.quantum import dft
from screening.quantum.molecule import HARTREE_EV, Molecule


def test_diatomic_minimum_and_zero_point_energy():
    molecule, zero_point = dft.equilibrium(Molecule(np.array([1, 1]), np.array([[0, 0, 0], [0.5, 0.5, 0.5]])))
    assert np.linalg.norm(np.diff(molecule.positions, axis=0)) == pytest.approx(0.76, abs=0.02)
    assert zero_point * HARTREE_EV == pytest.approx(0.27, abs=0.015)


def test_polyatomic_zero_point_energy():
    water = Molecule(np.array([8, 1, 1]), np.array([[0, 0, 0.12], [0, 0.76, -0.48], [0, -0.76, -0.48]]))
    assert dft.equilibrium(water)[1] * HARTREE_EV == pytest.approx(0.57, abs=0.02)
