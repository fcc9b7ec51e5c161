"""Linear corrections that take computed energies to the scale of the measured enthalpies.

GFN2-xTB is hundreds of kJ/mol off for a proton, by an amount that depends mostly on the kind of site.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from screening.chem.graphs import Graphs
from screening.chem.perception import SP, SP3
from screening.cims.thermochemical.dataset import Dataset, Values
from screening.cims.thermochemical.estimator import ACIDITY, AFFINITY, BROMIDE
from screening.errors import ScreeningError
from screening.learning.regression import huber_fit

_UNIT = 100.0
_RIDGE = 0.05
_OUTLIER = 10.0  # In kJ/mol. A larger residual counts only linearly.


class Corrected(NamedTuple):
    dft: Values  # Molecules by the three energies.
    sites: Values  # Atoms by affinity and acidity.
    bromide: Values


def corrected(data: Dataset, usable: NDArray[np.bool_]) -> Corrected:
    """Every computed energy, by corrections fitted to the `usable` molecules alone."""
    measured = np.where(usable[:, None], data.measured, np.nan)
    dft = data.dft + dft_offsets(data.dft, measured)
    truth = np.where(np.isnan(measured) & usable[:, None], dft, measured)
    sites = np.column_stack([_sites(data, head, truth[:, head]) for head in (AFFINITY, ACIDITY)])
    energy, charge = data.bromide.T
    # xTB underrates a plain hydrogen bond, and overrates a complex in which bromide gives up much of its charge.
    terms = np.column_stack(
        [np.ones(len(energy)), energy / _UNIT, 3 * np.minimum(1 + charge, 0.3), _has_donor(data.graphs)]
    )
    return Corrected(dft, sites, energy + terms @ _fitted(terms, truth[:, BROMIDE] - energy))


def dft_offsets(dft: Values, measured: Values) -> Values:
    """What makes an enthalpy of each electronic energy: mostly a proton's zero-point energy.

    Bromide gets none: it has no measurements here, and the vibrations that it adds are soft.
    """
    gaps = [(measured - dft)[:, head] for head in (AFFINITY, ACIDITY)]
    if not all(np.isfinite(gap).any() for gap in gaps):
        raise ScreeningError(
            "Too few DFT labels have a measured value: add samples of both tables to the recipe's `dft`."
        )
    return np.array([*map(np.nanmedian, gaps), 0.0])


def _sites(data: Dataset, head: int, truth: Values) -> Values:
    energy, charge = data.sites[:, head].T
    kinds, traits = _site_kinds(data.graphs)
    spread = (energy - np.nanmean(energy)) / _UNIT
    terms = np.column_stack([np.ones(len(energy)), spread, charge, kinds, 0.5 * kinds * spread[:, None], traits])
    values = energy
    for _ in range(3):  # The correction may change which site is best.
        atoms = data.best(values, head)[1]
        values = energy + terms @ _fitted(terms[atoms], truth - energy[atoms])
    return values


def _site_kinds(graphs: Graphs) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    element, saturated = graphs.element, graphs.pi_bonds == 0
    halogen, heavy = np.isin(element, (17, 35, 53)), np.isin(element, (14, 15, 16))
    kinds = [
        *((element == number) & flag for number in (6, 7, 8) for flag in (saturated, ~saturated)),
        halogen | (element == 9),
        heavy,
    ]
    atom = np.repeat(np.arange(len(element)), np.diff(graphs.neighbour_start))

    def beside(flags: NDArray[np.bool_]) -> NDArray[np.bool_]:
        return np.bincount(atom, flags[graphs.neighbour], len(element)) > 0

    carbon = element == 6
    traits = [
        graphs.hybridization == SP,
        *((element == 8) & beside(element == number) for number in (7, 14, 15, 16)),
        carbon & (graphs.hybridization == SP3) & beside(~saturated),
        carbon & beside(halogen),
        carbon & beside(np.isin(element, (7, 8, 9))),
        np.isin(element, (1, 5, 14)),
    ]
    return np.column_stack(kinds), np.column_stack(traits)


def _has_donor(graphs: Graphs) -> NDArray[np.bool_]:
    return graphs.sum_atoms((graphs.element != 6) & (graphs.hydrogens > 0)) > 0


def _fitted(terms: Values, targets: Values) -> NDArray[np.floating]:
    """Huber's regression, with a ridge on all but the first term, which is the constant."""
    known = np.isfinite(targets) & np.isfinite(terms).all(axis=1)
    if not known.any():
        raise ScreeningError("No xTB label has a measured or DFT value: add samples of both to the recipe.")
    return huber_fit(terms[known], targets[known], _RIDGE * (np.arange(terms.shape[1]) > 0), _OUTLIER, rounds=20)
