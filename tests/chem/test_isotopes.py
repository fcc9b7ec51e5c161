import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rdkit import Chem

from screening.chem.formulas import ELEMENTS, ISOTOPES, cation_mz, formula_text
from tests.support import spectra_of_ions


def counts(**atoms):
    return np.array([[atoms.get(symbol, 0) for symbol in ELEMENTS]], np.uint8)


def spectrum(formula):
    return spectra_of_ions(1, np.zeros(1, np.int32), formula, np.ones(1, np.float32))[0]


def test_table_equals_rdkit():
    table = Chem.GetPeriodicTable()
    for symbol, isotopes in ISOTOPES.items():
        for mass, abundance in isotopes:
            assert mass == pytest.approx(table.GetMassForIsotope(symbol, round(mass)), abs=1e-7)
            assert abundance * 100 == pytest.approx(table.GetAbundanceForIsotope(symbol, round(mass)))


def test_known_patterns():
    assert spectrum(counts(Cl=2))[70:75] == pytest.approx([0.5743, 0, 0.3671, 0, 0.0587], abs=1e-4)
    assert spectrum(counts(B=1, F=2))[48:50] == pytest.approx([0.199, 0.801])


@given(st.dictionaries(st.sampled_from(ELEMENTS), st.integers(1, 3), min_size=1, max_size=4), st.integers(0, 9))
def test_pattern_equals_atom_by_atom_convolution(atoms, carbons):
    atoms = {**atoms, "C": carbons}
    expected = np.ones(1)
    for symbol, count in atoms.items():
        masses, abundances = np.array(ISOTOPES[symbol]).T
        for _ in range(count):
            expected = np.convolve(expected, np.bincount(np.rint(masses).astype(int), abundances))
    assert spectrum(counts(**atoms))[: len(expected)] == pytest.approx(expected[:1024], abs=2e-5)


def test_text_and_masses():
    formulas = np.vstack([counts(C=7, H=7), counts(C=1, Cl=3), counts(H=3, N=1)])
    assert formula_text(formulas).to_pylist() == ["C7H7", "CCl3", "H3N"]
    assert cation_mz(formulas)[0] == pytest.approx(91.05423, abs=1e-5)
