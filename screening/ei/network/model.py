"""A trained network with its confidence and its domain, and the folder that holds them."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from safetensors import SafetensorError
from safetensors.torch import load_file, save

from screening.chem.coverage import out_of_range
from screening.chem.graphs import Graphs
from screening.ei.domain import outside_domain
from screening.ei.models import MODELS
from screening.ei.network import confidence, features, inference
from screening.ei.network.network import Network
from screening.ei.network.plan import Shape
from screening.ei.prediction import Prediction
from screening.errors import ScreeningError
from screening.model_folders import MANIFEST

HEAVIEST = 1000
WEIGHTS = "network.safetensors"


@dataclass(frozen=True)
class NetworkModel:
    network: Network
    calibration: NDArray[np.float64] | None  # None if too few molecules were held out.
    trained_on: dict[str, int]  # Molecules by class of `ei.domain`.

    def predict(self, graphs: Graphs) -> Prediction:
        return self.finish(graphs, self.run(self.featurise(graphs, self.network.device.type)))

    def featurise(self, graphs: Graphs, device: str) -> list[inference.Chunk]:
        """The arrays for `run`, in chunks that suit the device that it will use. This step uses none."""
        accepted = np.flatnonzero(~out_of_range(graphs, HEAVIEST).astype(bool))
        return list(inference.prepare(graphs, accepted, self.network.shape, device.partition(":")[0]))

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
        halves = {name: value.half() for name, value in self.network.state_dict().items()}
        (folder / WEIGHTS).write_bytes(save(halves))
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
    manifest, place = MODELS.manifest(folder), torch_device(device)
    if manifest.get("features") != features.VERSION:
        raise ScreeningError(f"{folder} was trained by another version of screening: train it again.")
    try:
        with torch.random.fork_rng([]):
            network = Network(Shape(**manifest["shape"]))
        network.load_state_dict(load_file(folder / WEIGHTS))
        calibration = manifest["calibration"]
        if calibration is not None:
            calibration = np.array(calibration, np.float64).reshape(confidence.EVIDENCE)
        trained_on = {name: int(count) for name, count in manifest["trained_on"].items()}
        if not all(value.isfinite().all() for value in network.parameters()):
            raise ValueError("weights that are not numbers")
    except (SafetensorError, RuntimeError, AttributeError, KeyError, TypeError, ValueError) as error:
        raise ScreeningError(f"The model in {folder} is damaged: restore it or train it again.") from error
    return NetworkModel(network.to(place).eval().requires_grad_(False), calibration, trained_on)


def torch_device(device: str) -> torch.device:
    available = ["cpu"]
    if device != "cpu" and (count := torch.cuda.device_count()):
        available += ["cuda", *(f"cuda:{number}" for number in range(count))]
    if device not in available:
        raise ScreeningError(f"Torch finds no device '{device}' here: use {' or '.join(available)}.")
    return torch.device(device)
