"""Choose the molecules to label, by seeded hashes: neither the order of a file nor a later sample changes a choice."""

import hashlib
import re
from collections.abc import Container, Iterator
from itertools import islice
from pathlib import Path

from rdkit import Chem, rdBase

from screening.chem.formulas import COLUMN_OF_ATOMIC_NUMBER
from screening.chem.graphs import Graphs
from screening.chem.structures import standardise
from screening.cims.thermochemical.analogues import closed_shell
from screening.cims.thermochemical.recipe import Sample
from screening.errors import Rejected, ScreeningError
from screening.formats.compounds import read_compounds
from screening.learning.folds import without_stereo

_HEAVY_ATOM = re.compile("[A-GI-Zcnosp]")


def digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def sample(folder: Path, wanted: Sample, seed: int, barred: Container[str] = ()) -> list[str]:
    """Canonical SMILES of distinct closed shells, without stereochemistry."""
    with rdBase.BlockLogs():
        return list(islice((each for each in _fitting(folder, wanted, seed) if each not in barred), wanted.count))


def _fitting(folder: Path, wanted: Sample, seed: int) -> Iterator[str]:
    pattern, unwanted = Chem.MolFromSmarts(wanted.smarts), Chem.MolFromSmarts(wanted.without)
    if pattern is None or unwanted is None:
        raise ScreeningError(f"The recipe's sample of {wanted.file} has a pattern that is not SMARTS: correct it.")
    texts = {text for table in read_compounds(folder / wanted.file) for text in table["input"].to_pylist() if text}
    small = (text for text in texts if len(_HEAVY_ATOM.findall(text)) <= wanted.atoms[1])
    seen = set()
    for text in sorted(small, key=lambda text: digest(f"{seed} {wanted.substituent} {text}")):
        try:
            smiles = _prepared(text, wanted)
        except Rejected:
            continue
        molecule = Chem.MolFromSmiles(smiles)
        fits = molecule and wanted.atoms[0] <= molecule.GetNumAtoms() <= wanted.atoms[1]
        if (
            fits
            and smiles not in seen
            and molecule.HasSubstructMatch(pattern)
            and not molecule.HasSubstructMatch(unwanted)
        ):
            seen.add(smiles)
            yield smiles


def _prepared(text: str, wanted: Sample) -> str:
    smiles = standardise(text).smiles
    graphs = Graphs.from_smiles([smiles])
    if (COLUMN_OF_ATOMIC_NUMBER[graphs.element] < 0).any() or graphs.isotope.any():
        raise Rejected("unsupported")
    if graphs.radicals.any():
        if not wanted.radicals:
            raise Rejected("radical")
        smiles = standardise(closed_shell(graphs, methyl=True)[0]).smiles
    return without_stereo(_substituted(smiles, wanted.substituent) if wanted.substituent else smiles)


def _substituted(smiles: str, group: str) -> str:
    """On an atom other than carbon if there is one, since the lists have fewest of those."""
    molecule = Chem.MolFromSmiles(smiles)
    holders = [atom for atom in molecule.GetAtoms() if atom.GetTotalNumHs()] if molecule else []
    if not holders:
        raise Rejected("no hydrogen")
    holder = min(holders, key=lambda atom: (atom.GetAtomicNum() == 6, digest(f"{smiles} {atom.GetIdx()}")))
    holder.SetNumExplicitHs(max(holder.GetNumExplicitHs() - 1, 0))
    joined = Chem.RWMol(Chem.CombineMols(molecule, Chem.MolFromSmiles(group)))
    joined.AddBond(holder.GetIdx(), molecule.GetNumAtoms(), Chem.BondType.SINGLE)
    return standardise(Chem.MolToSmiles(joined)).smiles
