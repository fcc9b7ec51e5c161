"""A recipe says which kind of model to train, on which records, with which settings."""

import tomllib
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any, Literal, NamedTuple

from pydantic import BaseModel, ConfigDict, ValidationError

from screening.ei.curation import Curation
from screening.errors import ScreeningError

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
    table = ""
    try:
        if recipe in _BUILT_IN:
            file = _File.model_validate({"model": _BUILT_IN[str(recipe)]})
        else:
            file = _File.model_validate(tomllib.loads(Path(recipe).read_text("utf-8-sig")))
        trainer = import_module(f"screening.ei.{file.model}.training")
        table = "curation."
        curation = Curation.model_validate(trainer.CURATION.model_dump() | file.curation)
        table = "settings."
        return Recipe(file.model, trainer, curation, trainer.Settings.model_validate(file.settings))
    except (FileNotFoundError, IsADirectoryError):
        raise ScreeningError(f"{recipe} is not a recipe: use default, paper, or a TOML file.") from None
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise ScreeningError(f"{recipe} is not valid TOML in UTF-8 ({error}). Correct it.") from None
    except ValidationError as error:
        fault = error.errors()[0]
        key = table + ".".join(map(str, fault["loc"]))
        raise ScreeningError(f"{recipe}: {key}: {fault['msg']}. Correct or remove that setting.") from None
