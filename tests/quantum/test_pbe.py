import pytest

from screening.chem.conformers import geometry
from screening.quantum import dft, pbe
from screening.quantum.molecule import Molecule


def test_it_matches_pyscf():
    hydroxide = Molecule(*geometry("[OH-]"), charge=-1)
    expected = dft.single_point(hydroxide, "PBE", "ma-def2-SVP", pbe.GRID)
    assert pbe.energy(hydroxide, "ma-def2-SVP") == pytest.approx(expected, abs=1e-4)
