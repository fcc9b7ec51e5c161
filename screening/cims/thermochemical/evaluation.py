"""Score a thermochemical model. Each energy comes from the networks that never saw the molecule, and no look-up."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from screening.chem.graphs import Graphs
from screening.cims.thermochemical import measurements, ptr
from screening.cims.thermochemical.estimator import ACIDITY
from screening.cims.thermochemical.history import HISTORY, History
from screening.cims.thermochemical.keys import find, structure_keys
from screening.cims.thermochemical.model import NAMES, SIGMAS, ThermochemicalModel, analogues_for
from screening.cims.thermochemical.signals import Values
from screening.errors import ScreeningError
from screening.formats.text import letters

Line = dict[str, Any]

COLUMNS = ["quantity", "against", "group", "molecules", "mean_error", "bias", "baseline", "in_interval", "detected"]


def evaluate_thermochemical(folder: Path, files: list[str | Path]) -> pd.DataFrame:
    model, history = ThermochemicalModel(folder), History.load(_history_file(folder))
    lines: list[Line] = []
    for file in files:
        table = measurements.read_table(file)
        if ptr.is_library(table):
            found = list(ptr.scores(model, table, file))
        else:
            found = [*_against_measurements(model, history, table, file)] or [*_against_dft(model, history, table)]
        if not found:
            raise ScreeningError(
                f"{file} has nothing to score: give a table with a column such as acidity_kj_mol, the PTR library, "
                "or the list that the held-out molecules came from."
            )
        lines += found
    return pd.DataFrame(lines).reindex(columns=COLUMNS)


def _history_file(folder: Path) -> Path:
    if not (folder / HISTORY).is_file():
        raise ScreeningError(f"{folder} lacks {HISTORY}, which says what it was trained on: use the original folder.")
    return folder / HISTORY


def _against_measurements(
    model: ThermochemicalModel, history: History, table: pd.DataFrame, file: str | Path
) -> Iterator[Line]:
    for head, name in NAMES.items():
        if letters(f"{name}_kj_mol") not in table:
            continue
        measured = measurements.measured(table, f"{name}_kj_mol", file)
        if measured.empty:
            continue
        given = Graphs.from_smiles(list(measured.index))
        graphs, radical = analogues_for(head, given), given.sum_atoms(given.radicals) > 0
        strangers = history.strangers(graphs, model.estimator.networks)
        values, errors = (part[:, head] for part in model.energies(graphs, strangers))
        groups = {"held out": strangers.all(axis=1), "cross-validated": ~strangers.all(axis=1)}
        if head == ACIDITY:
            hydroxyl = graphs.sum_atoms((graphs.element == 8) & (graphs.hydrogens > 0)) > 0
            groups = {"O-H acids": hydroxyl, "other acids": ~hydroxyl}
        closed = [(group, members & ~radical) for group, members in groups.items()]
        for group, members in [*closed, ("radicals' analogues", radical)]:
            if (members := members & np.isfinite(values)).any():
                yield _line(name, "measured", group, values[members], errors[members], measured.to_numpy()[members])


def _against_dft(model: ThermochemicalModel, history: History, table: pd.DataFrame) -> Iterator[Line]:
    graphs = Graphs.from_smiles(list(table["smiles"].dropna().unique()))
    molecules, entries = find(history.reported, structure_keys(graphs))
    entries, first = np.unique(entries, return_index=True)
    if len(entries):
        graphs = graphs.take(molecules[first])
        values, errors = model.energies(graphs, history.strangers(graphs, model.estimator.networks))
        for head, name in NAMES.items():
            yield _line(name, "DFT", "held out", values[:, head], errors[:, head], history.dft[entries, head])


def _line(name: str, against: str, group: str, values: Values, errors: Values, truth: NDArray[np.floating]) -> Line:
    gaps = values - truth
    return {
        "quantity": f"{name}_kj_mol",
        "against": against,
        "group": group,
        "molecules": len(gaps),
        "mean_error": np.abs(gaps).mean(),
        "bias": gaps.mean(),
        "baseline": float(np.abs(truth - np.median(truth)).mean()),
        "in_interval": (np.abs(gaps) <= SIGMAS * errors).mean(),
    }
