"""`screening.train`: a model, with its report's page and figures if it has any."""

import logging
from pathlib import Path
from typing import TYPE_CHECKING, Any

from screening.api import models

if TYPE_CHECKING:
    import pandas as pd

log = logging.getLogger(__name__)


def train(stage: str, data: Any, *, out: str | Path, **settings: Any) -> "pd.DataFrame":
    """Train a model for `ei`, `cims` or `cross-sections`, write it to the folder `out`, and return its scores.

    The settings are those of the command, and `screening.api.training` describes them. A CIMS model of your own
    signals also gets a page of figures, whose path is `attrs["report"]` of the scores.
    """
    scores = models.train(stage, data, out=out, **settings)
    if stage == "cims" and _is_of_signals(out):
        from screening.report.cims_training import write_report

        page = scores.attrs["report"] = str(write_report(out))
        log.info(f"Wrote the report {page}")
    return scores


def _is_of_signals(out: str | Path) -> bool:
    from screening.cims.models import MODELS

    return MODELS.manifest(Path(out).expanduser())["kind"] == "trained"
