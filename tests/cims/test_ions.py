import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from screening.chem.formulas import ELECTRON_MASS, ELEMENTS
from screening.chem.graphs import Graphs
from screening.chem.isotopologues import isotopologues
from screening.cims.adducts import KNOWN_IONS, Adduct
from screening.cims.ions import WEAKEST, product_ions
from screening.errors import ScreeningError

PINONIC_ACID = "CC(=O)C1CC(CC(=O)O)C1(C)C"


def ion_of(smiles, reagent):
    return product_ions(Graphs.from_smiles([smiles]).counts, KNOWN_IONS[reagent]).to_pylist()[0]


@pytest.mark.parametrize(
    ("smiles", "reagent", "ion", "mz"),
    [
        (PINONIC_ACID, "Br-", "C10H16BrO3-", 263.02883),
        (PINONIC_ACID, "O2-", "C10H15O3-", 183.10267),
        ("CC(C)=O", "H3O+", "C3H7O+", 59.04914),
        ("N", "AceH+", "H4N+", 18.03383),
    ],
)
def test_formula_and_mz_with_the_electron(smiles, reagent, ion, mz):
    found = ion_of(smiles, reagent)
    assert (found["ion"], found["mz"]) == (ion, pytest.approx(mz, abs=1e-5))


def test_no_proton_to_lose():
    assert ion_of("ClC(Cl)(Cl)Cl", "O2-") == {"ion": None, "mz": None, "isotopes": None}


@given(st.lists(st.integers(0, 6), min_size=len(ELEMENTS), max_size=len(ELEMENTS)))
def test_the_pattern_is_every_strong_isotopologue(counts):
    [found] = product_ions(np.array([counts]), KNOWN_IONS["Br-"]).to_pylist()
    mz, percent = np.array([peak.split(":") for peak in found["isotopes"].split()], float).T
    masses, abundances = isotopologues(found["ion"][:-1])
    order = np.argsort(masses)
    order = order[abundances[order] >= WEAKEST * abundances.max()]
    assert mz == pytest.approx(masses[order] + ELECTRON_MASS, abs=1e-5)
    assert percent == pytest.approx(100 * abundances[order] / abundances.max(), abs=0.051)


@pytest.mark.parametrize(
    ("text", "notation", "shift"),
    [("M+H+", "[M+H]+", 1.007276), ("[M + H - H2O]+", "[M+H-H2O]+", -17.003289), ("[M]-.", "[M]-", 0.000549)],
)
def test_notation(text, notation, shift):
    adduct = Adduct.parse(text)
    assert (adduct.notation, adduct.shift) == (notation, pytest.approx(shift, abs=1e-6))


@pytest.mark.parametrize("text", ["", "[M+H]", "[M+2H]2+", "[2M+H]+", "[M+Xx]+"])
def test_other_notation_is_refused(text):
    with pytest.raises(ScreeningError):
        Adduct.parse(text)
