"""Score a spectrum model against measurements."""

import logging
from itertools import chain, islice
from pathlib import Path

from screening.api.models import Files, file_list
from screening.api.progress import progress_bar
from screening.ei.curation import describe
from screening.ei.dataset import read_training_keys
from screening.ei.evaluation import Evaluation, evaluate_model
from screening.ei.measurements import read_measurements, read_structures
from screening.ei.models import MODELS, load_model
from screening.ei.named_structures import AMBIGUOUS, NamedStructures

log = logging.getLogger(__name__)


def evaluate(
    data: Files,
    *,
    model: str | Path = "default",
    structures: Files = (),
    decoys: Files = (),
    device: str = "cpu",
    progress: bool = True,
) -> Evaluation:
    """Compare a model's predictions with the spectrum files `data`, and return the results as frames.

    Every record with a structure and peaks counts, and a reject scores 0. Recall is measured in a library of
    the records' own structures and those of the compound lists `decoys`. The lists `structures` give records their
    missing structures.
    """
    loaded = load_model(model, device)
    # Opening each list now reports a wrong name before the work, not after it.
    lists = [read_structures([file]) for file in file_list(decoys)]
    firsts = [entry for entries in lists for entry in islice(entries, 1)]

    dataset, left_out = read_measurements(file_list(data), NamedStructures(file_list(structures)))
    skipped = left_out["reason"].isin(["no structure", AMBIGUOUS, "no peaks"])
    if skipped.any():
        log.warning(f"Left out: {describe(left_out['reason'][skipped])}.")
    if doubts := list(filter(None, dataset.records["doubt"])):
        log.warning(f"Scored, though training would drop them: {describe(doubts)}.")
    seen = read_training_keys(MODELS.folder(model))
    with progress_bar(progress) as update:
        return evaluate_model(loaded, dataset, chain(firsts, *lists), seen, left_out[~skipped], update)
