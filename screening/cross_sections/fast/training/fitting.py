"""Fit the estimators together, without some molecules."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from screening.chem.graphs import Graphs
from screening.cross_sections.fast import orbitals
from screening.cross_sections.fast.ion_features import ion_features
from screening.cross_sections.fast.model import Domain, FastModel, estimate_curves
from screening.cross_sections.fast.thermochemistry import Thermochemistry
from screening.cross_sections.fast.training.network import Labels, fit_network
from screening.cross_sections.fast.training.recipe import Recipe
from screening.cross_sections.fast.training.tables import Tables, stacked
from screening.cross_sections.fast.training.thermochemistry import fit_thermochemistry
from screening.cross_sections.fast.training.thresholds import fit_perceptron
from screening.learning.domain import count_features
from screening.learning.fitting import Schedule
from screening.learning.network import Shape


@dataclass(frozen=True)
class Training:
    tables: Tables
    labels: Labels
    recipe: Recipe

    @cached_property
    def molecules(self) -> list[str]:
        return sorted({*self.labels.energies.index, *self.tables.appearance["smiles"]})

    @cached_property
    def thermochemistry(self) -> Thermochemistry:
        return fit_thermochemistry(self.tables.enthalpies)

    def fit(self, unseen: set[str], progress: Callable[[int, int], None]) -> FastModel:
        """No orbital, ionization energy or appearance energy of the `unseen` molecules is used."""
        settings, seed, usable = self.recipe.network, self.recipe.seed, ~self.labels.energies.index.isin(unseen)
        shape = Shape(orbitals.OUTPUTS, settings.width, settings.layers)
        schedule = Schedule(settings.epochs, settings.batch_size, settings.rate, settings.weight_decay, seed)
        network = fit_network(self.labels, usable, shape, schedule, progress)

        measured = self.tables.appearance[~self.tables.appearance["smiles"].isin(unseen)]
        graphs, molecule, counts = ions_of(measured)
        thresholds = estimate_curves(network, graphs, np.empty(0))[0]
        features, _ = ion_features(graphs, molecule, counts, thresholds, self.thermochemistry)
        above = measured["energy"].to_numpy() - thresholds[molecule]
        perceptron = fit_perceptron(features, above, self.recipe.thresholds, seed)

        computed = self.labels.graphs.take(usable & self.labels.computed)
        domain = Domain(count_features(computed), int(np.diff(self.labels.graphs.atom_start)[usable].max()))
        return FastModel(network, self.thermochemistry, perceptron, domain)


def ions_of(appearance: pd.DataFrame) -> tuple[Graphs, NDArray[np.integer], NDArray[np.integer]]:
    molecule, smiles = pd.factorize(appearance["smiles"])
    return Graphs.from_smiles(smiles.tolist()), molecule, stacked(appearance["counts"])
