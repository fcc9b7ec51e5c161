import pytest
from hypothesis import given
from hypothesis import strategies as st

from screening.chem.conformers import with_hydrogens
from screening.chem.structures import read_molecule
from screening.cross_sections.ab_initio.fragments import Fragments
from screening.cross_sections.ab_initio.isomers import isomers
from screening.cross_sections.notation import read_ion, stored_form
from screening.errors import Rejected


@pytest.mark.parametrize(
    ("parent", "formula", "expected"),
    [
        ("F[C](F)C(F)(F)F", "C2F4", "FC(F)=C(F)F"),
        ("c1ccccc1", "C3H3+", "[CH]1C=C1"),
        ("c1ccccc1", "C6H5+", "[c]1ccccc1"),
        ("CCO", "H3O+", "[OH3+]"),
        ("O=C=O", "O2", "O=O"),
        ("FS(F)(F)(F)(F)F", "SF5+", "F[S](F)(F)(F)F"),
        ("FCl(F)F", "ClF2+", "F[Cl+]F"),
    ],
)
def test_the_known_structure_is_among_the_isomers(parent, formula, expected):
    assert expected in isomers(read_molecule(parent), read_ion(formula), formula.count("+"))


@given(st.lists(st.sampled_from(range(10)), min_size=1, unique=True), st.integers(0, 1))
def test_isomers_have_the_formula(picked, charge):
    parent = "O=C(O)CNCl"
    symbols = [atom.GetSymbol() for atom in with_hydrogens(parent).GetAtoms()]
    counts = read_ion("".join(symbols[at] for at in picked))
    for smiles in isomers(read_molecule(parent), counts, charge):
        found = read_ion("".join(atom.GetSymbol() for atom in with_hydrogens(smiles).GetAtoms()))
        assert stored_form(found) == stored_form(counts)


@pytest.mark.parametrize(("formula", "neutrals"), [("H3", ("H2", "H")), ("H4O", ("H2O", "H2")), ("CH4", ("CH4",))])
def test_lowest_neutrals(formula, neutrals):
    assert Fragments(read_molecule("CO"), {}).neutrals(formula) == neutrals


def test_a_formula_without_a_structure_is_rejected():
    with pytest.raises(Rejected, match=r"^no bound structure: F3$"):
        Fragments(read_molecule("FC(F)F"), {}).lowest("F3", 0)
