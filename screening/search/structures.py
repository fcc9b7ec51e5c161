"""The key under which duplicates and stereoisomers take one place in a hit list."""

from collections.abc import Sequence

import numpy as np

NO_STRUCTURE = 0
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


def structure_keys(inchikeys: Sequence[str | None], exact_masses: np.ndarray) -> np.ndarray:
    """A 64-bit hash of each InChIKey's first block and mass; NO_STRUCTURE where there is no InChIKey.

    The mass keeps a labelled standard apart from its unlabelled compound, whose first block is the same.
    """
    blocks = np.array([(key or "")[:14] for key in inchikeys], dtype="S16").view("<u8").reshape(-1, 2)
    keys = np.rint(np.nan_to_num(np.asarray(exact_masses, dtype=float)) * 10).astype(np.uint64)
    for half in blocks.T:
        keys = (keys ^ half) * _MULTIPLIER
        keys ^= keys >> np.uint64(32)
    keys[blocks[:, 0] == 0] = NO_STRUCTURE
    return keys
