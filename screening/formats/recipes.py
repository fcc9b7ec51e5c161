"""TOML files, and among them training recipes, which are checked against a pydantic model."""

import tomllib
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from screening.errors import ScreeningError

Model = TypeVar("Model", bound=BaseModel)


def read_toml(path: str | Path, remedy: str = "Correct it") -> dict[str, Any]:
    try:
        return tomllib.loads(Path(path).expanduser().read_text("utf-8-sig"))
    except OSError as error:
        raise ScreeningError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise ScreeningError(f"{path} is not valid TOML in UTF-8 ({error}). {remedy}.") from None


def read_recipe_file(recipe: str | Path, built_in: str = "default") -> dict[str, Any]:
    """`built_in` names the recipes that need no file, for the message."""
    file = Path(recipe).expanduser()
    if not file.exists() or file.is_dir():
        raise ScreeningError(f"{recipe} is not a recipe: use {built_in}, or a TOML file.")
    return read_toml(recipe)


def checked(model: type[Model], values: Any, recipe: str | Path, table: str = "") -> Model:
    """The values of a recipe, or of one of its tables, as that model."""
    try:
        return model.model_validate(values)
    except ValidationError as error:
        fault = error.errors()[0]
        key = ".".join(map(str, [table, *fault["loc"]])).lstrip(".")
        raise ScreeningError(f"{recipe}: {key}: {fault['msg']}. Correct or remove that setting.") from None
