"""A batch of molecular graphs as flat arrays: what every model starts from."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray

from screening.chem import perception
from screening.chem import smiles as columns
from screening.chem.formulas import COLUMN_OF_ATOMIC_NUMBER, ELEMENTS, HYDROGEN, MASS_NUMBERS

Integers = NDArray[np.int32]


@dataclass(frozen=True, eq=False)
class Graphs:
    """Molecule i owns atoms `atom_start[i]:atom_start[i + 1]`, and bonds likewise.

    Atom indices count through the whole batch, in the order of the SMILES. Hydrogens are counted on their
    atom and are not atoms themselves, unless they are labelled or have no other atom to sit on (H, H2).
    Every array is contiguous int32, and flags are 0 or 1.
    """

    smiles: Sequence[str]
    atom_start: Integers
    bond_start: Integers

    element: Integers  # The atomic number.
    hydrogens: Integers
    charge: Integers
    aromatic: Integers
    isotope: Integers  # The mass number of a label, else 0.
    chiral: Integers
    radicals: Integers
    degree: Integers  # Without hydrogens.
    valence: Integers  # With hydrogens.
    hybridization: Integers  # The constants of `perception`.
    atom_ring: Integers  # The size of the smallest ring, else 0.

    bond_atoms: Integers  # Two columns.
    bond_order: Integers  # 1, 2, 3, or 4 for aromatic.
    conjugated: Integers
    stereo: Integers  # A double bond whose geometry is stated.
    bond_ring: Integers

    neighbour_start: Integers  # Atom a's slots in the next two arrays begin here.
    neighbour: Integers
    neighbour_bond: Integers

    @classmethod
    def from_smiles(cls, smiles: Sequence[str]) -> "Graphs":
        """From canonical SMILES, as `standardise` gives them."""
        text = np.frombuffer("\n".join([*smiles, ""]).encode(), np.uint8)
        atom_start, bond_start, atoms, bonds = columns.read_smiles(text, len(smiles))
        neighbours = perception.adjacency(atoms, bonds)
        perception.assign_valences(atoms, bonds)
        perception.assign_rings(atoms, bonds, *neighbours)
        perception.assign_conjugation(atoms, bonds, *neighbours)
        perception.assign_geometry(atoms, bonds)
        by_atom, by_bond = atoms.T.copy(), bonds.T.copy()
        return cls(
            smiles,
            atom_start,
            bond_start,
            element=by_atom[columns.ELEMENT],
            hydrogens=by_atom[columns.HYDROGENS],
            charge=by_atom[columns.CHARGE],
            aromatic=by_atom[columns.AROMATIC],
            isotope=by_atom[columns.ISOTOPE],
            chiral=by_atom[columns.CHIRAL],
            radicals=by_atom[columns.RADICALS],
            degree=by_atom[columns.DEGREE],
            valence=by_atom[columns.VALENCE],
            hybridization=by_atom[columns.HYBRIDIZATION],
            atom_ring=by_atom[columns.ATOM_RING],
            bond_atoms=bonds[:, : columns.END + 1].copy(),
            bond_order=by_bond[columns.ORDER],
            conjugated=by_bond[columns.CONJUGATED],
            stereo=by_bond[columns.STEREO],
            bond_ring=by_bond[columns.BOND_RING],
            neighbour_start=neighbours[0],
            neighbour=neighbours[1],
            neighbour_bond=neighbours[2],
        )

    def __len__(self) -> int:
        return len(self.smiles)

    def take(self, molecules: ArrayLike) -> "Graphs":
        """The molecules that an index array or a mask picks."""
        return Graphs.from_smiles([self.smiles[index] for index in np.arange(len(self))[np.asarray(molecules)]])

    @cached_property
    def atom_molecule(self) -> Integers:
        return np.repeat(np.arange(len(self), dtype=np.int32), np.diff(self.atom_start))

    @cached_property
    def bond_molecule(self) -> Integers:
        return np.repeat(np.arange(len(self), dtype=np.int32), np.diff(self.bond_start))

    @property
    def pi_bonds(self) -> Integers:
        """Each atom's valence beyond its single bonds: 1 for a double bond, 2 for a triple bond or two double ones."""
        return self.valence - self.degree - self.hydrogens

    def sum_atoms(self, values: NDArray) -> NDArray[np.int64]:
        """Each molecule's sum of an integer or a flag given for every atom."""
        return np.bincount(self.atom_molecule, values, len(self)).astype(np.int64)

    @cached_property
    def counts(self) -> NDArray[np.int64]:
        """Each molecule's formula over ELEMENTS. Other elements are left out."""
        column = COLUMN_OF_ATOMIC_NUMBER[self.element]
        cells = (self.atom_molecule.astype(np.int64) * len(ELEMENTS) + column)[column >= 0]
        counts = np.bincount(cells, minlength=len(self) * len(ELEMENTS)).reshape(-1, len(ELEMENTS))
        counts[:, HYDROGEN] += self.sum_atoms(self.hydrogens)
        return counts

    @property
    def nominal_mass(self) -> NDArray[np.int64]:
        """Of `counts`."""
        return self.counts @ MASS_NUMBERS
