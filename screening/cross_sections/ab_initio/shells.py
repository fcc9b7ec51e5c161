"""B, U and N for BEB: the orbitals, with a real ionization energy and the heavy-atom correction."""

import numpy as np
from numpy.typing import NDArray

from screening.chem.conformers import with_hydrogens
from screening.chem.elements import OUTER_ELECTRONS
from screening.errors import Rejected
from screening.quantum import coupled_cluster
from screening.quantum.molecule import Molecule
from screening.quantum.orbitals import orbitals

# The last element of each period, and the principal quantum number that divides U there. Beyond krypton a core
# potential leaves one shell under the valence shell, as in the third period.
_LAST_OF_PERIOD, _DIVISOR = np.array([10, 18, 36]), np.array([1, 3, 4, 3])
_DEGENERATE_EV = 0.1


def shells(
    smiles: str, molecule: Molecule, ionization_energy: float | None = None
) -> tuple[list[float], list[float], list[int]]:
    """Binding and kinetic energies in eV and occupations, from the outermost orbital inward."""
    found = orbitals(molecule)
    binding, valence = found.binding.copy(), ~found.core
    if _is_tiny(molecule):
        # What remains of the error is mostly the small basis set's, which the valence orbitals share.
        exact = coupled_cluster.vertical_ionization_energy(molecule)
        binding[valence] += exact - binding.min()
    if ionization_energy is not None:
        binding[binding < max(binding.min() + _DEGENERATE_EV, ionization_energy)] = ionization_energy
    if binding.min() <= 0:
        raise Rejected("not converged: an electron is unbound")
    divisors = 1 + np.clip(found.shares, 0, 1) @ _excess_divisors(smiles, molecule)
    kinetic = np.where(valence, found.kinetic / divisors, found.kinetic)
    order = np.argsort(binding)
    return binding[order].round(3).tolist(), kinetic[order].round(1).tolist(), found.occupation[order].tolist()


def _is_tiny(molecule: Molecule) -> bool:
    """An atom, a diatomic, or a hydride of one atom."""
    return len(molecule.numbers) <= 2 or np.count_nonzero(molecule.numbers > 1) == 1


def _excess_divisors(smiles: str, molecule: Molecule) -> NDArray[np.float64]:
    """For each atom, n - 1 times the part of its octet that is lone pairs.

    The radial nodes of a heavy atom's orbitals raise U far above what the incoming electron gains near the atom.
    Dividing by n mends that in atom-like orbitals, and overshoots in bonds.
    """
    atoms = with_hydrogens(smiles).GetAtoms()
    shared = np.array([atom.GetTotalValence() + atom.GetFormalCharge() for atom in atoms])
    lone_pairs = np.maximum(OUTER_ELECTRONS[molecule.numbers] - shared, 0) // 2
    return (_DIVISOR[np.searchsorted(_LAST_OF_PERIOD, molecule.numbers)] - 1) * lone_pairs / 4
