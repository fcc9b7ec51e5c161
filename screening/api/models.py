"""`screening.train` and `screening.evaluate`, which pass on to each stage's own module."""

from collections.abc import Iterable
from importlib import import_module
from os import PathLike
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any

from screening.errors import ScreeningError
from screening.lake.records import STAGES

if TYPE_CHECKING:
    import pandas as pd

Files = str | Path | Iterable[str | Path]


def train(stage: str, data: Any, *, out: str | Path, **settings: Any) -> "pd.DataFrame":
    """Train a model for `ei`, `cims` or `cross-sections`, write it to the folder `out`, and return its report.

    The settings are those of the command, and `screening.api.training` describes them.
    """
    return _module("training", stage).train(data, out=out, **settings)


def evaluate(stage: str, data: Any, **settings: Any) -> Any:
    """Score a model for `ei`, `cims` or `cross-sections` against measurements.

    The settings are those of the command, and `screening.api.evaluation` describes them and the results.
    """
    return _module("evaluation", stage).evaluate(data, **settings)


def file_list(files: Files) -> list[str | Path]:
    return [files] if isinstance(files, str | PathLike) else list(files)


def _module(package: str, stage: str) -> ModuleType:
    if stage not in STAGES:
        raise ScreeningError(f"There is no model of '{stage}' to train or evaluate: use {', '.join(STAGES)}.")
    return import_module(f"screening.api.{package}.{stage.replace('-', '_')}")
