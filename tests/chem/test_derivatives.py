import pytest
from rdkit import Chem
from rdkit.Chem.rdMolDescriptors import CalcMolFormula

from screening.chem.derivatives import MAX_FORMS, SCHEMES, derivatives
from screening.errors import ScreeningError

GLUCOSE = "OC[C@H]1OC(O)[C@H](O)[C@@H](O)[C@@H]1O"
SUCROSE = "OCC1OC(CO)(OC2OC(CO)C(O)C(O)C2O)C(O)C1O"
SPERMINE = "NCCCNCCCCNCCCN"
URIC_ACID = "O=c1[nH]c(=O)c2[nH]c(=O)[nH]c2[nH]1"


def forms(smiles, scheme):
    return dict(derivatives(Chem.CanonSmiles(smiles), scheme))


@pytest.mark.parametrize(
    ("smiles", "scheme", "labels"),
    [
        ("NCC(=O)O", "tms", ["1TMS", "2TMS", "3TMS"]),
        ("NCC(=O)O", "tbdms", ["1TBDMS", "2TBDMS"]),
        ("OC(=O)CC(O)(CC(=O)O)C(=O)O", "tms", ["3TMS", "4TMS"]),
        (GLUCOSE, "tms", ["5TMS"]),
        (GLUCOSE, "meox-tms", ["MEOX 5TMS"]),
        (SUCROSE, "meox-tms", ["8TMS"]),
        ("CC(=O)CCC(C)=O", "meox-tms", ["2MEOX"]),
        ("CC(=O)OC", "meox-tms", []),
        ("CC(C)=O", "tms", []),
        ("c1ccccc1", "tms", []),
        ("[O]OCCO", "tms", []),
    ],
)
def test_the_forms_that_are_listed(smiles, scheme, labels):
    assert list(forms(smiles, scheme)) == labels


@pytest.mark.parametrize(
    ("smiles", "scheme", "label", "expected"),
    [
        ("C[C@H](N)C(=O)O", "tms", "2TMS", "C[C@H](N[Si](C)(C)C)C(=O)O[Si](C)(C)C"),
        ("O=c1cc[nH]c(=O)[nH]1", "tms", "2TMS", "C[Si](C)(C)Oc1ccnc(O[Si](C)(C)C)n1"),
        ("CC(=O)C(=O)O", "meox-tms", "MEOX 1TMS", "CON=C(C)C(=O)O[Si](C)(C)C"),
        ("OC1CCCCO1", "meox-tms", "MEOX 1TMS", "CON=CCCCCO[Si](C)(C)C"),
        ("c1ccc2[nH]ccc2c1", "tbdms", "1TBDMS", "CC(C)(C)[Si](C)(C)n1ccc2ccccc21"),
        ("[2H]C([2H])([2H])O", "tms", "1TMS", "[2H]C([2H])([2H])O[Si](C)(C)C"),
    ],
)
def test_known_structures(smiles, scheme, label, expected):
    assert forms(smiles, scheme)[label] == Chem.CanonSmiles(expected)


def test_glucose_methoxime_has_its_known_formula():
    assert CalcMolFormula(Chem.MolFromSmiles(forms(GLUCOSE, "meox-tms")["MEOX 5TMS"])) == "C22H55NO6Si5"


def test_every_lactam_of_uric_acid_is_silylated_on_oxygen():
    assert "=O" not in forms(URIC_ACID, "tms")["4TMS"]


@pytest.mark.parametrize("scheme", SCHEMES)
@pytest.mark.parametrize("smiles", [SPERMINE, SUCROSE, URIC_ACID, "OC12CCC(O)(O1)CO2", "NC(=N)NCCCC(N)C(=O)O"])
def test_forms_are_few_canonical_and_in_one_piece(smiles, scheme):
    found = list(forms(smiles, scheme).values())
    assert 1 <= len(found) == len(set(found)) <= MAX_FORMS
    assert all(Chem.CanonSmiles(form) == form and "." not in form for form in found)


def test_an_unknown_scheme_names_the_known_ones():
    with pytest.raises(ScreeningError, match="meox-tms"):
        derivatives("CO", "bstfa")
