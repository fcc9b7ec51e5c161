import numpy as np
import pytest

from screening.chem.conformers import geometry
from screening.quantum import xtb
from screening.quantum.molecule import Molecule


def test_distorted_water_relaxes_to_the_same_minimum():
    start = Molecule(*geometry("O"))
    shaken = start._replace(positions=start.positions + np.random.default_rng(0).normal(0, 0.08, (3, 3)))
    one, other = xtb.optimise(start), xtb.optimise(shaken)
    assert one.energy == pytest.approx(other.energy, abs=1e-5)
    assert other.energy < xtb.single_point(shaken).energy - 1e-3
    oxygen, *hydrogens = other.molecule.positions
    assert np.linalg.norm(hydrogens - oxygen, axis=1) == pytest.approx(0.96, abs=0.01)


def test_a_flexible_molecule_needs_few_steps():
    start = Molecule(*geometry("CC(=O)CCO"))
    assert xtb.optimise(start, most_steps=12).energy == pytest.approx(xtb.optimise(start).energy, abs=4e-4)


def test_the_charge_is_honoured():
    assert xtb.optimise(Molecule(*geometry("[NH4+]"), charge=1)).charges.sum() == pytest.approx(1, abs=1e-3)
