import pytest
from hypothesis import given
from hypothesis import strategies as st
from rdkit import Chem

from screening.chem.structures import standardise, standardise_each
from screening.errors import Rejected


def ethanol_with(lines):
    return Chem.MolToMolBlock(Chem.MolFromSmiles("CCO")).replace("M  END", f"{lines}\nM  END")


@pytest.mark.parametrize(
    ("text", "parent", "notes"),
    [
        ("OCC", "CCO", None),
        (" CCO\t", "CCO", None),
        ("[CH3:1][CH2:2]O", "CCO", None),
        ("CC(=O)O[O]", "CC(=O)O[O]", None),
        ("CON(=O)=O", "CO[N+](=O)[O-]", None),
        ("C[S+](C)[O-]", "CS(C)=O", None),
        ("C[N-][N+]#N", "CN=[N+]=[N-]", None),
        ("[N-]=[N+]=O", "N#[N+][O-]", None),
        ("[C-]#[O+]", "[C-]#[O+]", None),
        ("[Ar]", "[Ar]", None),
        ("[NH3+]CC([O-])=O", "NCC(=O)O", "neutralised"),
        ("C[N+](C)(C)CC([O-])=O", "C[N+](C)(C)CC(=O)[O-]", None),
        ("CC(=O)[O-].[Na+]", "CC(=O)O", "removed [Na+]; neutralised"),
        ("CC(=O)O[Na]", "CC(=O)O", "removed [Na+]; neutralised"),
        ("CC(=O)[O-].CC(=O)[O-].[Ca+2].O", "CC(=O)O", "removed O [Ca+2]; kept one of 2 copies; neutralised"),
        ("CCO.NCCc1ccccc1", "NCCc1ccccc1", "removed CCO"),
        ("CC(=O)O[Ca]OC(C)=O", "CC(=O)O", "removed [Ca+2]; kept one of 2 copies; neutralised"),
        ("C[CH]O[O]", "CC=[O+][O-]", None),
        ("C[CH+]O[O-]", "CC=[O+][O-]", None),
        ("CC[O+][O-]", "CCO[O]", None),
        ("InChI=1S/C2H2O3/c3-1-2-5-4/h1-2H", "O=CC=[O+][O-]", None),
        ("InChI=1S/O", "[O]", None),
        ("O=[N+][O-]", "[O]N=O", None),
        ("[HH]", "[H][H]", None),
        ("O=[N]=O", "[O]N=O", None),
        ("O=Cl=O", "[O][Cl+][O-]", None),
        ("Cl(F)(F)F", "FCl(F)F", None),
        ("InChI=1S/ClF3/c2-1(3)4", "FCl(F)F", None),
        ("F[Br](F)(F)(F)F", "FBr(F)(F)(F)F", None),
        ("F[Kr]F", "F[Kr]F", None),
        ("[Ti+4].[Cl-].[Cl-].[Cl-].[Cl-]", "[Cl][Ti]([Cl])([Cl])[Cl]", None),
        ("InChI=1S/CF2/c2-1-3", "F[C]F", None),
        ("InChI=1S/CCl2/c2-1-3", "Cl[C]Cl", None),
        ("InChI=1S/CCl/c1-2", "[C]Cl", None),
        ("InChI=1S/CF/c1-2", "[C]F", None),
        ("InChI=1S/C4H8/c1-3-4-2/h3-4H,1-2H3/b4-3+", "C/C=C/C", None),
        ("InChI=1S/C3H7NO2/c1-2(4)3(5)6/h2H,4H2,1H3,(H,5,6)/t2-/m0/s1", "C[C@H](N)C(=O)O", None),
        ("Cl.NCCc1ccccc1", "NCCc1ccccc1", "removed Cl"),
        ("CCCN.OC(=O)/C=C\\C(=O)O", "CCCN", "removed O=C(O)/C=C\\C(=O)O"),
        ("InChI=1S/C2H5NO/c1-2(3)4/h1H3,(H2,3,4)", "CC(N)=O", None),
        ("InChI=1S/C3H6N6/c4-1-7-2(5)9-3(6)8-1/h(H6,4,5,6,7,8,9)", "Nc1nc(N)nc(N)n1", None),
        ("InChI=1S/C8H9NO2/c1-6(10)9-7-2-4-8(11)5-3-7/h2-5,11H,1H3,(H,9,10)", "CC(=O)Nc1ccc(O)cc1", None),
        (ethanol_with("A    1\nCH3\nA    2\n2'\nA    3\nHO"), "CCO", None),
        (Chem.MolToMolBlock(Chem.AddHs(Chem.MolFromSmiles("CCO"))), "CCO", None),
    ],
)
def test_parent(text, parent, notes):
    structure = standardise(text)
    assert (structure.smiles, structure.notes) == (parent, notes)
    assert structure._replace(notes=None) == standardise(parent)


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        (None, "no structure"),
        (" ", "no structure"),
        ("CCl(C)C", "invalid SMILES"),
        ("FCl(F)(F)F", "invalid SMILES"),
        ("ethanol", "invalid SMILES"),
        ("C C O", "invalid SMILES"),
        ("CC\u2013O", "invalid SMILES"),
        ("C(C)(C)(C)(C)C", "invalid SMILES"),
        ("InChI=1S/nonsense", "invalid InChI"),
        ("*CC*", "not one definite structure"),
        ("CC(:O):O", "not one definite structure"),
        ("CCO |Sg:n:1:n:ht|", "not one definite structure"),
        ("CCCO |LN:1:1.3|", "not one definite structure"),
        (ethanol_with("M  STY  1   1 SRU\nM  SAL   1  1   2"), "not one definite structure"),
        (Chem.MolToV3KMolBlock(Chem.MolFromSmiles("CCO |Sg:n:1:n:ht|")), "not one definite structure"),
        *(
            (ethanol_with(f"A    1\n{label}"), f"not one definite structure: draw the atoms of {label}")
            for label in ("OMe", "C2H5", "H5C6", "H")
        ),
        (ethanol_with("A    3\nN3").replace(" O ", " N "), "not one definite structure: draw the atoms of N3"),
        ("CCCCO.CCCCCC", "mixture or complex"),
        ("[Fe+2].c1cc[cH-]c1.c1cc[cH-]c1", "mixture or complex"),
        ("InChI=1S/2CH3.Zn/h2*1H3;", "mixture or complex"),
        ("Cc1ccccc1C.Cc1ccccc1.c1ccccc1", "mixture or complex"),
        ("CC(=O)[O-].CC(=O)[O-].[Cu+2]", "metal salt"),
        ("CH3CO(OO.)", "invalid SMILES: write"),
        ("CCO.CCN", "mixture or complex"),
        ("CCO.CC(=O)O", "mixture or complex"),
        ("CCCCCC.CC(=O)O", "mixture or complex"),
        ("CC[N+](C)(C)C.F[P-](F)(F)(F)(F)F", "permanent ion"),
        ("[Na+].[Cl-]", "inorganic salt"),
        ("CC[N+](C)(C)C.[Cl-]", "permanent ion"),
        ("[CH3+]", "permanent ion"),
        ("[Li+].[CH2-]CCC", "permanent ion"),
        ("C" * 5_000, "too large"),
        ("C" * 20_000, "too large"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_rejects(text, kind):
    with pytest.raises(Rejected, match=f"^{kind}"):
        standardise(text)


def test_identifiers():
    assert standardise("CCO")[1:4] == ("LFQSCWFLJHTTHZ-UHFFFAOYSA-N", "C2H6O", pytest.approx(46.04186))


def test_a_label_is_kept():
    structure = standardise("[2H]C([2H])([2H])O")
    assert (structure.formula, round(structure.exact_mass, 3)) == ("CHD3O", 35.045)


@given(
    st.sampled_from(["C[C@H](N)C(=O)[O-].[K+]", "Cn1cnc2c1c(=O)n(C)c(=O)n2C.O", "C/C=C/C(O[O])CO[N+](=O)[O-]"]),
    st.integers(1, 10_000),
)
def test_spelling_does_not_matter(smiles, seed):
    (respelled,) = Chem.MolToRandomSmilesVect(Chem.MolFromSmiles(smiles), 1, randomSeed=seed)
    assert standardise(respelled) == standardise(smiles)


@given(st.text("CcNnOSl[]()=#+-.12H@/*", max_size=12))
def test_any_text_is_rejected_or_stable(text):
    try:
        smiles = standardise(text).smiles
    except Rejected:
        return
    assert standardise(smiles).smiles == smiles


@pytest.mark.parametrize(("other", "usual"), [("[S][S]", "S=S"), ("[O][S]", "O=S"), ("S=[C]", "[C-]#[S+]")])
def test_a_sulfur_diatomic_has_one_spelling(other, usual):
    assert standardise(other).smiles == standardise(usual).smiles


def test_a_mass_halfway_between_two_roundings_does_not_depend_on_atom_order():
    molecule = Chem.MolFromSmiles("OCCN(CCO)c1nc(-c2ccccc2)c(-c2ccccc2)o1")
    spellings = Chem.MolToRandomSmilesVect(molecule, 30, randomSeed=1)
    assert len({standardise(each).exact_mass for each in spellings}) == 1


@pytest.mark.parametrize("salt", ["CC[NH3+].[Cl-]", "[Cl-].C1C.[NH3+]1", " CC[NH3+].[Cl-]\n"])
def test_a_salt_is_the_same_wherever_its_dots_stand(salt):
    assert standardise(salt) == standardise("CCN")._replace(notes="removed [Cl-]; neutralised")


@pytest.mark.parametrize("formula", ["CF4", "Ar", "c-C4F8", "SiH4", "H2O"])
def test_a_formula_is_called_one(formula):
    with pytest.raises(Rejected, match="for a formula, give the structure"):
        standardise(formula)


def test_a_batch_gives_each_row_what_it_would_get_alone():
    texts = ["CCO", None, "C(", "C*", "[Na+].CC(=O)[O-]", "CC.CCC", "C/C=C/C", "[CH3:1]O", "C[N+](C)(C)C"]

    def alone(text):
        try:
            return standardise(text)
        except Rejected as reason:
            return str(reason)

    together = [str(each) if isinstance(each, Rejected) else each for each in standardise_each(texts)]
    assert together == list(map(alone, texts))
    assert sum(isinstance(each, str) for each in together) == 5


@pytest.mark.parametrize("smiles", ["CC(N)C(=O)O", "C[C@H](N)C(=O)O", "CC=CC", "C/C=C\\C", "C1=CCCCCCC1", "[2H]C(C)O"])
def test_the_key_is_the_standard_one(smiles):
    assert standardise(smiles).inchikey == Chem.MolToInchiKey(Chem.MolFromSmiles(smiles))
