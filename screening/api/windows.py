"""Ranges and tolerances, as users type them."""

import math
import re
from typing import Any

import numpy as np

from screening.errors import ScreeningError

Window = tuple[float, float]

_NUMBER = r"\d+(?:\.\d+)?"
RANGE = re.compile(rf"\s*({_NUMBER})?\s*(?::|-|–|\.\.|to)\s*({_NUMBER})?\s*")


def window(value: Any, what: str, example: str, single: float | None = None) -> Window:
    """From `180:200`, `180-200`, `:200` or a pair; an open end is infinite. One number means ± `single`."""
    try:
        if isinstance(value, str) and (found := RANGE.fullmatch(value)):
            ends = found.groups()
        elif isinstance(value, tuple | list | np.ndarray):
            ends = tuple(value)
        elif single is not None:
            ends = float(value) - single, float(value) + single
        else:
            raise ValueError
        low, high = ends
        limits = -math.inf if low is None else float(low), math.inf if high is None else float(high)
    except (TypeError, ValueError):
        raise ScreeningError(f"Cannot read {value!r} as {what}: write it like {example}.") from None
    if not limits[0] <= limits[1]:
        raise ScreeningError(f"{value!r} is empty as {what}: give the lower end first, like {example}.")
    return limits


def check_ppm(ppm: float) -> None:
    if not 0 < ppm <= 1000:
        raise ScreeningError(f"{ppm} ppm is not a mass tolerance: give --ppm above 0 and up to 1000.")
