"""What the network's outputs mean: an ionization energy for each site, and effective orbitals for BEB.

Each atom spreads its electrons, and its hydrogens', over bands of fixed binding and kinetic energy. Whatever it
chooses, the curve is then a BEB curve of the right number of electrons, which starts at the ionization energy and
grows in proportion to the molecule.
"""

from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from screening.chem.elements import OUTER_ELECTRONS
from screening.chem.graphs import Graphs
from screening.cross_sections.beb import orbital_beb
from screening.learning.batches import Batch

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
_CORE_PRIOR = torch.linspace(-1.5, 1.5, len(_CORE_EV))


class Electrons(NamedTuple):
    valence: Tensor  # Of each atom with its hydrogens.
    core: Tensor
    outermost: Tensor  # Of each molecule: the fewest that are bound by just the ionization energy.

    @classmethod
    def of(cls, graphs: Graphs) -> "Electrons":
        outer = OUTER_ELECTRONS[graphs.element]
        valence = outer + graphs.hydrogens - graphs.charge
        counts = valence, graphs.element - outer, 2 - graphs.sum_atoms(valence) % 2
        return cls(*(torch.from_numpy(count.astype(np.float32)) for count in counts))


def site_energies(outputs: Tensor) -> Tensor:
    return 11.5 + 2 * outputs[:, SITE]


def ionization_energies(outputs: Tensor, batch: Batch) -> Tensor:
    """Vertical, in eV: a little below that of the easiest site if others come close."""
    return -batch.soft_max(-site_energies(outputs), SOFTNESS_EV)


def band_curves(energies: NDArray) -> Tensor:
    """One electron's cross section in each band, shaped (bands, energies)."""
    core = orbital_beb(energies, _CORE_EV, _CORE_EV * _CORE_KINETIC_RATIO, 1)
    return torch.cat([outer_curves(energies, _VALENCE_EV).flatten(0, 1), torch.from_numpy(core).float()])


def outer_curves(energies: NDArray, binding: NDArray) -> Tensor:
    """One electron's cross section at each binding energy, shaped (binding, kinetic ratios, energies)."""
    return torch.from_numpy(orbital_beb(energies, binding[:, None], binding[:, None] * _KINETIC_RATIOS, 1)).float()


def totals(
    outputs: Tensor, batch: Batch, electrons: Electrons, ionization_energy: Tensor, bands: Tensor, outer: Tensor
) -> Tensor:
    """Each molecule's curve, from `band_curves` and the `outer_curves` of its ionization energy."""
    valence = batch.sum(outputs[:, _VALENCE].softmax(1) * electrons.valence[batch.atoms, None])
    # Transposed, since torch is slow at a softmax over short rows.
    core = batch.sum(((outputs[:, _CORE] + _CORE_PRIOR).T.softmax(0) * electrons.core[batch.atoms]).T.contiguous())
    valence = valence.unflatten(1, (len(_VALENCE_EV), len(_KINETIC_RATIOS)))

    # The outermost orbital takes the least bound electrons, and all that would be bound less than it.
    held = valence.sum(2)
    wanted = electrons.outermost[batch.rows, None] - (held.cumsum(1) - held)
    too_shallow = torch.from_numpy(_VALENCE_EV) <= ionization_energy[:, None]
    moved = valence * torch.where(too_shallow, 1, (wanted / (held + 1e-6)).clamp(0, 1))[..., None]
    return torch.cat([(valence - moved).flatten(1), core], 1) @ bands + (moved.sum(1)[..., None] * outer).sum(1)
