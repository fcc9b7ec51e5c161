"""Likely structures for a formula that a molecule may fall into.

A structure is a skeleton, with hydrogens and terminal halogens placed on it. The skeleton is a connected piece of the
parent's or, if it is small, any chain or triangle. The placings with the fewest unpaired electrons come first, and of
those the ones nearest to the parent's.
"""

from collections import Counter
from collections.abc import Iterator
from itertools import combinations, permutations
from typing import NamedTuple

from rdkit import Chem, rdBase

from screening.chem.elements import HIGHEST_VALENCE, LOWEST_VALENCE, OUTER_ELECTRONS, SYMBOLS

MOST_ISOMERS = 8
_MOST_REARRANGED, _MOST_PLACINGS = 4, 60
_MONOVALENT = {"H", "F", "Cl", "Br", "I"}
_BONDS = Chem.BondType.SINGLE, Chem.BondType.DOUBLE, Chem.BondType.TRIPLE

Placing = tuple[tuple[int, str], ...]  # Sorted pairs of a skeleton atom and what sits on it.


class _Skeleton(NamedTuple):
    symbols: tuple[str, ...]
    bonds: tuple[tuple[int, int], ...]
    inherited: Placing = ()


def isomers(parent: Chem.Mol, counts: Counter[str], charge: int) -> list[str]:
    """As SMILES, best first. They say what is bonded to what, and leave the charge out where valences allow."""
    atoms = list(Chem.AddHs(parent).GetAtoms())
    central = {atom.GetSymbol() for atom in atoms if atom.GetSymbol() not in _MONOVALENT or atom.GetDegree() > 1}
    frame = Counter({symbol: count for symbol, count in counts.items() if symbol in central})
    ligands = sorted((counts - frame).elements())
    if not frame:
        frame, ligands = Counter(ligands[:1]), ligands[1:]
    room = {symbol: _room(symbol, atoms, charge) for symbol in frame}
    ranks: dict[str, tuple[int, int]] = {}
    for skeleton in dict.fromkeys([*_pieces(atoms, central, frame), *_rearrangements(frame)]):
        for placing in _placings(skeleton, ligands, room):
            if drawn := _drawn(skeleton, placing, charge):
                smiles, unpaired = drawn
                rank = unpaired, _moved(placing, skeleton)
                ranks[smiles] = min(rank, ranks.get(smiles, rank))
    return sorted(ranks, key=lambda smiles: (ranks[smiles], smiles))[:MOST_ISOMERS]


def _room(symbol: str, atoms: list[Chem.Atom], charge: int) -> int:
    """The most neighbours that an atom may have."""
    number = SYMBOLS.index(symbol)
    onium = charge if OUTER_ELECTRONS[number] > 4 else 0
    in_parent = max(atom.GetDegree() for atom in atoms if atom.GetSymbol() == symbol)
    return max(int(LOWEST_VALENCE[number]) + onium, in_parent)


def _pieces(atoms: list[Chem.Atom], central: set[str], frame: Counter[str]) -> Iterator[_Skeleton]:
    usable = [atom for atom in atoms if atom.GetSymbol() in frame]
    for chosen in combinations(usable, frame.total()):
        symbols = tuple(atom.GetSymbol() for atom in chosen)
        if Counter(symbols) != frame:
            continue
        place = {atom.GetIdx(): at for at, atom in enumerate(chosen)}
        around = [(at, other) for at, atom in enumerate(chosen) for other in atom.GetNeighbors()]
        bonds = tuple((at, place[other.GetIdx()]) for at, other in around if place.get(other.GetIdx(), -1) > at)
        inherited = sorted((at, other.GetSymbol()) for at, other in around if other.GetSymbol() not in central)
        if len(Chem.GetMolFrags(_molecule(symbols, Counter(bonds)))) == 1:
            yield _Skeleton(symbols, bonds, tuple(inherited))


def _rearrangements(frame: Counter[str]) -> Iterator[_Skeleton]:
    size = frame.total()
    chain = tuple((at, at + 1) for at in range(size - 1))
    for symbols in permutations(sorted(frame.elements())) if size <= _MOST_REARRANGED else ():
        if symbols <= symbols[::-1]:
            yield _Skeleton(symbols, chain)
            if size == 3:
                yield _Skeleton(symbols, (*chain, (0, 2)))


def _placings(skeleton: _Skeleton, ligands: list[str], room: dict[str, int]) -> list[Placing]:
    """By a beam search, which adds one ligand at a time."""
    degrees = Counter(atom for bond in skeleton.bonds for atom in bond)
    free = [room[symbol] - degrees[at] for at, symbol in enumerate(skeleton.symbols)]
    beam: list[Placing] = [()] if min(free) >= 0 else []
    for ligand in ligands:
        grown = {
            tuple(sorted((*placing, (at, ligand))))
            for placing in beam
            for at, places in enumerate(free)
            if sum(holder == at for holder, _ in placing) < places
        }
        beam = sorted(grown, key=lambda placing: (_moved(placing, skeleton), placing))[:_MOST_PLACINGS]
    return beam


def _moved(placing: Placing, skeleton: _Skeleton) -> int:
    return (Counter(placing) - Counter(skeleton.inherited)).total()


def _drawn(skeleton: _Skeleton, placing: Placing, charge: int) -> tuple[str, int] | None:
    """The SMILES once loose electrons have paired into multiple bonds, and how many stay loose."""
    symbols = (*skeleton.symbols, *(ligand for _, ligand in placing))
    orders = Counter([*skeleton.bonds, *((at, len(skeleton.symbols) + n) for n, (at, _) in enumerate(placing))])
    degrees = Counter(atom for bond in orders for atom in bond)
    numbers = [SYMBOLS.index(symbol) for symbol in symbols]
    loose = [int(LOWEST_VALENCE[number]) - degrees[at] for at, number in enumerate(numbers)]
    onium = [at for at, number in enumerate(numbers) if loose[at] < 0 and HIGHEST_VALENCE[number] < degrees[at]]
    while open_bonds := [bond for bond in orders if min(loose[at] for at in bond) > 0 and orders[bond] < len(_BONDS)]:
        # An atom with one possible partner must take that one.
        choices = Counter(atom for bond in open_bonds for atom in bond)
        bond = min(open_bonds, key=lambda bond: (min(choices[at] for at in bond), orders[bond]))
        orders[bond] += 1
        for at in bond:
            loose[at] -= 1
    molecule = _molecule(symbols, orders)
    for at in onium[:charge]:
        if OUTER_ELECTRONS[numbers[at]]:
            molecule.GetAtomWithIdx(at).SetFormalCharge(1)
    with rdBase.BlockLogs():
        if Chem.SanitizeMol(molecule, catchErrors=True):
            return None
        return Chem.MolToSmiles(Chem.RemoveHs(molecule)), sum(max(electrons, 0) for electrons in loose)


def _molecule(symbols: tuple[str, ...], orders: Counter[tuple[int, int]]) -> Chem.Mol:
    molecule = Chem.RWMol()
    for symbol in symbols:
        molecule.GetAtomWithIdx(molecule.AddAtom(Chem.Atom(symbol))).SetNoImplicit(True)
    for (one, other), order in orders.items():
        molecule.AddBond(one, other, _BONDS[order - 1])
    return molecule.GetMol()
