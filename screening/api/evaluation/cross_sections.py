"""Score cross sections against measured curves and NIST's BEB curves. Nothing is fitted to either."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from screening.api.cross_sections.labels import TOTAL
from screening.api.cross_sections.reading import Curve, Curves, read_curves
from screening.api.evaluation.cross_sections_data import BEB, MEASURED, Reference, read_references
from screening.api.models import Files, file_list
from screening.api.predict import predictions
from screening.chem.graphs import Graphs
from screening.cross_sections.fast.models import MODELS, REPORT, load_model
from screening.cross_sections.grid import ENERGIES_EV, REFERENCE_EV, total_at
from screening.cross_sections.partials import CONSERVING
from screening.cross_sections.species import FAST
from screening.ei.dataset import hash_keys, read_training_keys
from screening.ei.models import MODELS as EI_MODELS
from screening.pipeline.job import make_job

# The same energies for every curve, so that a densely tabulated stretch counts no more than another.
COMPARED_EV = np.arange(20, 101, 10.0)
MAJOR_SHARE = 0.1
_LIGHT = {"H", "He", "B", "C", "N", "O", "F"}


@dataclass(frozen=True)
class Evaluation:
    figures: pd.DataFrame  # Median absolute errors.
    curves: pd.DataFrame  # One row for each reference curve. Errors are signed, in percent.
    points: pd.DataFrame  # One row for each energy at which one was compared.


def evaluate(
    data: Files,
    *,
    model: str | Path = "default",
    ei_model: str | Path = "default",
    method: str = FAST,
    form: str = CONSERVING,
) -> Evaluation:
    """Compare a run's curves with the CSV files `data`, or with those in a folder. A curve that is not given is 0."""
    references = read_references(file_list(data))
    structures = list(dict.fromkeys(each.smiles for each in references))
    job = make_job(stages="cross-sections", ei_model=ei_model, cross_sections_model=model, method=method)
    pieces = predictions({"id": structures, "smiles": structures}, job)
    predicted = {each.id: each for piece in pieces for each in read_curves(piece, form)}
    compounds = pd.concat(piece.compounds.to_pandas() for piece in pieces).set_index("id")
    methods = pd.concat(piece.view("cross-sections").to_pandas() for piece in pieces).set_index("id")["method"]
    # A spectrum model that does not say what it saw may have seen anything.
    seen = read_training_keys(EI_MODELS.folder(ei_model))
    in_training = pd.Series(seen is None or np.isin(hash_keys(compounds["inchikey"].str[:14]), seen), compounds.index)
    # A run takes shipped results for most of these gases, so the estimator is scored on its own as well.
    estimator = load_model(model)
    reasons, onsets, totals, _ = estimator.predict(Graphs.from_smiles(compounds["smiles"].tolist()), ENERGIES_EV)
    estimated = {smiles: (totals[at], onsets[at]) for at, smiles in enumerate(compounds.index) if not reasons[at]}

    points = pd.DataFrame([point for each in references for point in _points(each, predicted, estimated)])
    points["method"] = points["smiles"].map(methods).fillna("rejected")
    points["spectrum_in_training"] = points["smiles"].map(in_training).fillna(False).astype(bool)
    for name in "predicted", "estimated":
        points[f"{name}_error"] = 100 * (points[f"{name}_a2"] / points["reference_a2"] - 1)
    # The copy of a model that a lake keeps has no report.
    by_folds = [estimator.held_out()] if (MODELS.folder(model) / REPORT).is_file() else []
    figures = pd.concat([pd.DataFrame(_figures(points)), *by_folds], ignore_index=True)
    return Evaluation(figures, _by_curve(points), points)


def _points(
    reference: Reference, predicted: dict[str, Curves], estimated: dict[str, tuple[np.ndarray, float]]
) -> Iterator[dict[str, Any]]:
    own = predicted.get(reference.smiles)
    curves: dict[str, Curve] = {curve.ion: curve for curve in [own.total, *own.channels]} if own else {}
    for energy, sigma in zip(COMPARED_EV, reference.at(COMPARED_EV), strict=True):
        if sigma > 0:
            ours, alone = 0.0, np.nan
            if curve := curves.get(reference.ion):
                ours = float(np.interp(energy, curve.energies, curve.sigma))
            if reference.ion == TOTAL and reference.smiles in estimated:
                alone = float(total_at(energy, *estimated[reference.smiles]))
            yield {
                **{name: getattr(reference, name) for name in ("kind", "target", "smiles", "dataset", "ion", "share")},
                "elements": "light" if reference.elements <= _LIGHT else _heavier(reference.elements),
                "energy_ev": energy,
                "reference_a2": sigma,
                "predicted_a2": ours,
                "estimated_a2": alone,
            }


def _heavier(elements: set[str]) -> str:
    return "with Cl, S or Si" if elements - _LIGHT <= {"Cl", "S", "Si"} else "heavier"


def _figures(points: pd.DataFrame) -> Iterator[dict[str, Any]]:
    def figure(name: str, subset: str, chosen: pd.DataFrame, column: str = "predicted_error") -> list[dict[str, Any]]:
        errors = chosen[column].abs().dropna()
        found = {"figure": name, "subset": subset, "count": len(errors), "median_error": errors.median(), "unit": "%"}
        return [found] if len(errors) else []

    at_70 = points["energy_ev"] == REFERENCE_EV
    for elements, chosen in points[at_70 & (points["kind"] == BEB)].groupby("elements", sort=False):
        yield from figure(
            "ab initio total at 70 eV against BEB curves", elements, chosen[chosen["method"] == "ab-initio"]
        )
        yield from figure("estimated total at 70 eV against BEB curves", elements, chosen, "estimated_error")
    measured, is_total = points["kind"] == MEASURED, points["ion"] == TOTAL
    for span, within in ("at 70 eV", at_70), ("from 20 to 100 eV", True):
        totals = points[measured & is_total & within]
        yield from figure(f"total {span} against measured", "as run", totals)
        yield from figure(f"total {span} against measured", "estimator alone", totals, "estimated_error")
        major = points[measured & ~is_total & within & (points["share"] > MAJOR_SHARE)]
        unseen = major[~major["spectrum_in_training"]]
        for subset, chosen in ("all", major), ("with no spectrum in training", unseen):
            yield from figure(f"channels above 10% {span}", f"{chosen['smiles'].nunique()} gases: {subset}", chosen)
    for ion in "NH3+", "NH2+":
        chosen = points[measured & (points["smiles"] == "N") & (points["ion"] == ion)]
        yield from figure("ammonia's channels from 20 to 100 eV", ion, chosen)


def _by_curve(points: pd.DataFrame) -> pd.DataFrame:
    keys = ["kind", "target", "ion", "dataset", "method", "spectrum_in_training"]
    spans = points.assign(size=points["predicted_error"].abs()).groupby(keys, sort=False)["size"].median()
    at_70 = points[points["energy_ev"] == REFERENCE_EV][
        [*keys, "share", "reference_a2", "predicted_a2", "predicted_error"]
    ]
    curves = at_70.rename(columns={"predicted_error": "error_70ev"})
    return curves.join(spans.rename("median_error_20_100ev"), keys).reset_index(drop=True)
