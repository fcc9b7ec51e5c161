"""The hash behind structure keys and fingerprints. Trained weights depend on it."""

from typing import Any

import numpy as np
from numba import njit


@njit(cache=True, nogil=True)
def scramble(number: Any) -> Any:
    """The finaliser of SplitMix64."""
    value = np.uint64(number) + np.uint64(0x9E3779B97F4A7C15)
    value = (value ^ (value >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    value = (value ^ (value >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return value ^ (value >> np.uint64(31))
