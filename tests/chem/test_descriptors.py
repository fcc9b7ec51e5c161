import numpy as np
import pytest
from rdkit import Chem
from rdkit.Chem import MACCSkeys, rdMolDescriptors

from screening.chem.conformers import Geometry, geometry
from screening.chem.descriptors import maccs_names, properties, sites
from screening.chem.descriptors.charges import charge_extremes
from screening.chem.descriptors.circular import circular_counts
from screening.chem.descriptors.coulomb import coulomb_matrix
from screening.chem.descriptors.maccs import maccs_counts, maccs_keys
from screening.chem.descriptors.mbtr import many_body_tensor
from screening.chem.descriptors.topological import topological_fingerprint

SMILES = ["OC(=O)Cc1cccc2ccccc12", "COP(N)(=O)SC", "CC(C)(O)C(O)CO[O]", "C[Hg]Cl", "O"]
MOLECULES = [Chem.MolFromSmiles(smiles) for smiles in SMILES]
FLAT = [properties.properties, topological_fingerprint, maccs_keys, circular_counts, charge_extremes, sites.site_counts]


@pytest.mark.parametrize("descriptor", FLAT)
def test_a_row_depends_on_its_molecule_alone_and_not_on_its_spelling(descriptor):
    matrix = descriptor(MOLECULES)
    assert matrix.dtype == np.float32
    assert np.isfinite(matrix).all()
    assert descriptor([]).shape == (0, matrix.shape[1])
    np.testing.assert_allclose(descriptor([Chem.MolFromSmiles("CSP(=O)(OC)N")])[0], matrix[1], rtol=1e-5)


def test_the_papers_flat_descriptors_equal_plain_rdkit():
    assert len(properties.NAMES) == 43
    for row, molecule in enumerate(MOLECULES):
        values = dict(zip(properties.NAMES, properties.properties(MOLECULES)[row], strict=True))
        assert values["tpsa"] == pytest.approx(rdMolDescriptors.CalcTPSA(molecule))
        assert values["NumHBD"] == rdMolDescriptors.CalcNumHBD(molecule)
        assert maccs_keys(MOLECULES)[row].tolist() == list(MACCSkeys.GenMACCSKeys(molecule))[1:]
        plain = Chem.RDKFingerprint(molecule, maxPath=5, fpSize=512, nBitsPerHash=3)
        assert topological_fingerprint(MOLECULES, 512, 5, 3)[row].tolist() == list(plain)


@pytest.mark.parametrize(
    ("name", "smiles", "count"),
    [
        ("OH", "OCCO", 2),
        ("NH", "CNC", 1),
        ("N", "NCCN", 2),
        ("Cl", "ClCCl", 2),
        ("F", "CF", 1),
        ("Si", "C[SiH3]", 1),
        ("S=O", "CS(C)=O", 1),
        ("C=N", "C=NC", 1),
        ("NH2", "CN", 1),
        ("ethyl", "CCO", 1),
        ("halogen", "FCBr", 2),
        ("over one aromatic ring", "c1ccccc1-c1ccccc1", 1),
    ],
)
def test_a_keys_name_is_that_of_its_group(name, smiles, count):
    assert len(maccs_names.NAMES) == 166
    counts = maccs_counts([Chem.MolFromSmiles(smiles), Chem.MolFromSmiles("C")])
    assert counts[:, maccs_names.NAMES.index(name)].tolist() == [count, 0]


def test_an_amide_is_no_base_and_an_alcohol_no_acid():
    counts = sites.site_counts([Chem.MolFromSmiles(smiles) for smiles in ("NCC(=O)O", "OCC(=O)N")])
    columns = [list(sites.SITES).index(name) for name in ("any base", "any acid")]
    assert counts[:, columns].tolist() == [[1, 1], [0, 0]]


def test_the_coulomb_matrix_follows_its_equation_and_is_padded_or_cut():
    chloride = Geometry(np.array([1, 17]), np.array([[0, 0, 0], [0, 0, 1.25]]))
    expected = [0.5 * 17**2.4, 17 / 1.25, 0.5, 0, 0, 0]
    np.testing.assert_allclose(coulomb_matrix([chloride], 3)[0], expected, rtol=1e-6)
    np.testing.assert_allclose(coulomb_matrix([chloride], 1)[0], expected[:1], rtol=1e-6)


@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_the_tensor_equals_plain_dscribe():
    from ase import Atoms
    from dscribe.descriptors import MBTR

    ethanol = geometry("CCO", uff=True)
    atoms = Atoms(numbers=ethanol.numbers, positions=ethanol.positions)
    atoms.info = None
    terms = [
        MBTR(
            species=["H", "C", "O"],
            geometry={"function": function},
            grid={"min": low, "max": high, "n": 8, "sigma": sigma},
            weighting={"function": "exp", "scale": weight, "threshold": 1e-3},
            normalization="l2",
        ).create(atoms)
        for function, low, high, sigma, weight in [("inverse_distance", 0, 1.1, 0.03, 0.4), ("cosine", -1, 1, 0.2, 0.7)]
    ]
    ours = many_body_tensor([ethanol], (1, 6, 8), 8, sigma_2=0.03, sigma_3=0.2, weight_2=0.4, weight_3=0.7)
    np.testing.assert_allclose(ours[0], np.concatenate(terms), atol=1e-6)


def test_the_tensor_copes_with_empty_terms_and_unlisted_elements():
    tensors = many_body_tensor([geometry(smiles, uff=True) for smiles in ("CCl", "O=O", "ClCl")], (1, 6, 8))
    np.testing.assert_allclose((tensors**2).sum(axis=1), [2, 1, 0], atol=1e-5)
