import numpy as np
import pytest

from screening.errors import Rejected, ScreeningError
from screening.quantum.engine import require
from screening.quantum.molecule import HARTREE_EV, Molecule
from screening.quantum.orbitals import orbitals
from screening.quantum.scf import build, converge, hartree_fock

WATER = Molecule(np.array([8, 1, 1]), np.array([[0, 0, 0.117], [0, 0.757, -0.469], [0, -0.757, -0.469]]))


def test_water():
    found = orbitals(WATER)
    assert found.occupation.tolist() == [2] * 5
    assert found.core.tolist() == [True, False, False, False, False]
    assert found.shares.sum(axis=1) == pytest.approx(1)
    # The virial theorem.
    assert found.occupation @ found.kinetic / HARTREE_EV == pytest.approx(76.0, abs=0.2)
    # Koopmans' value is 13.6 eV, and the measured one 12.6.
    assert 12.0 < found.binding.min() < 13.0


def test_one_electron_has_nothing_to_correlate_with():
    found = orbitals(Molecule(np.array([1]), np.zeros((1, 3)), 0, 2))
    assert found.occupation.tolist() == [1]
    assert found.binding == pytest.approx([13.6], abs=0.1)


def test_second_order_steps_take_over_from_diis():
    hurried = hartree_fock(build(WATER, "6-31G"))
    hurried.max_cycle = 4
    assert converge(hurried).e_tot == pytest.approx(converge(hartree_fock(build(WATER, "6-31G"))).e_tot, abs=1e-6)


def test_a_field_that_does_not_converge_is_rejected():
    field = hartree_fock(build(WATER, "6-31G"))
    field.max_cycle = 1
    with pytest.raises(Rejected, match=r"^not converged"):
        converge(field)


def test_an_element_without_a_basis_set_is_rejected():
    with pytest.raises(Rejected, match=r"^no basis set: def2-SVP lacks U$"):
        orbitals(Molecule(np.array([92]), np.zeros((1, 3))))


def test_a_missing_engine_names_the_extra():
    with pytest.raises(ScreeningError, match="pip install pyscf tblite"):
        require("an_engine_that_is_not_installed")
