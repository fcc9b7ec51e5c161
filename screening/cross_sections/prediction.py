"""From molecules and their predicted ions to totals and channels."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from screening.chem.elements import SYMBOLS
from screening.chem.graphs import Graphs
from screening.cross_sections.channels import Channel, Ions, estimated_thresholds, particular_channels, with_protons
from screening.cross_sections.grid import AT_REFERENCE
from screening.cross_sections.notation import stored_form
from screening.cross_sections.species import Given
from screening.cross_sections.totals import Result, Totals, totals_of
from screening.errors import Rejected

if TYPE_CHECKING:
    from screening.cross_sections.fast.model import FastModel

PREDICTED, GIVEN, ATOM = "predicted spectrum", "given spectrum", "atom"


class Prediction(NamedTuple):
    totals: Totals
    ratios_from: NDArray[np.object_]
    # The channels of a library's many molecules are arrays, and those of the few of which more is known are lists.
    ions: Ions
    thresholds: NDArray[np.floating]
    particular: dict[int, list[Channel]]


def predict(
    graphs: Graphs, predicted: Ions, model: "FastModel", results: Sequence[Result | None], species: Mapping[str, Given]
) -> Prediction:
    given = {at: species[smiles] for at, smiles in enumerate(graphs.smiles) if smiles in species}
    totals = totals_of(graphs, model, results, given)
    done = ~totals.reasons.astype(bool)
    ions = with_protons(predicted.where(done[predicted.molecule]), graphs.counts, totals.curves[:, AT_REFERENCE])
    ratios_from = np.full(len(graphs), None, object)
    ratios_from[ions.molecule[np.diff(ions.molecule, prepend=-1) > 0]] = PREDICTED

    def estimate(molecule: NDArray[np.int64], counts: NDArray[np.uint8]) -> NDArray[np.floating]:
        return model.appearance_energies(graphs, molecule, counts, totals.ionization_energy)

    is_atom = graphs.sum_atoms(graphs.hydrogens + 1) == 1
    is_particular = is_atom | np.array([bool(result) or at in given for at, result in enumerate(results)])
    particular = {}
    for at in np.flatnonzero(is_particular & done).tolist():
        atoms, own, ratios = _atoms(graphs, at), given.get(at, Given()), ions.ratios_of(at)
        if is_atom[at]:
            ratios, ratios_from[at] = {stored_form(atoms): 1.0}, ATOM
        elif measured := own.own_ratios(predicted.ratios_of(at)):
            ratios, ratios_from[at] = measured, GIVEN
        if ratios:
            computed = (results[at] or {}).get("thresholds", [])
            try:
                particular[at] = particular_channels(
                    at, atoms, ratios, own, computed, estimate, totals.ionization_energy
                )
            except Rejected as reason:
                totals.reasons[at] = str(reason)
    ions = ions.where(~is_particular[ions.molecule])
    return Prediction(
        totals, ratios_from, ions, estimated_thresholds(ions, estimate, totals.ionization_energy), particular
    )


def _atoms(graphs: Graphs, molecule: int) -> Counter[str]:
    own = slice(graphs.atom_start[molecule], graphs.atom_start[molecule + 1])
    return Counter(SYMBOLS[element] for element in graphs.element[own]) + Counter(H=int(graphs.hydrogens[own].sum()))
