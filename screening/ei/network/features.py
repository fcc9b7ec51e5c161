"""A batch of molecules as the arrays that the network reads."""

import numpy as np
from numpy.typing import NDArray

from screening.chem.formulas import COLUMN_OF_ATOMIC_NUMBER, ELEMENTS, MASS_NUMBERS
from screening.chem.graphs import Graphs
from screening.ei.network import atoms
from screening.ei.network.cuts import find_cuts, find_fragments
from screening.ei.network.plan import Shape
from screening.ei.network.subformulas import MOST_GAINED, SATURATIONS, SHIFTS, find_subformulas
from screening.learning.operations import Array

# Raise this whenever an array changes its meaning: weights are of no use with other features.
VERSION = 1

# Each name begins with its level, the thing that it has a row for: molecule, atom, edge, cut, member, fragment
# or formula.
Features = dict[str, NDArray]
Batch = dict[str, Array]  # The same, in the library and on the device of the network.

_USUAL_VALENCES = np.array([4, 1, 3, 1, 1, 1, 1, 3, 2, 3, 2, 4])
_HYPERVALENT = np.isin(ELEMENTS, ("Br", "Cl", "I", "P", "S", "Si"))


def featurise(graphs: Graphs, shape: Shape) -> Features:
    """The molecules must be in range, and there must be at least one."""
    totals, sizes = graphs.counts, np.diff(graphs.atom_start)
    codes, bonds = atoms.atom_codes(graphs), atoms.bond_codes(graphs)
    hashes, weights = atoms.environments(
        graphs.atom_start, codes, graphs.atom_ring, graphs.bond_atoms, graphs.bond_order
    )
    distances, shells = atoms.distances_and_shells(
        graphs.atom_start, graphs.neighbour_start, graphs.neighbour, atoms.shell_classes(graphs), int(sizes.max())
    )
    cuts = find_cuts(graphs)
    fragments = find_fragments(graphs.atom_start, cuts, distances, shape.fragments)
    formulas = find_subformulas(totals, _valences(graphs), cuts, fragments, shape.formulas)

    cut_molecule, formula_molecule = _owners(cuts.start), _owners(formulas.start)
    # The fragments begin with each cut's sides, in the order of what they lose.
    sides = fragments.start[cut_molecule] + 2 * (np.arange(len(cuts.kind)) - cuts.start[cut_molecule])
    sides = np.stack([sides, np.maximum(sides - 1, fragments.start[cut_molecule])], axis=1)
    missing = formulas.saturated[formulas.of_fragment] - formulas.fragment_hydrogens
    saturation = np.clip(missing, 0, SATURATIONS - 1)
    lowest_shift = MOST_GAINED + 1 - SHIFTS
    arrays = {
        "molecule_size": sizes.astype(np.float32),
        "molecule_counts": np.log1p(totals, dtype=np.float32),
        "molecule_mass": totals @ MASS_NUMBERS,
        "atom_molecule": graphs.atom_molecule,
        "atom_codes": codes,
        "atom_hashes": hashes,
        "atom_weights": weights,
        "atom_shells": shells,
        "edge_source": graphs.neighbour,
        "edge_target": _owners(graphs.neighbour_start),
        "edge_code": bonds[graphs.neighbour_bond],
        "cut_molecule": cut_molecule,
        "cut_atoms": cuts.atoms,
        "cut_codes": cuts.kind[:, None] * atoms.BOND_CODES + np.append(bonds, 0)[cuts.bonds],
        "cut_real": (cuts.kind > 0).astype(np.float32),
        "cut_sizes": np.stack([cuts.inner_size, sizes[cut_molecule] - cuts.inner_size], 1, dtype=np.float32),
        "cut_formulas": formulas.of_fragment[sides],
        "cut_saturations": saturation[sides],
        "member_cut": cuts.member_cut,
        "member_atom": cuts.member_atom,
        "fragment_lost": fragments.lost,
        "fragment_codes": np.stack([saturation, SATURATIONS + fragments.span], 1),
        "fragment_formula": formulas.of_fragment,
        "fragment_slot": formulas.fragment_hydrogens + lowest_shift - formulas.fewest[formulas.of_fragment],
        "formula_molecule": formula_molecule,
        "formula_counts": formulas.counts,
        "formula_masses": formulas.masses,
        "formula_fewest": formulas.fewest,
        "formula_codes": formulas.codes,
        "formula_hashes": formulas.hashes,
    }
    if shape.relative_width:
        arrays["formula_relatives"] = formulas.relatives
    if shape.attention_heads:
        seated = distances[:, : atoms.SEATS - 1]
        arrays["atom_place"] = np.arange(len(codes)) - graphs.atom_start[graphs.atom_molecule]
        arrays["atom_distances"] = np.pad(
            seated, ((0, 0), (0, atoms.SEATS - seated.shape[1])), constant_values=atoms.FAR
        )
    return {name: a.astype(np.int32) if a.dtype == np.int64 else a for name, a in arrays.items()}


def conditions(energy_ev: NDArray, instrument: NDArray) -> Features:
    """How each molecule is measured. At 70 eV and on no instrument in particular, all is zero."""
    energy = np.clip(energy_ev, 10, 70)
    return {
        "molecule_energy": np.stack([np.log(70 / energy), 35 / energy - 0.5], 1, dtype=np.float32),
        "molecule_instrument": instrument.astype(np.int32)[:, None],
    }


def _owners(start: NDArray[np.int32]) -> NDArray[np.int32]:
    return np.repeat(np.arange(len(start) - 1, dtype=np.int32), np.diff(start))


def _valences(graphs: Graphs) -> NDArray[np.int64]:
    """The most bonds that each element makes in each molecule's ions."""
    valences = np.tile(_USUAL_VALENCES, (len(graphs), 1))
    column = COLUMN_OF_ATOMIC_NUMBER[graphs.element]
    raised = np.flatnonzero(_HYPERVALENT[column] & (graphs.valence > _USUAL_VALENCES[column]))
    # In steps of two, which keeps the parity of the electron count.
    extra = (graphs.valence[raised] - _USUAL_VALENCES[column[raised]] + 1) // 2 * 2
    np.maximum.at(valences, (graphs.atom_molecule[raised], column[raised]), _USUAL_VALENCES[column[raised]] + extra)
    return valences
