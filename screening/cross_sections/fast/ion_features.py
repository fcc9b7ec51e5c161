"""What an appearance energy is estimated from.

Every feature is bounded, and none grows with the part of the molecule that takes no part in the reaction, since the
measured molecules are small.
"""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from screening.chem.formulas import CARBON, ELEMENTS, HYDROGEN
from screening.chem.graphs import Graphs
from screening.cross_sections.fast.cleavages import CLEAVAGE_FEATURES, cleavage_features
from screening.cross_sections.fast.thermochemistry import Thermochemistry, formula_keys, unsaturation

_COLUMNS = len(ELEMENTS)
_FORMULA_FEATURES = _COLUMNS + 6
_OWN = 18
FEATURES = _OWN + 2 * _FORMULA_FEATURES + CLEAVAGE_FEATURES
# How far above the ionization energy thermochemistry puts the threshold, in eV.
REACTION = 0
_MOST_COUNTED = 14
_SQUASHED = np.log1p(np.arange(_MOST_COUNTED + 1), dtype=np.float32)


def ion_features(
    graphs: Graphs,
    molecule: NDArray[np.integer],
    counts: NDArray[np.integer],
    ionization_energy: NDArray[np.floating],
    thermochemistry: Thermochemistry,
) -> tuple[NDArray[np.float32], NDArray[np.bool_]]:
    """A row for each ion, and whether it is a fragment rather than the molecular ion."""
    molecule, counts, whole = molecule.astype(np.int32), counts.astype(np.int16), graphs.counts.astype(np.int16)
    lost = whole.take(molecule, axis=0) - counts
    trend, (by_graph, correction) = thermochemistry.of_formulas(whole, 0)[0], thermochemistry.of_molecules(graphs)
    by_molecule = [
        ionization_energy,
        trend,
        by_graph + np.nan_to_num(correction),
        np.isfinite(correction),
        graphs.sum_atoms(graphs.aromatic),
        graphs.sum_atoms(graphs.atom_ring > 0),
        graphs.sum_atoms(graphs.radicals) > 0,
    ]
    features = _assemble(
        molecule,
        counts,
        lost,
        np.stack(by_molecule, axis=1, dtype=np.float32),
        *thermochemistry.of_formulas(counts, 1),
        *thermochemistry.of_formulas(lost, 0),
        cleavage_features(graphs, molecule, counts),
    )
    return features, formula_keys(lost, 0) != 0


@njit(cache=True, nogil=True)
def _assemble(
    molecule: NDArray[np.int32],
    counts: NDArray[np.int16],
    lost: NDArray[np.int16],
    by_molecule: NDArray[np.float32],
    ion_trend: NDArray[np.float32],
    ion_correction: NDArray[np.float32],
    loss_trend: NDArray[np.float32],
    loss_correction: NDArray[np.float32],
    cleavages: NDArray[np.float32],
) -> NDArray[np.float32]:
    features = np.empty((len(molecule), FEATURES), np.float32)
    for ion in range(len(molecule)):
        out = features[ion]
        ionization_energy, trend, by_graph, measured, aromatic, in_rings, radical = by_molecule[molecule[ion]]
        size = _describe(counts[ion], out, _OWN)
        lost_size = _describe(lost[ion], out, _OWN + _FORMULA_FEATURES)
        for feature in range(CLEAVAGE_FEATURES):
            out[FEATURES - CLEAVAGE_FEATURES + feature] = cleavages[ion, feature]

        ion_known, loss_known = not np.isnan(ion_correction[ion]), not np.isnan(loss_correction[ion])
        products = ion_trend[ion] + loss_trend[ion] - ionization_energy
        products += (ion_correction[ion] if ion_known else 0) + (loss_correction[ion] if loss_known else 0)
        # What sets the molecule apart from its formula's trend stays in a large product, and cancels.
        both = ion_known and loss_known
        reaction = products - (by_graph if both else trend)
        out[REACTION] = _within(reaction, -3, 25)
        out[1] = _within(reaction, -1, 4)
        out[2] = _within(products - by_graph - reaction, -3, 3)
        out[3] = _within(products - trend - reaction, -3, 3)
        out[4] = _within(ionization_energy, 7, 16) - 10
        out[5], out[6], out[7] = ion_known, loss_known, both
        out[8] = _within(ion_correction[ion], -2, 2) if ion_known else 0
        out[9] = _within(loss_correction[ion], -2, 2) if loss_known else 0
        out[10], out[11], out[12] = aromatic > 0, in_rings > aromatic, radical
        out[13] = min(size, lost_size) > 0 and max(size, lost_size) < min(aromatic, 6)
        out[14] = size < min(aromatic, 6)
        out[15] = lost_size == 0
        out[16] = size / max(size + lost_size, 1)
        out[17] = both and measured > 0
    return features


@njit(cache=True, nogil=True, inline="always")
def _describe(formula: NDArray[np.int16], out: NDArray[np.float32], first: int) -> int:
    """Returns the number of atoms other than hydrogen."""
    size = -formula[HYDROGEN]
    for column in range(_COLUMNS):
        out[first + column] = _SQUASHED[min(max(formula[column], 0), _MOST_COUNTED)]
        size += formula[column]
    rings, first = unsaturation(formula), first + _COLUMNS
    out[first] = _SQUASHED[min(max(size, 0), _MOST_COUNTED)]
    out[first + 1] = int(2 * rings) & 1
    out[first + 2] = _within(rings, -2, 6) / 2
    out[first + 3] = _within(rings / max(size, 1), -1, 2)
    out[first + 4] = min(formula[HYDROGEN] / (max(formula[CARBON], 0) + 1), 3) / 2
    out[first + 5] = rings < 0
    return size


@njit(cache=True, nogil=True, inline="always")
def _within(value: float, lowest: float, highest: float) -> float:
    return min(max(value, lowest), highest)
