"""Spectra in three tasks: a CPU worker featurises, a GPU worker runs the network, and a CPU worker finishes.

A batch that fails in any of them is computed again on the CPU worker, which finds the molecule to blame.
"""

from dataclasses import replace
from typing import Any, cast

from distributed import warn

from screening.lake.schema import Columns
from screening.pipeline.isolation import Failed, call_isolated, try_isolated
from screening.pipeline.stages.ei import PredictSpectra
from screening.pipeline.tasks import Share, Work, compute_piece, rows_of

STAGE = PredictSpectra.name
BATCH_ROWS = 2048


def featurise(work: Work, share: Share, after: None) -> Any:
    stage = _stage(work)
    return _attempt(work, stage, stage.featurise, rows_of(work, share, STAGE))


def run_network(work: Work, features: Any) -> Any:
    stage = replace(_stage(work), device="auto")
    return None if features is None else _attempt(work, stage, stage.run_network, features)


def finish(work: Work, share: Share, amounts: Any) -> Columns:
    stage = _stage(work)
    columns = None if amounts is None else _attempt(work, stage, stage.finish, rows_of(work, share, STAGE), amounts)
    return columns or compute_piece(work, share, STAGE)


def has_cuda() -> bool:
    return call_isolated(PredictSpectra.cuda_is_available)


def _stage(work: Work) -> PredictSpectra:
    return cast(PredictSpectra, work.stages[STAGE])


def _attempt(work: Work, stage: PredictSpectra, step: Any, *arguments: Any) -> Any:
    try:
        return try_isolated(stage, step, arguments, *work.limits)
    except Failed as failure:
        warn(f"A batch for a GPU {failure}. A CPU worker computes it instead.", RuntimeWarning)  # Shown by the client.
        return None
