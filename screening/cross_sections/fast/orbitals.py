"""What the network's outputs mean: an ionization energy for each site, and effective orbitals for BEB.

Each atom spreads its electrons, and its hydrogens', over bands of fixed binding and kinetic energy. Whatever it
chooses, the curve is then a BEB curve of the right number of electrons, which starts at the ionization energy and
grows in proportion to the molecule.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from screening.chem.elements import OUTER_ELECTRONS
from screening.chem.graphs import Graphs
from screening.cross_sections.beb import orbital_beb
from screening.learning.batches import Batch
from screening.learning.operations import Array, beside, library, softmax, take

_VALENCE_EV = np.array([7.5, 9, 10, 11, 12, 13, 14, 15.5, 17.5, 20, 24, 31, 44])
# Each valence band comes with two ratios U/B, and a mix of them stands for any between.
_KINETIC_RATIOS = np.array([0.7, 7.0])
_CORE_EV = np.array([65.0, 110, 190, 320, 600, 2500])  # The last is out of reach.
_CORE_KINETIC_RATIO = 1.4

# The columns of the outputs. The offsets serve only to learn from labels that are not vertical ionization energies.
SITE, ROUGH_OFFSET, RELAXATION = range(3)
_VALENCE = slice(3, 3 + len(_VALENCE_EV) * len(_KINETIC_RATIOS))
_CORE = slice(_VALENCE.stop, _VALENCE.stop + len(_CORE_EV))
OUTPUTS = _CORE.stop

SOFTNESS_EV = 0.12
_CORE_PRIOR = np.linspace(-1.5, 1.5, len(_CORE_EV), dtype=np.float32)


class Electrons(NamedTuple):
    valence: Array  # Of each atom with its hydrogens.
    core: Array
    outermost: Array  # Of each molecule: the fewest that are bound by just the ionization energy.

    @classmethod
    def of(cls, graphs: Graphs) -> "Electrons":
        outer = OUTER_ELECTRONS[graphs.element]
        valence = outer + graphs.hydrogens - graphs.charge
        counts = valence, graphs.element - outer, 2 - graphs.sum_atoms(valence) % 2
        return cls(*(count.astype(np.float32) for count in counts))


def site_energies(outputs: Array) -> Array:
    return 11.5 + 2 * outputs[:, SITE]


def ionization_energies(outputs: Array, batch: Batch) -> Array:
    """Vertical, in eV: a little below that of the easiest site if others come close."""
    return -batch.soft_max(-site_energies(outputs), SOFTNESS_EV)


def band_curves(energies: NDArray) -> NDArray[np.float32]:
    """One electron's cross section in each band, shaped (bands, energies)."""
    core = orbital_beb(energies, _CORE_EV, _CORE_EV * _CORE_KINETIC_RATIO, 1)
    return np.concatenate([*outer_curves(energies, _VALENCE_EV), core], dtype=np.float32)


def outer_curves(energies: NDArray, binding: NDArray) -> NDArray[np.float32]:
    """One electron's cross section at each binding energy, shaped (binding, kinetic ratios, energies)."""
    return orbital_beb(energies, binding[:, None], binding[:, None] * _KINETIC_RATIOS, 1).astype(np.float32)


def totals(
    outputs: Array, batch: Batch, electrons: Electrons, ionization_energy: Array, bands: Array, outer: Array
) -> Array:
    """Each molecule's curve, from `band_curves` and the `outer_curves` of its ionization energy."""
    # Transposed, since a softmax over short rows is slow.
    xp, scores = library(outputs), outputs.T.reshape(-1).reshape(OUTPUTS, -1)
    valence = batch.sum((softmax(scores[_VALENCE], 0) * take(electrons.valence, batch.atoms)).T)
    core = softmax(scores[_CORE] + beside(scores, _CORE_PRIOR[:, None]), 0)
    core = batch.sum((core * take(electrons.core, batch.atoms)).T)
    valence = valence.reshape(len(batch), len(_VALENCE_EV), len(_KINETIC_RATIOS))

    # The outermost orbital takes the least bound electrons, and all that would be bound less than it.
    held = valence.sum(2)
    wanted = take(electrons.outermost, batch.rows)[:, None] - (held.cumsum(1) - held)
    too_shallow = beside(outputs, _VALENCE_EV) <= ionization_energy[:, None]
    moved = valence * xp.where(too_shallow, 1, (wanted / (held + 1e-6)).clip(0, 1))[..., None]
    bound = xp.concatenate([(valence - moved).reshape(len(batch), -1), core], 1)
    return bound @ bands + (moved.sum(1)[..., None] * outer).sum(1)
