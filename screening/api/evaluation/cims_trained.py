"""Score a trained CIMS model against further tables of signals."""

import logging
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from screening.api.training.cims import Names, pairs, sources
from screening.chem.graphs import Graphs
from screening.cims.trained.columns import find_heading
from screening.cims.trained.measurements import read_measurements
from screening.cims.trained.model import TrainedModel
from screening.cims.trained.targets import METRICS, detection_scores, signal_scores
from screening.errors import ScreeningError

log = logging.getLogger(__name__)


def evaluate_trained(folder: Path, data: Any, signals: Names = (), structure_column: str | None = None) -> pd.DataFrame:
    """One line for each reagent and group of compounds. Tables are read as `train cims` reads them.

    Molecules that the reagent was trained on are scored apart, as `seen`, since their scores say nothing of others.
    """
    model = TrainedModel(folder)
    names = [entry.name for entry in model.entries]
    measurements = read_measurements(sources(data), pairs(signals), structure_column)
    measured = measurements.signals
    measured = measured.assign(reagent=measured["reagent"].map(lambda name: find_heading(names, name))).dropna()
    if measured.empty:
        raise ScreeningError(f"The tables hold no signals for {', '.join(names)}: name their columns so.")
    smiles = pd.Index(measured["smiles"].unique())
    prediction = model.predict(Graphs.from_smiles(list(smiles)))
    if left_out := len(measurements.left_out) + prediction.reasons.astype(bool).sum():
        log.warning(f"Left out {left_out:,} compounds that the model cannot take.")
    lines = []
    for column, (entry, domain) in enumerate(zip(model.entries, model.domains, strict=True)):
        own = measured[measured["reagent"] == entry.name]
        rows, signal = smiles.get_indexer(own["smiles"]), own["signal"].to_numpy()
        seen, unlike = domain.holds(own["key"]), prediction.outside_domain[rows, column].astype(bool)
        for group, members in {"unseen": ~seen, "unseen, flagged": ~seen & unlike, "seen": seen}.items():
            members = members & ~prediction.reasons[rows].astype(bool)
            detected = members & (signal > 0)
            line: dict[str, Any] = {"reagent": entry.name, "basis": entry.basis, "group": group}
            line |= {"compounds": members.sum(), "detected": detected.sum()}
            if entry.detection and members.any():
                line |= detection_scores(signal[members], prediction.p_detect[rows[members], column])
            if entry.signal and detected.any():
                logs = np.log10(signal[detected]), prediction.log_signal[rows[detected], column]
                line |= signal_scores(*logs, entry.signal.reach, entry.signal.median)
            lines += [line] * bool(members.any())
    return pd.DataFrame(lines).reindex(columns=["reagent", "basis", "group", "compounds", "detected", *METRICS])
