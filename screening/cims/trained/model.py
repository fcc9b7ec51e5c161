"""A model that `train cims` made, behind the common interface."""

from pathlib import Path

import numpy as np
from pydantic import ValidationError
from rdkit import Chem

from screening.chem.graphs import Graphs
from screening.cims.adducts import Adduct
from screening.cims.models import MODELS
from screening.cims.prediction import Prediction, Reagent
from screening.cims.trained import descriptors
from screening.cims.trained.descriptors import Circular, Compounds, describable, prepared
from screening.cims.trained.domain import Domain
from screening.cims.trained.manifest import Manifest, Part
from screening.cims.trained.members import Forest, Member, Ridge, mean_prediction
from screening.errors import ScreeningError
from screening.learning.domain import unfamiliar
from screening.model_folders import MANIFEST

# The largest descriptors take 100 kB a molecule.
_BLOCK = 512


def load(folder: Path) -> "TrainedModel":
    return TrainedModel(folder)


class TrainedModel:
    def __init__(self, folder: Path) -> None:
        self.entries = _read_manifest(folder).reagents
        self.reagents = tuple(
            Reagent(entry.name, Adduct.parse(entry.ion) if entry.ion else None, entry.basis) for entry in self.entries
        )
        members = {file: each for entry in self.entries for part in entry.parts for file, each in part.members.items()}
        self._descriptors = {descriptor for settings in members.values() for descriptor in settings.descriptors}
        self.domains = [Domain.load(folder / entry.domain) for entry in self.entries]
        self._members: dict[str, Member] = {
            file: (settings, (Forest if settings.learner == "forest" else Ridge).load(folder / file))
            for file, settings in members.items()
        }
        example = self._described(["CCO"])[0].matrices(self._descriptors)
        if any(settings.features(example).shape[1] != fitted.width for settings, fitted in self._members.values()):
            raise ScreeningError(f"{folder} was trained on other descriptors than this version's: train it again.")

    def predict(self, graphs: Graphs) -> Prediction:
        shape = len(graphs), len(self.entries)
        reasons, flags = np.full(len(graphs), None, object), np.full(shape, None, object)
        p_detect, log_signal = np.full(shape, np.nan), np.full(shape, np.nan)
        masses = nominal_masses(graphs)
        for first in range(0, len(graphs), _BLOCK):
            block = slice(first, first + _BLOCK)
            compounds, reasons[block] = self._described(list(graphs.smiles[block]))
            rows = first + np.flatnonzero(~reasons[block].astype(bool))
            for column, (entry, domain) in enumerate(zip(self.entries, self.domains, strict=True)):
                p_detect[rows, column] = self._predict(entry.detection, compounds)
                log_signal[rows, column] = self._predict(entry.signal, compounds)
                flags[rows, column] = domain.flags(compounds.matrix(Circular()), masses[rows])
        for column, entry in enumerate(self.entries):
            features = unfamiliar(graphs, entry.trained_on)
            flags[:, column] = np.where(features.astype(bool), features, flags[:, column])
        reach = np.array([entry.signal.reach if entry.signal else np.nan for entry in self.entries])
        return Prediction(reasons, p_detect, log_signal, log_signal - reach, log_signal + reach, flags)

    def _predict(self, part: Part | None, compounds: Compounds) -> np.ndarray | float:
        if part is None or not compounds.smiles:
            return np.nan
        return mean_prediction([self._members[file] for file in part.members], compounds.matrices(self._descriptors))

    def _described(self, smiles: list[str]) -> tuple[Compounds, np.ndarray]:
        embed = any(descriptor.NEEDS_GEOMETRY for descriptor in self._descriptors)
        return describable(smiles, [prepared(each, embed) for each in smiles])


def nominal_masses(graphs: Graphs) -> np.ndarray:
    """With any element, which `Graphs.nominal_mass` does not count."""
    table = Chem.GetPeriodicTable()
    mass_numbers = np.array([0, *map(table.GetMostCommonIsotope, range(1, graphs.element.max(initial=1) + 1))])
    return graphs.sum_atoms(mass_numbers[graphs.element] + graphs.hydrogens)


def _read_manifest(folder: Path) -> Manifest:
    try:
        manifest = Manifest.model_validate(MODELS.manifest(folder))
    except ValidationError:
        manifest = None
    if not manifest or not {file for entry in manifest.reagents for file in entry.files} <= set(manifest.files):
        raise ScreeningError(f"{folder / MANIFEST} is incomplete: train the model again.")
    if manifest.descriptors != descriptors.VERSION:
        raise ScreeningError(f"{folder} was trained on other descriptors than this version's: train it again.")
    return manifest
