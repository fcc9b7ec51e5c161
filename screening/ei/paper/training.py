"""Choose each member's hyperparameters by cross-validation, fit it to all the data, and write the model."""

import json
from collections import Counter
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import pandas as pd
from pydantic import BaseModel, ConfigDict, Field
from sklearn.model_selection import ParameterGrid

from screening.chem.graphs import Graphs
from screening.ei.curation import Curation
from screening.ei.dataset import Dataset
from screening.ei.domain import classes_of
from screening.ei.paper import features, isotope_step
from screening.ei.paper.features import HEAVIEST
from screening.ei.paper.fitting import FITTERS, SMALLEST_GROUP, Examples
from screening.ei.paper.members import ENSEMBLE, MEMBERS
from screening.ei.paper.model import blend, ensemble_label
from screening.errors import ScreeningError
from screening.model_folders import MANIFEST
from screening.progress import Progress, unreported

CURATION = Curation(max_mass=HEAVIEST)
PAPER_WEIGHTS = {"xgboost": 0.7, "forest": 0.2, "mlp": 0.1}
FEWEST_MOLECULES = 25
_WEIGHT_STEPS = 20
_BLOCK = 1024

Counts = Annotated[list[Annotated[int, Field(ge=1)]], Field(min_length=1)]
Positives = Annotated[list[Annotated[float, Field(gt=0)]], Field(min_length=1)]
Shares = Annotated[list[Annotated[float, Field(gt=0, le=1)]], Field(min_length=1)]


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid")


class RidgeGrid(_Strict):
    alpha: Positives = [1.0, 10.0, 100.0]


class KnnGrid(_Strict):
    k: Counts = [2, 4, 8, 16]


class ForestGrid(_Strict):
    trees: Counts = [50]
    min_samples_leaf: list[Annotated[int, Field(ge=SMALLEST_GROUP)]] = Field(default=[3, 5], min_length=1)
    max_features: Shares = [0.2, 0.4]


class XgboostGrid(_Strict):
    rounds: Counts = [60]
    max_depth: list[Annotated[int, Field(ge=1, le=8)]] = Field(default=[5, 6, 7], min_length=1)
    learning_rate: Shares = [0.07, 0.12]
    colsample_bynode: Shares = [0.3]
    min_child_weight: Positives = [3.0]


class MlpGrid(_Strict):
    width: Counts = [256]
    dropout: list[Annotated[float, Field(ge=0, lt=1)]] = Field(default=[0.15, 0.3], min_length=1)
    epochs: Counts = [100]


class Settings(_Strict):
    """Each member's table lists the values to try, and every combination is cross-validated."""

    folds: int = Field(default=5, ge=2, le=20)
    seed: int = Field(default=0, ge=0, lt=2**31)
    ridge: RidgeGrid = RidgeGrid()
    knn: KnnGrid = KnnGrid()
    forest: ForestGrid = ForestGrid()
    xgboost: XgboostGrid = XgboostGrid()
    mlp: MlpGrid = MlpGrid()


def train(
    dataset: Dataset,
    out: Path,
    settings: Settings,
    *,
    start_from: Path | None = None,
    device: str = "cpu",
    unlabelled: list[str] | None = None,
    excluded: set[str] | None = None,
    progress: Progress = unreported,
) -> pd.DataFrame:
    """Write the model into `out`, and return the cross-validated cosines of all that was tried."""
    if start_from is not None or unlabelled or device not in ("cpu", "auto"):
        raise ScreeningError(
            "The paper's recipe trains from scratch on the CPU: leave out --from, --unlabelled and --device."
        )
    examples, formulas, folds = _examples(dataset, settings)
    grids = {name: ParameterGrid(settings.model_dump().get(name, {})) for name in MEMBERS}
    fitted: Counter[str] = Counter()

    def fit(name: str, rows: np.ndarray | slice, parameters: dict[str, Any]) -> Any:
        progress(f"Fitting {name}", fitted[name], len(grids[name]) * len(set(folds)) + 1)
        fitted[name] += 1
        return FITTERS[name](Examples(*(array[rows] for array in examples)), settings.seed, **parameters)

    report, chosen, held_out = [], {}, {}
    for name, grid in grids.items():
        best = -np.inf
        for parameters in grid:
            predicted = np.zeros_like(examples.spectra)
            for fold in set(folds):
                member = fit(name, folds != fold, parameters)
                for rows in _blocks(np.flatnonzero(folds == fold)):
                    predicted[rows] = member.predict(examples.features[rows], np.ones((len(rows), HEAVIEST), bool))
            report.append(_line(name, parameters, predicted.clip(0), examples.spectra))
            if report[-1]["mean_cosine"] > best:
                best, chosen[name], held_out[name] = report[-1]["mean_cosine"], parameters, predicted
        fit(name, slice(None), chosen[name]).save(out / f"{name}.npz")

    refitted = _refit_weights(held_out, examples.spectra)
    ensemble = blend(held_out, PAPER_WEIGHTS)
    report += [
        _line(ensemble_label(PAPER_WEIGHTS), {}, ensemble, examples.spectra),
        _line(ensemble_label(refitted, "refitted ensemble"), {}, blend(held_out, refitted), examples.spectra),
        _line("ensemble + isotope step", {}, _with_isotopes(ensemble, formulas), examples.spectra),
    ]
    manifest = {
        "kind": "paper",
        "description": f"The ensemble of Lemishko et al. (2025), trained on {len(folds):,} molecules",
        "files": [f"{name}.npz" for name in MEMBERS],
        "features": features.VERSION,
        "weights": PAPER_WEIGHTS,
        "refitted_weights": refitted,
        "hyperparameters": chosen,
        "trained_on": _trained_on(dataset),
    }
    (out / MANIFEST).write_text(json.dumps(manifest, indent=2) + "\n")
    return pd.DataFrame(report)


