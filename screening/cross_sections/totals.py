"""The total cross sections of a batch: from ab initio orbitals where there are any, and else estimated."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from screening.chem.graphs import Graphs
from screening.cross_sections.beb import beb
from screening.cross_sections.grid import ENERGIES_EV
from screening.cross_sections.species import AB_INITIO, FAST, Given

if TYPE_CHECKING:
    from screening.cross_sections.fast.model import FastModel

Result = dict[str, Any]  # What `ab_initio.calculate` gives, or {"rejected": reason}.


class Totals(NamedTuple):
    """One entry for each molecule, rejected or not."""

    reasons: NDArray[np.object_]
    ionization_energy: NDArray[np.float64]
    curves: NDArray[np.floating]  # In Å², at ENERGIES_EV.
    method: NDArray[np.object_]
    outside_domain: NDArray[np.object_]


def totals_of(
    graphs: Graphs, model: "FastModel", results: Sequence[Result | None], given: Mapping[int, Given]
) -> Totals:
    estimate = model.predict(graphs, ENERGIES_EV)
    totals = Totals(
        estimate.reasons.copy(),
        estimate.ionization_energy_ev.astype(float).round(2),
        estimate.totals.copy(),
        np.full(len(graphs), FAST, object),
        estimate.outside_domain.copy(),
    )
    for at, result in enumerate(results):
        if result and "rejected" in result:
            totals.reasons[at] = result["rejected"]
        elif result:
            onset = _onset(round(result["ionization_energy_ev"], 2), given.get(at, Given()))
            totals.reasons[at], totals.outside_domain[at], totals.method[at] = None, None, AB_INITIO
            totals.ionization_energy[at], totals.curves[at] = onset, _from_orbitals(result, onset)
    if moved := [at for at in given if not results[at] and not totals.reasons[at]]:
        onsets = np.array([_onset(totals.ionization_energy[at], given[at]) for at in moved])
        totals.ionization_energy[moved] = onsets
        totals.curves[moved] = model.predict(graphs.take(moved), ENERGIES_EV, onsets).totals
    totals.curves[totals.ionization_energy[:, None] >= ENERGIES_EV] = 0  # Rounding may have moved an onset.
    return totals


def _onset(own: float, given: Given) -> float:
    """A given threshold shows that the molecule is ionized there, if not before."""
    return given.ionization_energy or min([own, *given.thresholds.values()])


def _from_orbitals(result: Result, onset: float) -> NDArray[np.float64]:
    binding = np.array(result["binding_ev"])
    outermost = binding < binding.min() + 0.01
    binding = np.where(outermost, onset, np.maximum(binding, onset))
    return beb(ENERGIES_EV, binding, result["kinetic_ev"], result["occupation"])
