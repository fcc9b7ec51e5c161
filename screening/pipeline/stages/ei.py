"""From compounds to EI spectra and their ions."""

from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING, cast

import numpy as np
import pyarrow as pa

from screening.chem.formulas import BASE_PEAK, ELEMENTS, cation_mz, formula_text
from screening.ei.models import MODELS, load_model
from screening.lake.schema import Columns
from screening.model_folders import Pinned
from screening.pipeline.stages.base import Stage, declared_table

if TYPE_CHECKING:
    from screening.chem.graphs import Graphs
    from screening.ei.network.model import NetworkModel
    from screening.ei.prediction import Ions, Prediction, SpectrumModel


@dataclass(frozen=True)
class PredictSpectra(Stage):
    name = "ei"
    model: Pinned
    device: str = "cpu"  # Or cuda, or auto for cuda where there is one.

    def compute(self, rows: pa.Table) -> Columns:
        return self._stored(rows, _loaded(self).predict(_graphs(rows)))

    def has_network(self) -> bool:
        """If so, `featurise`, `run_network` and `finish` do what `compute` does, and may run on different workers."""
        return MODELS.manifest(MODELS.folder(self.model.model))["kind"] == "network"

    def featurise(self, rows: pa.Table) -> list:
        return self._network().featurise(_graphs(rows), "cuda")

    def run_network(self, features: list) -> list:
        return self._network().run(features)

    def finish(self, rows: pa.Table, amounts: list) -> Columns:
        return self._stored(rows, self._network().finish(_graphs(rows), amounts))

    @staticmethod
    def cuda_is_available() -> bool:
        import torch

        return torch.cuda.is_available()

    def _network(self) -> "NetworkModel":
        return cast("NetworkModel", _loaded(self))

    def _stored(self, rows: pa.Table, prediction: "Prediction") -> Columns:
        addresses, kept = rows["row"].to_numpy(), ~prediction.reasons.astype(bool)
        spectra = prediction.spectra[kept]
        if not np.allclose(spectra.max(axis=1), 1, atol=1e-5):
            raise ValueError("the model gave an empty or undefined spectrum")
        described = {
            "row": addresses[kept],
            "confidence": pa.array(prediction.confidence[kept], from_pandas=True),
            "outside_domain": prediction.outside_domain[kept].tolist(),
        }
        tables = {
            "spectra": declared_table("spectra", described),
            "ions": _ion_table(prediction.ions, addresses),
        }
        return self._columns(rows, prediction.reasons.tolist(), tables, spectra=quantised(spectra))


def quantised(spectra: np.ndarray) -> np.ndarray:
    """Spectra whose base peak is 1, as they are stored."""
    return (spectra * np.float32(BASE_PEAK) + np.float32(0.5)).astype(np.uint16)


@lru_cache(maxsize=4)
def _loaded(stage: PredictSpectra) -> "SpectrumModel":
    device = stage.device
    if device == "auto":
        device = "cuda" if stage.cuda_is_available() else "cpu"
    return load_model(MODELS.checked(stage.model), device)


def _graphs(rows: pa.Table) -> "Graphs":
    from screening.chem.graphs import Graphs

    return Graphs.from_smiles(rows["smiles"].to_pylist())


def _ion_table(ions: "Ions", addresses: np.ndarray) -> pa.Table:
    # A block has far fewer formulas than ions, so each is spelled out once.
    packed = pa.py_buffer(np.ascontiguousarray(ions.counts))
    formulas = pa.Array.from_buffers(pa.binary(len(ELEMENTS)), len(ions.counts), [None, packed]).dictionary_encode()
    which = formulas.indices.to_numpy()
    counts = np.empty((len(formulas.dictionary), len(ELEMENTS)), np.uint8)
    counts[which] = ions.counts
    columns = {
        "row": addresses[ions.molecule],
        "formula": formula_text(counts).take(which),
        "mz": cation_mz(counts).round(6)[which],
        "branching_ratio": ions.branching_ratio.round(5),  # Further digits are noise, and would not compress.
    }
    return declared_table("ions", columns)
