"""Find, identify and load spectrum models.

A model is a folder. Its manifest.json names its `kind`, a subpackage of `screening.ei` whose module `model` has
`load(folder, device)`, and lists the `files` that prediction reads.
"""

import hashlib
import json
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from screening.errors import ScreeningError

if TYPE_CHECKING:
    from screening.ei.prediction import SpectrumModel

MANIFEST = "manifest.json"
SHIPPED = {name: Path(__file__).parents[1] / "weights" / f"ei-{name}" for name in ("default", "paper")}
KINDS = ("network", "paper")


def model_folder(model: str | Path) -> Path:
    """The folder of `default`, `paper` or a trained model."""
    folder = SHIPPED[model] if model in SHIPPED else Path(model)
    if not (folder / MANIFEST).is_file():
        raise ScreeningError(f"{model} is not an EI model: use default, paper, or a folder made by `train ei`.")
    return folder


def read_manifest(folder: Path) -> dict[str, Any]:
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
        known = manifest["kind"] in KINDS and all(Path(name).name == name for name in manifest["files"])
    except (ValueError, KeyError, TypeError):
        known = False
    if not known:
        raise ScreeningError(f"{folder / MANIFEST} does not describe an EI model: use a folder made by `train ei`.")
    return manifest


def model_files(folder: Path) -> list[Path]:
    """All that prediction needs, without checkpoints or reports."""
    files = [folder / name for name in (MANIFEST, *sorted(read_manifest(folder)["files"]))]
    for file in files:
        if not file.is_file():
            raise ScreeningError(f"The model lacks {file}: copy the whole folder, or train it again.")
    return files


def model_digest(folder: Path) -> str:
    digest = hashlib.sha256()
    for file in model_files(folder):
        digest.update(hashlib.sha256(file.read_bytes()).digest())
    return digest.hexdigest()


def identity(model: str) -> dict[str, str]:
    """What a lake records of a model. A slash keeps a folder's name apart from a shipped model's."""
    folder = model_folder(model)
    return {
        "model": model if model in SHIPPED else f"{folder.resolve().name}/",
        "digest": model_digest(folder),
    }


def load_model(model: str | Path = "default", device: str = "cpu") -> "SpectrumModel":
    folder = model_folder(model)
    model_files(folder)
    return import_module(f"screening.ei.{read_manifest(folder)['kind']}.model").load(folder, device)
