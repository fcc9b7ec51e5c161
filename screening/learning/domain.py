"""Kinds of atom and bond that a model has had too few examples of."""

from collections.abc import Iterator, Mapping

import numpy as np
from numpy.typing import NDArray

from screening.chem.elements import SYMBOLS
from screening.chem.graphs import Graphs

FEWEST_MOLECULES = 3
_BOND_SIGNS = " -=#:"
_BASE = 128


def count_features(graphs: Graphs) -> dict[str, int]:
    """The number of molecules with each kind of atom and bond."""
    return {name: len(np.unique(owners[kinds == kind])) for name, kind, kinds, owners in _features(graphs)}


def unfamiliar(graphs: Graphs, counts: Mapping[str, int]) -> NDArray[np.object_]:
    """Each molecule's features that fewer than FEWEST_MOLECULES of the counted molecules had, as text; else None."""
    flags = np.full(len(graphs), None, object)
    for name, kind, kinds, owners in _features(graphs):
        if counts.get(name, 0) < FEWEST_MOLECULES:
            add_flag(flags, np.unique(owners[kinds == kind]), name)
    return flags


def add_flag(flags: NDArray[np.object_], members: NDArray, text: str) -> None:
    """After any that the molecules have already. `members` is a mask, or distinct indices."""
    flags[members] = [f"{earlier}, {text}" if earlier else text for earlier in flags[members]]


def _features(graphs: Graphs) -> Iterator[tuple[str, int, NDArray[np.integer], NDArray[np.integer]]]:
    """Each feature that occurs: its name, its code, and the code and the molecule of every atom or bond."""
    atoms = (graphs.element * _BASE + graphs.valence) * 2 + (graphs.radicals > 0)
    for kind in np.flatnonzero(np.bincount(atoms)).tolist():
        element, valence = divmod(kind // 2, _BASE)
        yield f"{SYMBOLS[element]}{' radical' * (kind % 2)} of valence {valence}", kind, atoms, graphs.atom_molecule
    begin, end = graphs.element[graphs.bond_atoms].T
    bonds = (np.minimum(begin, end) * _BASE + np.maximum(begin, end)) * len(_BOND_SIGNS) + graphs.bond_order
    for kind in np.flatnonzero(np.bincount(bonds)).tolist():
        pair, order = divmod(kind, len(_BOND_SIGNS))
        name = f"{SYMBOLS[pair // _BASE]}{_BOND_SIGNS[order]}{SYMBOLS[pair % _BASE]} bond"
        yield name, kind, bonds, graphs.bond_molecule
