import gzip
import random

import numpy as np
import pytest
from rdkit import Chem

from screening.chem.formulas import formula_text
from screening.chem.graphs import Graphs
from screening.chem.structures import read_molecule, standardise
from screening.errors import Rejected

SAMPLES = """
    C O N CC(=O)O[O] [CH3] [CH2] [O][O] [O] F[C](F)C(F)(F)F FS(F)(F)(F)(F)F F[S](F)(F)(F)F [SiH4] [C-]#[O+] B(F)(F)F
    c1ccc2[nH]ccc2c1 O=c1cccc[nH]1 [O-][n+]1ccccc1 c1ccsc1 [c]1ccccc1 c1ccccc1-c1ccccc1 CS(C)=O CS(=O)(=O)N
    COP(=S)(OC)Oc1ccc(cc1)[N+](=O)[O-] C/C=C/C=C\\C C[C@H](N)C(=O)O C12C3C4C1C5C2C3C45 CN=[N+]=[N-] ClC(Br)I
    C1CC2CCC1C2 C1CCC2(CC1)CCCC2 CC#CC=C=C [2H]C([2H])([2H])O [13CH4] c1cc[se]c1 C[Si](C)(C)Oc1ccccc1
    c12c3c4c5c1c1c6c7c2c2c8c3c3c9c4c4c%10c5c5c1c1c6c6c%11c7c2c2c7c8c3c3c8c9c4c4c9c%10c5c5c1c1c6c6c%11c2c2c7c3c3c8c4c4c9c5c1c1c6c2c3c41
"""
HYBRIDIZATIONS = ["UNSPECIFIED", "S", "SP", "SP2", "SP3", "SP3D", "SP3D2"]


def by_rdkit(smiles):
    molecule = read_molecule(smiles)
    rings = molecule.GetRingInfo()
    atoms = [
        (
            atom.GetAtomicNum(),
            atom.GetTotalNumHs(),
            atom.GetFormalCharge(),
            atom.GetIsAromatic(),
            atom.GetIsotope(),
            atom.GetChiralTag() != Chem.ChiralType.CHI_UNSPECIFIED,
            atom.GetNumRadicalElectrons(),
            atom.GetDegree(),
            atom.GetTotalValence(),
            HYBRIDIZATIONS.index(atom.GetHybridization().name),
            rings.MinAtomRingSize(atom.GetIdx()),
        )
        for atom in molecule.GetAtoms()
    ]
    bonds = {
        frozenset((bond.GetBeginAtomIdx(), bond.GetEndAtomIdx())): (
            4 if bond.GetBondTypeAsDouble() == 1.5 else bond.GetBondTypeAsDouble(),
            bond.GetIsConjugated(),
            bond.GetStereo() != Chem.BondStereo.STEREONONE,
            rings.MinBondRingSize(bond.GetIdx()),
        )
        for bond in molecule.GetBonds()
    }
    return atoms, bonds


def each_of(graphs):
    atom_fields = "element hydrogens charge aromatic isotope chiral radicals degree valence hybridization atom_ring"
    atoms = np.column_stack([getattr(graphs, field) for field in atom_fields.split()]).tolist()
    bonds = np.column_stack([graphs.bond_order, graphs.conjugated, graphs.stereo, graphs.bond_ring]).tolist()
    for index in range(len(graphs)):
        first, last = graphs.atom_start[index : index + 2]
        yield (
            [tuple(atom) for atom in atoms[first:last]],
            {
                frozenset((graphs.bond_atoms[bond] - first).tolist()): tuple(bonds[bond])
                for bond in range(*graphs.bond_start[index : index + 2])
            },
        )


def disagreements(smiles):
    graphs = Graphs.from_smiles(smiles)
    return [text for text, ours in zip(smiles, each_of(graphs), strict=True) if ours != by_rdkit(text)]


def test_perception_equals_rdkit():
    assert disagreements([standardise(smiles).smiles for smiles in SAMPLES.split()]) == []


@pytest.mark.parametrize("name", ["pubchem", "nci_hiv", "qm9"])
def test_real_lists_equal_rdkit(data, name):
    lines = gzip.decompress((data / f"compounds/{name}.smi.gz").read_bytes()).decode().splitlines()
    structures = []
    for line in random.Random(0).sample(lines, 1000):
        try:
            structures.append(standardise(line.split()[0]))
        except Rejected:
            continue
    graphs = Graphs.from_smiles([structure.smiles for structure in structures])
    formulas = formula_text(graphs.counts).to_pylist()
    covered = [each.smiles for each, formula in zip(structures, formulas, strict=True) if each.formula == formula]
    assert len(covered) > 0.9 * len(structures)
    assert disagreements([smiles for smiles in covered if "[H]" not in smiles]) == []


@pytest.mark.parametrize(
    ("smiles", "formula", "atoms"),
    [("[H][H]", "H2", 1), ("[H]", "H", 1), ("[H]/N=C/C", "C2H5N", 3), ("CC/C(C)=N/[H]", "C4H9N", 5)],
)
def test_spelled_out_hydrogens_are_counted_on_their_atom(smiles, formula, atoms):
    graphs = Graphs.from_smiles([standardise(smiles).smiles, "CO"])
    assert formula_text(graphs.counts).to_pylist() == [formula, "CH4O"]
    assert graphs.atom_start.tolist() == [0, atoms, atoms + 2]


def test_take_and_an_empty_batch():
    graphs = Graphs.from_smiles(["C", "CCO", "ClCCl"])
    assert graphs.take([2, 0]).nominal_mass.tolist() == [84, 16]
    assert graphs.take(np.zeros(3, bool)).counts.shape == (0, 12)
