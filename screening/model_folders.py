"""Find, identify and check models.

A model is a folder of data. Its manifest.json names its `kind` and lists the `files` that prediction reads.
"""

import hashlib
import json
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

from screening.errors import ScreeningError

MANIFEST = "manifest.json"
_WEIGHTS = Path(__file__).with_name("weights")


class Pinned(NamedTuple):
    """What a worker is told of a model."""

    model: str | PathLike[str]
    digest: str


@dataclass(frozen=True)
class Family:
    """The models of one stage."""

    stage: str
    noun: str  # With its article, for messages.
    kinds: tuple[str, ...]
    shipped: tuple[str, ...] = ("default",)

    def folder(self, model: str | PathLike[str]) -> Path:
        """Of a shipped model's name, or of a trained model."""
        folder = _WEIGHTS / f"{self.stage}-{model}" if model in self.shipped else Path(model).expanduser()
        if not (folder / MANIFEST).is_file():
            raise ScreeningError(f"{model} is not {self.noun}: use {', '.join(self.shipped)}, or {self._trained}.")
        return folder

    def manifest(self, folder: Path) -> dict[str, Any]:
        try:
            manifest = json.loads((folder / MANIFEST).read_bytes())
            known = manifest["kind"] in self.kinds and all(Path(name).name == name for name in manifest["files"])
        except (ValueError, KeyError, TypeError):
            known = False
        if not known:
            raise ScreeningError(f"{folder / MANIFEST} does not describe {self.noun}: use {self._trained}.")
        return manifest

    def files(self, folder: Path) -> list[Path]:
        """All that prediction needs, without checkpoints or reports."""
        files = [folder / name for name in (MANIFEST, *sorted(self.manifest(folder)["files"]))]
        for file in files:
            if not file.is_file():
                raise ScreeningError(f"The model lacks {file}: copy the whole folder, or train it again.")
        return files

    def digest(self, folder: Path) -> str:
        digest = hashlib.sha256()
        for file in self.files(folder):
            digest.update(hashlib.sha256(file.read_bytes()).digest())
        return digest.hexdigest()

    def identity(self, model: str) -> dict[str, str]:
        """What a lake records of a model. A slash keeps a folder's name apart from a shipped model's."""
        folder = self.folder(model)
        return {"model": model if model in self.shipped else f"{folder.resolve().name}/", "digest": self.digest(folder)}

    def checked(self, pinned: Pinned) -> Path:
        """The folder, if it holds the very model that the run began with."""
        folder = self.folder(pinned.model)
        if self.digest(folder) != pinned.digest:
            raise ScreeningError(
                f"A worker's copy of the {self.stage} model {pinned.model} differs from the lake's: "
                "install the same version there."
            )
        return folder

    @property
    def _trained(self) -> str:
        return f"a folder made by `train {self.stage}`"


def check_unused(out: Path, unfinished: str) -> None:
    """A training may write to a new or empty folder, or go on in one where it left the file `unfinished`."""
    if (out / MANIFEST).exists():
        raise ScreeningError(f"{out} already holds a model: choose another --out, or remove it.")
    if out.exists() and not (out.is_dir() and ((out / unfinished).exists() or not any(out.iterdir()))):
        raise ScreeningError(f"{out} already exists and holds something else: choose a new folder for --out.")
