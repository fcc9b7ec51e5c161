"""Plausible new structures near known ones, for teachers to label.

An analogue is a known molecule in which a hydrogen or a substituent gives way to a substituent of another.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from random import Random

from rdkit import Chem, rdBase

from screening.chem.derivatives import derivatives
from screening.chem.structures import Structure, standardise
from screening.ei.parallel import spread

_SITES = 6
_MARKER = "[*:1]"
# An odd molecule that RDKit cannot edit costs a try, and must not end the training.
_RDKIT_ERRORS = (RuntimeError, ValueError, TypeError)
_SINGLE_ACYCLIC = Chem.MolFromSmarts("*-!@*")

# A piece's SMILES, the class of its joining atom, and that of the atom it was joined to (None for hydrogen).
_Piece = tuple[str, str, str | None]


def analogues(smiles: Sequence[str], attempts: int, seed: int) -> Iterator[Structure | None]:
    """Up to `attempts` structures, some of them alike, with None for a try that failed."""
    random = Random(seed)
    cores: list[list[_Piece]] = []
    # By their own joining atom and their host's, and again by the host's alone.
    substituents: dict[tuple[str | None, str | None], list[str]] = defaultdict(list)
    sample = random.sample(smiles, min(len(smiles), attempts // 4))
    for own, groups in filter(None, spread(_pieces, sample, _RDKIT_ERRORS)):
        cores.append(own)
        for group, joining, host in groups:
            substituents[joining, host].append(group)
            substituents[host, None].append(group)
    pieces = []
    for _ in range(attempts if cores else 0):
        stem, anchor, former = random.choice(random.choice(cores))
        choices = substituents[(former, anchor) if former and random.random() < 0.6 else (anchor, None)]
        pieces.append(f"{stem}.{random.choice(choices) if choices and random.random() < 0.93 else ''}")
    return spread(_joined, list(dict.fromkeys(pieces)), _RDKIT_ERRORS)


def silylated(smiles: Sequence[str], attempts: int, seed: int) -> Iterator[Structure | None]:
    """One TMS derivative each of up to `attempts` molecules, or None for one that forms none."""
    return spread(_silylated, Random(seed).sample(smiles, min(len(smiles), attempts)), _RDKIT_ERRORS)


def _pieces(smiles: str) -> tuple[list[_Piece], list[_Piece]] | None:
    """A few of a molecule's stems and substituents, if it has any."""
    with rdBase.BlockLogs():
        molecule, random = Chem.MolFromSmiles(smiles), Random(smiles)
        Chem.RemoveStereochemistry(molecule)
        partings = list(_partings(molecule, random))
        stems = [*_hydrogen_sites(molecule, random), *(stem for stem, _ in partings)]
    return (stems, [group for _, group in partings]) if stems else None


def _joined(pieces: str) -> Structure:
    """From a stem, a dot, and its substituent or, for hydrogen, nothing."""
    with rdBase.BlockLogs():
        if pieces.endswith("."):
            return standardise(pieces[:-1].replace(_MARKER, "[H]"))
        return standardise(Chem.MolToSmiles(Chem.molzip(Chem.MolFromSmiles(pieces))))


def _silylated(smiles: str) -> Structure | None:
    random = Random(smiles)
    with rdBase.BlockLogs():
        forms = derivatives(smiles, random.choice(["tms", "tms", "meox-tms"]))
    return standardise(random.choice(forms)[1]) if forms else None


def _class_of(atom: Chem.Atom) -> str:
    return atom.GetSymbol().lower() if atom.GetIsAromatic() else atom.GetSymbol()


def _partings(molecule: Chem.Mol, random: Random) -> Iterator[tuple[_Piece, _Piece]]:
    """The larger and the smaller piece on either side of a few bonds."""
    pairs = molecule.GetSubstructMatches(_SINGLE_ACYCLIC)
    for pair in random.sample(pairs, min(len(pairs), _SITES)):
        atoms = [molecule.GetAtomWithIdx(index) for index in pair]
        if all(atom.GetFormalCharge() for atom in atoms):
            continue
        bond = molecule.GetBondBetweenAtoms(*pair).GetIdx()
        parted = Chem.FragmentOnBonds(molecule, [bond], dummyLabels=[(0, 0)])
        pieces = []
        for members in sorted(Chem.GetMolFrags(parted), key=len, reverse=True):
            own, other = atoms if pair[0] in members else atoms[::-1]
            text = Chem.MolFragmentToSmiles(parted, members).replace("*", _MARKER)
            pieces.append((text, _class_of(own), _class_of(other)))
        yield pieces[0], pieces[1]


def _hydrogen_sites(molecule: Chem.Mol, random: Random) -> Iterator[_Piece]:
    sites = [atom for atom in molecule.GetAtoms() if atom.GetNumImplicitHs()]
    for atom in random.sample(sites, min(len(sites), _SITES // 2)):
        marked, marker = Chem.RWMol(molecule), Chem.Atom(0)
        marker.SetAtomMapNum(1)
        marked.AddBond(atom.GetIdx(), marked.AddAtom(marker), Chem.BondType.SINGLE)
        Chem.SanitizeMol(marked)
        yield Chem.MolToSmiles(marked), _class_of(atom), None
