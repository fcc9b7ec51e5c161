"""A recipe says which kind of model to train, on which records, with which settings."""

from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any, Literal, NamedTuple

from pydantic import BaseModel, ConfigDict

from screening.ei.curation import Curation
from screening.formats.recipes import checked, read_recipe_file

_BUILT_IN = {"default": "network", "paper": "paper"}


class Recipe(NamedTuple):
    kind: str
    trainer: ModuleType  # It has CURATION, Settings and train.
    curation: Curation
    settings: BaseModel


class _File(BaseModel):
    model_config = ConfigDict(extra="forbid")

    model: Literal["network", "paper"]
    curation: dict[str, Any] = {}
    settings: dict[str, Any] = {}


def read_recipe(recipe: str | Path) -> Recipe:
    """`default`, `paper` or a TOML file. What a file leaves out keeps its model's default."""
    values = {"model": _BUILT_IN[str(recipe)]} if recipe in _BUILT_IN else read_recipe_file(recipe, "default, paper")
    file = checked(_File, values, recipe)
    trainer = import_module(f"screening.ei.{file.model}.training")
    curation = checked(Curation, trainer.CURATION.model_dump() | file.curation, recipe, "curation")
    return Recipe(file.model, trainer, curation, checked(trainer.Settings, file.settings, recipe, "settings"))
