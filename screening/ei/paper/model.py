"""The paper's ensemble and isotope step, behind the common model interface."""

from pathlib import Path

import numpy as np

from screening.chem.coverage import out_of_range
from screening.chem.formulas import ELEMENTS, MZ_COLUMNS
from screening.chem.graphs import Graphs
from screening.ei.domain import outside_domain
from screening.ei.models import MODELS
from screening.ei.paper import features, isotope_step
from screening.ei.paper.features import HEAVIEST
from screening.ei.paper.members import ENSEMBLE, MEMBERS
from screening.ei.prediction import ION_CUTOFF, Ions, Prediction
from screening.errors import ScreeningError
from screening.model_folders import MANIFEST

# Candidate ions take about 50 kB a molecule.
_BLOCK = 256


def load(folder: Path, device: str = "cpu") -> "PaperModel":
    """The model is small, and runs on the CPU whatever the device."""
    return PaperModel(folder)


class PaperModel:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        manifest = MODELS.manifest(folder)
        if manifest.get("features") != features.VERSION:
            raise ScreeningError(f"{folder} was trained on other features than this version's: train it again.")
        try:
            self.weights, self.refitted_weights = (
                {name: float(manifest[field][name]) for name in ENSEMBLE} for field in ("weights", "refitted_weights")
            )
            self.trained_on = {name: int(count) for name, count in manifest["trained_on"].items()}
        except (AttributeError, KeyError, TypeError, ValueError):
            raise ScreeningError(f"{folder / MANIFEST} is incomplete: train the model again.") from None
        self.members = {name: MEMBERS[name].load(folder / f"{name}.npz") for name in ENSEMBLE}

    def predict(self, graphs: Graphs) -> Prediction:
        reasons = out_of_range(graphs, HEAVIEST)
        spectra = np.zeros((len(graphs), MZ_COLUMNS), np.float32)
        ions = [(np.empty(0, np.int32), np.empty((0, len(ELEMENTS)), np.uint8), np.empty(0, np.float32))]
        accepted, inputs = np.flatnonzero(~reasons.astype(bool)), features.features(graphs)
        for first in range(0, len(accepted), _BLOCK):
            rows = accepted[first : first + _BLOCK]
            candidates = isotope_step.candidates(graphs.counts[rows])
            outputs = {name: member.predict(inputs[rows], candidates.wanted) for name, member in self.members.items()}
            shares, fitted = isotope_step.fit(candidates, blend(outputs, self.weights))
            base_peak = fitted.max(axis=1, keepdims=True)
            spectra[rows, : fitted.shape[1]] = fitted / np.where(base_peak > 0, base_peak, 1)
            reasons[rows[base_peak[:, 0] <= 0]] = "no peak predicted"
            listed = np.flatnonzero(shares >= ION_CUTOFF)
            owners = rows[np.searchsorted(candidates.start, listed, "right") - 1]
            ions.append((owners.astype(np.int32), candidates.counts[listed], shares[listed]))
        return Prediction(
            reasons,
            spectra,
            Ions(*map(np.concatenate, zip(*ions, strict=True))),
            confidence=np.full(len(graphs), np.nan, np.float32),
            outside_domain=outside_domain(graphs, self.trained_on),
        )

    def compared(self, graphs: Graphs) -> dict[str, np.ndarray]:
        """The spectra behind each line of the paper's comparison table; zeros for a reject."""
        inputs = features.features(graphs)
        everywhere = np.ones((len(graphs), HEAVIEST), bool)
        members = {
            name: self.members.get(name) or kind.load(self.folder / f"{name}.npz") for name, kind in MEMBERS.items()
        }
        outputs = {name: np.maximum(member.predict(inputs, everywhere), 0) for name, member in members.items()}
        outputs[ensemble_label(self.weights)] = blend(outputs, self.weights)
        outputs[ensemble_label(self.refitted_weights, "refitted ensemble")] = blend(outputs, self.refitted_weights)
        accepted = ~out_of_range(graphs, HEAVIEST).astype(bool)[:, None]
        padding = (0, 0), (1, MZ_COLUMNS - HEAVIEST - 1)
        spectra = {name: np.pad(output * accepted, padding) for name, output in outputs.items()}
        return spectra | {"ensemble + isotope step": self.predict(graphs).spectra}


def blend(outputs: dict[str, np.ndarray], weights: dict[str, float]) -> np.ndarray:
    return np.sum([np.float32(weight) * np.maximum(outputs[name], 0) for name, weight in weights.items()], axis=0)


def ensemble_label(weights: dict[str, float], name: str = "ensemble") -> str:
    return f"{name} ({', '.join(f'{weight:g} {member}' for member, weight in weights.items())})"
