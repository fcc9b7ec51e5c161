"""Train the fast cross-section estimators."""

import logging
from functools import partial
from pathlib import Path

import pandas as pd

from screening.api.models import Files, file_list
from screening.api.progress import progress_bar
from screening.api.training.folders import creating
from screening.cross_sections.fast.models import REPORT
from screening.cross_sections.fast.training.fitting import Training
from screening.cross_sections.fast.training.labelling import label
from screening.cross_sections.fast.training.recipe import Recipe
from screening.cross_sections.fast.training.scoring import errors_by_folds, summary
from screening.cross_sections.fast.training.tables import molecules_in, read_tables
from screening.formats.recipes import checked, read_recipe_file
from screening.model_folders import check_unused

SETTINGS = "recipe.json"

log = logging.getLogger(__name__)


def train(
    data: Files,
    *,
    out: str | Path,
    recipe: str | Path = "default",
    exclude: Files = (),
    labels: str | Path | None = None,
    progress: bool = True,
) -> pd.DataFrame:
    """Train the estimators, write them to the folder `out`, and return their errors by folds.

    `data` are tables of ionization energies, appearance energies and enthalpies of formation, and compound lists to
    compute labels for. `exclude` names lists of molecules to keep out. `labels` is the folder that keeps every
    calculation for the next training, by default `labels` in `out`.
    """
    out = Path(out).expanduser()
    settings = checked(Recipe, {} if recipe == "default" else read_recipe_file(recipe), recipe)
    check_unused(out, SETTINGS)
    cache = out / "labels" if labels is None else Path(labels).expanduser()
    with progress_bar(progress) as update:
        update("Reading tables", 0, None)
        tables, excluded = read_tables(file_list(data)), molecules_in(file_list(exclude))
    log.info(
        f"Kept {len(tables.ionization):,} ionization energies, {len(tables.appearance):,} appearance energies "
        f"and {len(tables.enthalpies):,} enthalpies."
    )
    with creating(out, cache):
        (out / SETTINGS).write_text(settings.model_dump_json(indent=2) + "\n")

    with progress_bar(progress) as update:
        training = Training(tables, label(tables, settings, cache, update), settings)
        model = training.fit(excluded, partial(update, "Training"))
        report = summary(errors_by_folds(training, excluded, update)) if settings.report else pd.DataFrame()
    if settings.report:
        report.to_csv(out / REPORT, index=False, float_format="%.3f")
    labelled = training.labels.energies.assign(rough=training.labels.rough.iloc[:, 0])
    trained_on = labelled.drop(index=list(excluded), errors="ignore").count().to_dict()
    trained_on["appearance"] = int((~tables.appearance["smiles"].isin(excluded)).sum())
    model.save(out, labels=trained_on, excluded=sorted(excluded))
    return report
