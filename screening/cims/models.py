"""Load CIMS models. A kind is a subpackage whose module `model` has `load(folder)`."""

from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from screening.model_folders import Family

if TYPE_CHECKING:
    from screening.cims.prediction import CimsModel

MODELS = Family("cims", "a CIMS model", kinds=("thermochemical", "trained"))


def load_model(model: str | Path = "default") -> "CimsModel":
    folder = MODELS.folder(model)
    MODELS.files(folder)
    return import_module(f"screening.cims.{MODELS.manifest(folder)['kind']}.model").load(folder)
