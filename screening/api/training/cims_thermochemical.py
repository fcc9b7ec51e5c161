"""Rebuild the thermochemical CIMS model, labels and all."""

from pathlib import Path

import pandas as pd

from screening.api.progress import progress_bar
from screening.api.training.folders import creating
from screening.cims.thermochemical import training
from screening.cims.thermochemical.cache import LABELS, Labels
from screening.cims.thermochemical.recipe import Recipe
from screening.errors import ScreeningError
from screening.formats.recipes import checked, read_recipe_file
from screening.model_folders import check_unused


def train(data: list[str | Path], out: Path, recipe: Path, progress: bool) -> pd.DataFrame:
    """`data` is the one folder that the recipe's files are in. Labels that `out` already holds are used again."""
    settings = checked(Recipe, read_recipe_file(recipe), recipe)
    if len(data) != 1 or not (folder := Path(data[0]).expanduser()).is_dir():
        raise ScreeningError(f"{recipe} names its own files: give only the folder that holds them.")
    for name in settings.files:
        if not (folder / name).is_file():
            raise ScreeningError(f"{recipe} needs {folder / name}, which does not exist: check the folder.")
    check_unused(out, LABELS)
    with creating(out):
        (out / LABELS).touch()
    with progress_bar(progress) as update:
        return training.train(folder, settings, Labels(out / LABELS), out, update)
