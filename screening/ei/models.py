"""Load spectrum models. A kind is a subpackage whose module `model` has `load(folder, device)`."""

from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from screening.model_folders import Family

if TYPE_CHECKING:
    from screening.ei.prediction import SpectrumModel

MODELS = Family("ei", "an EI model", kinds=("network", "paper"), shipped=("default", "paper"))


def load_model(model: str | Path = "default", device: str = "cpu") -> "SpectrumModel":
    folder = MODELS.folder(model)
    MODELS.files(folder)
    return import_module(f"screening.ei.{MODELS.manifest(folder)['kind']}.model").load(folder, device)
