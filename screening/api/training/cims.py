"""Train a CIMS model on the user's own signals, by the method of Bortolussi et al. 2025."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import joblib
import pandas as pd
import pyarrow as pa

from screening.api.models import file_list
from screening.api.progress import progress_bar
from screening.api.training.folders import creating
from screening.cims.adducts import KNOWN_IONS, REAGENT_IONS, Adduct
from screening.cims.prediction import Reagent
from screening.cims.trained import findings
from screening.cims.trained.columns import find_heading
from screening.cims.trained.measurements import Measurements, Source, read_measurements
from screening.cims.trained.reagents import ELECTROSPRAY, says_electrospray, usual_name
from screening.cims.trained.settings import BUILT_IN, DESCRIPTORS, Recipe, Settings
from screening.cims.trained.targets import DETECTION, FEWEST_MOLECULES, SIGNAL
from screening.cims.trained.training import Training
from screening.errors import ScreeningError
from screening.formats.output import output
from screening.formats.recipes import checked, read_recipe_file
from screening.formats.tables import write_table
from screening.formats.text import excerpt
from screening.model_folders import MANIFEST, check_unused

REPORT = "report"
SETTINGS = "cims-settings.json"

Names = str | Iterable[str] | Mapping[str, str]

log = logging.getLogger(__name__)


def train(
    data: Any,
    *,
    out: str | Path,
    recipe: str | Path = "default",
    signals: Names = (),
    ions: Names = (),
    descriptors: str | Iterable[str] = (),
    technique: str | None = None,
    structure_column: str | None = None,
    workers: int | None = None,
    progress: bool = True,
) -> pd.DataFrame:
    """Train on tables of structures and signals, write the model to the folder `out`, and return its test scores.

    `data` is a file or a frame, a list of them, or a dict of them by reagent. `signals` lists the signal columns, or
    gives them by reagent, and `ions` gives ions such as "[M+H]+" by reagent. `technique` says how signals were
    measured if not by CIMS, and becomes part of every result's `basis`.
    """
    out = Path(out).expanduser()
    file = BUILT_IN[str(recipe)] if recipe in BUILT_IN else read_recipe_file(recipe, ", ".join(BUILT_IN))
    if file.get("model") == "thermochemical":
        from screening.api.training import cims_thermochemical

        if signals or ions or descriptors or technique or structure_column:
            raise ScreeningError(f"{recipe} is thermochemical, and takes no columns, ions or descriptors: remove them.")
        return cims_thermochemical.train(file_list(data), out, Path(recipe).expanduser(), progress)
    settings = _with_descriptors(checked(Recipe, file, recipe).settings, descriptors)
    if workers is not None and workers < 1:
        raise ScreeningError(f"There cannot be {workers} workers: give 1 or more.")
    check_unused(out, SETTINGS)
    measurements = read_measurements(sources(data), pairs(signals), structure_column)
    reagents = _reagents(measurements, pairs(ions), technique)
    with creating(out, out / REPORT):
        (out / SETTINGS).write_text(settings.model_dump_json(indent=1))

    with progress_bar(progress) as update:
        training = Training(measurements, settings, workers or joblib.cpu_count(), update)
    reagents = _announce(training, reagents)
    with progress_bar(progress) as update:
        training.study()
        manifest = training.store(reagents, out)
        update("Writing the report", 0, None)
        summary = _write_tables(training, reagents, out / REPORT)
    with output(out / MANIFEST) as stream:
        stream.write(manifest.model_dump_json(indent=1).encode())
    return summary


def sources(data: Any) -> list[Source]:
    """A name of the form REAGENT=FILE is a table for that reagent, unless a file has that very name."""
    if isinstance(data, Mapping):
        if all(isinstance(table, str | PathLike | pd.DataFrame) for table in data.values()):
            return [Source(table, reagent) for reagent, table in data.items()]
        return [Source(data)]
    tables = [data] if isinstance(data, str | PathLike | pd.DataFrame | pa.Table) else list(data)
    return [
        Source(*reversed(table.split("=", 1)))
        if isinstance(table, str) and "=" in table and not Path(table).expanduser().exists()
        else Source(table)
        for table in tables
    ]


def pairs(names: Names) -> list[tuple[str | None, str]]:
    """From REAGENT=VALUE or VALUE alone, or from a dict."""
    if isinstance(names, Mapping):
        return list(names.items())
    parts = (name.rpartition("=") for name in ([names] if isinstance(names, str) else names))
    return [(reagent.strip() or None, value.strip()) for reagent, _, value in parts]


def _with_descriptors(settings: Settings, asked: str | Iterable[str]) -> Settings:
    names = [name for text in ([asked] if isinstance(asked, str) else asked) for name in text.replace(",", " ").split()]
    for name in names:
        if not find_heading(DESCRIPTORS, name):
            raise ScreeningError(f"There is no descriptor {excerpt(name)}: use {', '.join(DESCRIPTORS)}.")
    found = [find_heading(DESCRIPTORS, name) for name in names]
    return settings.model_copy(update={"descriptors": found or settings.descriptors})


def _reagents(
    measurements: Measurements, ions: Sequence[tuple[str | None, str]], technique: str | None
) -> list[Reagent]:
    names, adducts = list(measurements.columns), dict(KNOWN_IONS)
    for reagent, ion in ions:
        name = find_heading(names, usual_name(reagent)) if reagent else names[0] if len(names) == 1 else None
        if not name:
            raise ScreeningError(
                f"Cannot tell which reagent forms {excerpt(ion)}: write REAGENT=ION, with one of {', '.join(names)}."
            )
        adducts[name] = Adduct.parse(ion)
    reagents = []
    for name in names:
        sprayed = name in measurements.electrospray or says_electrospray(technique or "")
        if sprayed and name in REAGENT_IONS:
            raise ScreeningError(
                f"The signals for {name} are marked as electrospray, which does not stand in for that reagent: "
                "give them another name, such as ESI+."
            )
        note = ELECTROSPRAY if sprayed else " ".join((technique or "").split())
        reagents.append(Reagent(name, adducts.get(name), f"trained ({note})" if note else "trained"))
    return reagents


def _announce(training: Training, reagents: list[Reagent]) -> list[Reagent]:
    """Say what was read and what is lacking, and return the reagents that get a model."""
    measurements, kept = training.measurements, []
    if len(reasons := measurements.left_out["reason"].str.split(":").str[0].value_counts()):
        lines = [f"{count:>10,}  {reason}" for reason, count in reasons.items()]
        log.warning("\n".join([f"Left out {reasons.sum():,} compounds:", *lines]))
    for reagent in reagents:
        signal = measurements.of(reagent.name)["signal"]
        headings = ", ".join(map(excerpt, dict.fromkeys(measurements.columns[reagent.name])))
        log.info(f"{reagent.name}, from {headings}: {(signal > 0).sum():,} detected, {(signal == 0).sum():,} not.")
        kinds = {target.kind for target in training.targets if target.reagent == reagent.name}
        if DETECTION not in kinds:
            log.warning(f"{reagent.name} gets no p_detect: that takes {FEWEST_MOLECULES} molecules of each kind.")
        if SIGNAL not in kinds:
            log.warning(f"{reagent.name} gets no log_signal: that takes {FEWEST_MOLECULES} molecules' signals.")
        if kinds and not reagent.adduct:
            usual = "[M-H]-" if reagent.name.lower().endswith(("-", "neg")) else "[M+H]+"
            log.warning(f"{reagent.name} gets no ion or m/z: for them, add --ion '{reagent.name}={usual}' or the like.")
        kept += [reagent] * bool(kinds)
    if not kept:
        raise ScreeningError(
            f"No reagent has enough to learn from: give {FEWEST_MOLECULES} or more detected molecules."
        )
    return kept


def _write_tables(training: Training, reagents: list[Reagent], folder: Path) -> pd.DataFrame:
    scores = findings.scores(training)
    tables = {
        "summary": findings.summary(scores),
        "scores": scores,
        "predictions": findings.predictions(training),
        "importances": findings.importances(training),
        "signals": findings.signals(training).copy(),
        "compounds": findings.compounds(training),
        "left_out": training.measurements.left_out,
    }
    for name, table in tables.items():
        if "reagent" in table:
            table.insert(1, "basis", table["reagent"].map({each.name: each.basis for each in reagents}).astype(str))
        rounded = table if name == "signals" else table.round(5)
        write_table([pa.Table.from_pandas(rounded, preserve_index=False)], folder / f"{name}.csv", overwrite=True)
    return tables["summary"]
