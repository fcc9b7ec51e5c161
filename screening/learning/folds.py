"""Folds that depend on the molecule alone, so that all its labels fall on one side of a split."""

import re
import zlib
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from screening.chem.structures import standardise
from screening.errors import Rejected

_STEREO_MARKS = re.compile(r"[@/\\]")


def without_stereo(smiles: str) -> str:
    """The canonical SMILES that stereoisomers share."""
    return standardise(_STEREO_MARKS.sub("", smiles)).smiles if _STEREO_MARKS.search(smiles) else smiles


def flat_smiles(text: str | None) -> str | None:
    """The same from a user's text; None for what is no molecule."""
    try:
        return without_stereo(standardise(text).smiles)
    except Rejected:
        return None


def fold_of(smiles: Iterable[str], folds: int) -> NDArray[np.int64]:
    """Of each canonical SMILES."""
    return np.array([zlib.crc32(without_stereo(text).encode()) % folds for text in smiles], np.int64)