def _examples(dataset: Dataset, settings: Settings) -> tuple[Examples, np.ndarray, np.ndarray]:
    """One example for each molecule, with its replicates averaged; its formula; and its fold."""
    if dataset.records["nominal_mass"].max() > HEAVIEST:
        raise ScreeningError(f"The paper's model ends at {HEAVIEST} Da: lower max_mass in the recipe.")
    _, first, molecule = np.unique(dataset.records["key"], return_index=True, return_inverse=True)
    if len(first) < FEWEST_MOLECULES:
        raise ScreeningError(
            f"Only {len(first)} molecules are fit for training: "
            f"give at least {FEWEST_MOLECULES} of up to {HEAVIEST} Da."
        )
    spectra = np.zeros((len(first), HEAVIEST), np.float32)
    for rows in _blocks(np.arange(len(dataset))):
        measured = dataset.dense(rows, HEAVIEST + 1)[:, 1:]
        np.add.at(spectra, molecule[rows], _unit(measured))
    spectra /= spectra.sum(axis=1, keepdims=True)
    batches = (Graphs.from_smiles(dataset.records["smiles"].iloc[rows].tolist()) for rows in _blocks(first))
    parts = [(features.features(graphs), graphs.counts) for graphs in batches]
    inputs, formulas = map(np.concatenate, zip(*parts, strict=True))
    folds = dataset.folds(settings.folds, settings.seed)[first]
    return Examples(inputs, spectra), formulas, folds


def _trained_on(dataset: Dataset) -> dict[str, int]:
    """How many molecules there are of each class of `ei.domain`."""
    smiles, counts = dataset.records.drop_duplicates("key")["smiles"], Counter[str]()
    for rows in _blocks(np.arange(len(smiles))):
        classes = classes_of(Graphs.from_smiles(smiles.iloc[rows].tolist()))
        counts.update({name: int(members.sum()) for name, members in classes.items()})
    return dict(counts)


def _refit_weights(held_out: dict[str, np.ndarray], measured: np.ndarray) -> dict[str, float]:
    """The weights, in steps of 0.05, with the best cross-validated mean cosine."""
    steps = _WEIGHT_STEPS
    splits = [(a, b, steps - a - b) for a in range(steps + 1) for b in range(steps + 1 - a)]
    options = [{name: part / steps for name, part in zip(ENSEMBLE, split, strict=True)} for split in splits]
    return max(options, key=lambda weights: _cosines(blend(held_out, weights), measured).mean())


def _with_isotopes(predicted: np.ndarray, formulas: np.ndarray) -> np.ndarray:
    blocks = _blocks(np.arange(len(predicted)))
    fitted = [isotope_step.fit(isotope_step.candidates(formulas[rows]), predicted[rows])[1] for rows in blocks]
    return np.concatenate(fitted)[:, 1 : HEAVIEST + 1]


def _line(name: str, parameters: dict[str, Any], predicted: np.ndarray, measured: np.ndarray) -> dict[str, Any]:
    cosines = _cosines(predicted, measured)
    return {
        "model": name,
        "hyperparameters": " ".join(f"{key}={value:g}" for key, value in parameters.items()),
        "mean_cosine": float(cosines.mean()),
        "median_cosine": float(np.median(cosines)),
    }


def _cosines(predicted: np.ndarray, measured: np.ndarray) -> np.ndarray:
    return (_unit(predicted) * _unit(measured)).sum(axis=1)


def _unit(spectra: np.ndarray) -> np.ndarray:
    return spectra / np.maximum(np.linalg.norm(spectra, axis=1, keepdims=True), 1e-30)


def _blocks(rows: np.ndarray) -> list[np.ndarray]:
    return [rows[first : first + _BLOCK] for first in range(0, len(rows), _BLOCK)]
