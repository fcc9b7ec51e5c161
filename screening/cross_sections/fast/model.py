"""The fast estimators, and the folder that holds them."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from screening.chem.coverage import out_of_range
from screening.chem.graphs import Graphs
from screening.cross_sections.fast import orbitals
from screening.cross_sections.fast.ion_features import ion_features
from screening.cross_sections.fast.models import HEAVIEST, MODELS, REPORT
from screening.cross_sections.fast.thermochemistry import Thermochemistry
from screening.cross_sections.fast.thresholds import Perceptron
from screening.errors import ScreeningError
from screening.learning.batches import Batch
from screening.learning.domain import add_flag, unfamiliar
from screening.learning.network import GraphNetwork
from screening.model_folders import MANIFEST

if TYPE_CHECKING:
    import pandas as pd

# Raise this whenever the bands or the ions' features change their meaning.
VERSION = 1
_NETWORK, _THERMOCHEMISTRY, _PERCEPTRON = _FILES = "network.safetensors", "thermochemistry.npz", "thresholds.npz"


class Estimate(NamedTuple):
    """One entry for each molecule. The numbers of a reject are NaN."""

    reasons: NDArray[np.object_]  # Why there is no estimate; else None.
    ionization_energy_ev: NDArray[np.float32]  # Vertical.
    totals: NDArray[np.float32]  # In Å², at each energy.
    outside_domain: NDArray[np.object_]  # What training lacked, such as "P-Cl bond"; else None.


class Domain(NamedTuple):
    features: dict[str, int]  # The molecules with an ab initio label, counted by `learning.domain`.
    most_atoms: int  # Besides hydrogen, in a molecule with any label.

    def outside(self, graphs: Graphs) -> NDArray[np.object_]:
        flags = unfamiliar(graphs, self.features)
        add_flag(flags, np.diff(graphs.atom_start) > self.most_atoms, f"over {self.most_atoms} heavy atoms")
        return flags


@dataclass(frozen=True)
class FastModel:
    network: GraphNetwork
    thermochemistry: Thermochemistry
    perceptron: Perceptron
    domain: Domain
    folder: Path | None = None

    def predict(self, graphs: Graphs, energies: ArrayLike, ionization_energy_ev: ArrayLike = np.nan) -> Estimate:
        """An ionization energy that is given, and not NaN, replaces the estimated one, in the curve too."""
        reasons, energies = out_of_range(graphs, HEAVIEST), np.asarray(energies, float)
        thresholds = np.full(len(graphs), np.nan, np.float32)
        totals = np.full((len(graphs), len(energies)), np.nan, np.float32)
        flags, accepted = np.full(len(graphs), None, object), ~reasons.astype(bool)
        if accepted.any():
            given = np.broadcast_to(np.asarray(ionization_energy_ev, np.float32), len(graphs))[accepted]
            graphs = graphs if accepted.all() else graphs.take(accepted)
            thresholds[accepted], totals[accepted] = estimate_curves(self.network, graphs, energies, given)
            flags[accepted] = self.domain.outside(graphs)
        return Estimate(reasons, thresholds, totals, flags)

    def appearance_energies(
        self,
        graphs: Graphs,
        molecule: NDArray[np.integer],
        counts: NDArray[np.integer],
        ionization_energy_ev: ArrayLike,
    ) -> NDArray[np.float32]:
        """In eV, for ions given by their molecule's index and a subformula of it over ELEMENTS.

        None lies below its molecule's ionization energy, and the molecular ion's is that energy.
        """
        thresholds = np.asarray(ionization_energy_ev, np.float32)
        features, fragment = ion_features(graphs, molecule, counts, thresholds, self.thermochemistry)
        return thresholds[molecule] + self.perceptron.above_ionization(features) * fragment

    def held_out(self) -> "pd.DataFrame":
        """The errors that training found by folds."""
        import pandas as pd

        if self.folder is None or not (self.folder / REPORT).is_file():
            raise ScreeningError(f"The model has no {REPORT}: copy the whole folder, or train it again.")
        return pd.read_csv(self.folder / REPORT)

    def save(self, folder: Path, **about: Any) -> None:
        """The manifest goes last, since it marks the folder as a model."""
        self.network.save(folder / _NETWORK)
        self.thermochemistry.save(folder / _THERMOCHEMISTRY)
        self.perceptron.save(folder / _PERCEPTRON)
        manifest = {"kind": "fast", "files": _FILES, "version": VERSION, **about, "domain": self.domain._asdict()}
        (folder / MANIFEST).write_text(json.dumps(manifest, indent=2) + "\n")

    @classmethod
    def load(cls, folder: Path) -> "FastModel":
        manifest = MODELS.manifest(folder)
        if manifest.get("version") != VERSION:
            raise ScreeningError(f"{folder} was trained by another version of screening: train it again.")
        try:
            features, most_atoms = Domain(**manifest["domain"])
            domain = Domain({name: int(count) for name, count in features.items()}, int(most_atoms))
            network = GraphNetwork.load(folder / _NETWORK)
            if network.shape.outputs != orbitals.OUTPUTS:
                raise ValueError("another model's network")
            parts = Thermochemistry.load(folder / _THERMOCHEMISTRY), Perceptron.load(folder / _PERCEPTRON)
        except (AttributeError, FileNotFoundError, KeyError, TypeError, ValueError) as error:
            raise ScreeningError(f"The model in {folder} is damaged: restore it or train it again.") from error
        return cls(network, *parts, domain, folder)


def estimate_curves(
    network: GraphNetwork, graphs: Graphs, energies: NDArray[np.floating], given: ArrayLike = np.nan
) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """The ionization energies and the totals of molecules that are in range."""
    batch = Batch.of(graphs)
    outputs = network(batch)
    thresholds = np.where(np.isnan(given), orbitals.ionization_energies(outputs, batch), given).astype(np.float32)
    curves = orbitals.band_curves(energies), orbitals.outer_curves(energies, thresholds)
    return thresholds, orbitals.totals(outputs, batch, orbitals.Electrons.of(graphs), thresholds, *curves)
