"""Errors by molecule-wise folds: each molecule is scored by a model that had no label of it."""

from collections.abc import Iterator
from functools import partial
from itertools import compress

import numpy as np
import pandas as pd

from screening.chem.graphs import Graphs
from screening.cross_sections.fast.model import FastModel
from screening.cross_sections.fast.training.fitting import Training, ions_of
from screening.cross_sections.fast.training.network import ENERGIES_EV
from screening.learning.folds import fold_of
from screening.progress import Progress

FOLDS = 5
# The only fold on which settings may be chosen.
DEVELOPMENT_FOLD = 0
_LARGE = 9


def errors_by_folds(training: Training, excluded: set[str], progress: Progress) -> pd.DataFrame:
    """A row for each value: figure, unit, smiles, error, kind, fold, atoms and flagged."""
    folds, parts = fold_of(training.molecules, FOLDS), []
    for fold in range(FOLDS):
        held_out = set(compress(training.molecules, folds == fold))
        model = training.fit(held_out | excluded, partial(progress, f"Fold {fold + 1} of {FOLDS}"))
        errors = pd.concat(_errors(model, training, held_out), ignore_index=True).dropna(subset="error")
        graphs = Graphs.from_smiles(errors["smiles"].tolist())
        flagged = model.domain.outside(graphs).astype(bool)
        parts.append(errors.assign(fold=fold, atoms=np.diff(graphs.atom_start), flagged=flagged))
    return pd.concat(parts, ignore_index=True)


def summary(errors: pd.DataFrame) -> pd.DataFrame:
    rows = []
    for (figure, unit), group in errors.groupby(["figure", "unit"], sort=False):
        subsets = {
            "all": group,
            "without the development fold": group[group["fold"] != DEVELOPMENT_FOLD],
            f"{_LARGE} or more heavy atoms": group[group["atoms"] >= _LARGE],
            "outside the domain": group[group["flagged"]],
        } | dict(list(group.groupby("kind")))
        rows += [
            (figure, name, len(subset), *subset["error"].abs().quantile([0.5, 0.9]), unit)
            for name, subset in subsets.items()
            if len(subset)
        ]
    return pd.DataFrame(rows, columns=["figure", "subset", "count", "median_error", "ninetieth_percentile", "unit"])


def _errors(model: FastModel, training: Training, held_out: set[str]) -> Iterator[pd.DataFrame]:
    def rows(figure: str, unit: str, smiles: object, error: object, kind: object = None) -> pd.DataFrame:
        return pd.DataFrame({"figure": figure, "unit": unit, "smiles": smiles, "error": error, "kind": kind})

    labels = training.labels
    chosen = labels.energies.index.isin(held_out)
    energies, estimate = labels.energies[chosen], model.predict(labels.graphs.take(chosen), ENERGIES_EV)
    predicted = pd.Series(estimate.ionization_energy_ev, energies.index)
    for energy in 70, 15:
        at = np.searchsorted(ENERGIES_EV, energy)
        computed = np.where(labels.curves[chosen, at] > 0, labels.curves[chosen, at], np.nan)
        error = 100 * (estimate.totals[:, at] / computed - 1)
        yield rows(f"fast total at {energy} eV against ab initio", "%", energies.index, error)
    yield rows("fast ionization energy against ab initio", "eV", energies.index, predicted - energies["computed"])

    # One value a molecule: the vertical one, as is predicted, where the table has it.
    table = training.tables.ionization
    table = table[table["smiles"].isin(held_out)].groupby(["smiles", "adiabatic"], as_index=False)["energy"].median()
    table = table.drop_duplicates("smiles")
    kind = np.where(table["adiabatic"], "only an adiabatic value", "a vertical value")
    error = table["smiles"].map(predicted) - table["energy"]
    yield rows("fast ionization energy against measured", "eV", table["smiles"], error, kind)

    table = training.tables.appearance[training.tables.appearance["smiles"].isin(held_out)]
    graphs, molecule, counts = ions_of(table)
    thresholds = model.appearance_energies(graphs, molecule, counts, model.predict(graphs, []).ionization_energy_ev)
    yield rows("fast appearance energy against measured", "eV", table["smiles"], thresholds - table["energy"])
