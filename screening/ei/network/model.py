"""A trained network with its confidence and its domain, and the folder that holds them."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError
from safetensors.numpy import load_file, save

from screening.chem.coverage import out_of_range
from screening.chem.graphs import Graphs
from screening.ei.domain import outside_domain
from screening.ei.models import MODELS
from screening.ei.network import confidence, features, inference
from screening.ei.network.network import Network
from screening.ei.network.plan import Shape
from screening.ei.prediction import Prediction
from screening.errors import ScreeningError
from screening.learning.operations import as_numpy
from screening.model_folders import MANIFEST

if TYPE_CHECKING:
    import torch

HEAVIEST = 1000
WEIGHTS = "network.safetensors"


@dataclass(frozen=True)
class NetworkModel:
    network: Network
    calibration: NDArray[np.float64] | None  # None if too few molecules were held out.
    trained_on: dict[str, int]  # Molecules by class of `ei.domain`.

    def predict(self, graphs: Graphs) -> Prediction:
        return self.finish(graphs, self.run(self.featurise(graphs, str(self.network.device))))

    def featurise(self, graphs: Graphs, device: str) -> list[inference.Chunk]:
        """The arrays for `run`, in chunks that suit the device that it will use. This step uses none."""
        accepted = np.flatnonzero(~out_of_range(graphs, HEAVIEST).astype(bool))
        return list(inference.prepare(graphs, accepted, self.network.shape, device))

    def run(self, chunks: list[inference.Chunk]) -> list[inference.Amounts]:
        return [inference.run(self.network, chunk) for chunk in chunks]

    def finish(self, graphs: Graphs, amounts: list[inference.Amounts]) -> Prediction:
        reasons = out_of_range(graphs, HEAVIEST)
        accepted = ~reasons.astype(bool)
        inferred = inference.draw(len(graphs), amounts)
        expected = np.full(len(graphs), np.nan, np.float32)
        if self.calibration is not None:
            evidence = confidence.evidence(inferred, graphs.nominal_mass)
            expected[accepted] = confidence.expected_cosine(evidence[accepted], self.calibration)
        flags = outside_domain(graphs, self.trained_on)
        flags[~accepted] = None
        return Prediction(reasons, inferred.spectra, inferred.ions, expected, flags)

    def save(self, folder: Path, **about: Any) -> None:
        """The manifest goes last, since it marks the folder as a model."""
        (folder / WEIGHTS).write_bytes(save(_halves(self.network)))
        manifest = {
            "kind": "network",
            "files": [WEIGHTS],
            "features": features.VERSION,
            "shape": asdict(self.network.shape),
            "calibration": None if self.calibration is None else self.calibration.tolist(),
            "trained_on": self.trained_on,
        }
        (folder / MANIFEST).write_text(json.dumps(manifest | about, indent=2) + "\n")


def load(folder: Path, device: str = "cpu") -> NetworkModel:
    manifest = MODELS.manifest(folder)
    if manifest.get("features") != features.VERSION:
        raise ScreeningError(f"{folder} was trained by another version of screening: train it again.")
    try:
        network = Network(Shape(**manifest["shape"])).filled(load_file(folder / WEIGHTS))
        calibration = manifest["calibration"]
        if calibration is not None:
            calibration = np.array(calibration, np.float64).reshape(confidence.EVIDENCE)
        trained_on = {name: int(count) for name, count in manifest["trained_on"].items()}
    except (SafetensorError, AttributeError, KeyError, TypeError, ValueError) as error:
        raise ScreeningError(f"The model in {folder} is damaged: restore it or train it again.") from error
    return NetworkModel(network if device == "cpu" else network.on(torch_device(device)), calibration, trained_on)


def as_stored(network: Network) -> Network:
    """As `load` would give it."""
    return network.filled(_halves(network))


def _halves(network: Network) -> dict[str, NDArray[np.float16]]:
    return {name: as_numpy(weights).astype(np.float16) for name, weights in network.weights().items()}


def torch_device(device: str) -> "torch.device":
    import torch

    available = ["cpu"]
    if device != "cpu" and (count := torch.cuda.device_count()):
        available += ["cuda", *(f"cuda:{number}" for number in range(count))]
    if device not in available:
        raise ScreeningError(f"Torch finds no device '{device}' here: use {' or '.join(available)}.")
    return torch.device(device)
