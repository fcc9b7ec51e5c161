"""Find and load the fast estimators. Importing this loads nothing heavy."""

from pathlib import Path
from typing import TYPE_CHECKING

from screening.model_folders import Family

if TYPE_CHECKING:
    from screening.cross_sections.fast.model import FastModel

MODELS = Family("cross-sections", "a cross-section model", ("fast",))
HEAVIEST = 1000
REPORT = "held_out.csv"


def load_model(model: str | Path = "default") -> "FastModel":
    from screening.cross_sections.fast.model import FastModel

    folder = MODELS.folder(model)
    MODELS.files(folder)
    return FastModel.load(folder)
