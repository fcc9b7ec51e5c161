"""Fitted models as plain arrays in an .npz file, checked on loading."""

import zipfile
import zlib
from dataclasses import dataclass, fields
from pathlib import Path
from typing import ClassVar, Self

import numpy as np

from screening.errors import ScreeningError


@dataclass(frozen=True, eq=False)
class Arrays:
    # Each array's type and shape. A word is a size that must be the same wherever it stands.
    LAYOUT: ClassVar[dict[str, tuple[str, tuple[int | str, ...]]]]

    def save(self, path: Path) -> None:
        arrays = {name: getattr(self, name).astype(dtype) for name, (dtype, _) in self.LAYOUT.items()}
        np.savez_compressed(path, **arrays)

    @classmethod
    def load(cls, path: Path) -> Self:
        try:
            with path.open("rb") as file, np.load(file, allow_pickle=False) as stored:
                arrays = {field.name: stored[field.name] for field in fields(cls)}
            if cls._has_layout(arrays):
                loaded = cls(**{name: _widened(array) for name, array in arrays.items()})
                if loaded._is_sound():
                    return loaded
        except (ValueError, KeyError, EOFError, zipfile.BadZipFile, zlib.error):
            pass
        raise ScreeningError(f"{path} is damaged: copy it again, or train the model again.")

    @classmethod
    def _has_layout(cls, arrays: dict[str, np.ndarray]) -> bool:
        sizes: dict[str, int] = {}
        for name, (dtype, shape) in cls.LAYOUT.items():
            array = arrays[name]
            if array.dtype != dtype or not array.size or not np.isfinite(array).all():
                return False
            for size, actual in zip(shape, array.shape, strict=True):
                if actual != (sizes.setdefault(size, actual) if isinstance(size, str) else size):
                    return False
        return True

    def _is_sound(self) -> bool:
        """Whether every index is in range. Compiled code does not check them."""
        return True


def _widened(array: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(array, np.float32 if array.dtype.kind == "f" else None)
