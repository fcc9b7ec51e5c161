"""Every score, written once: `weigh` a spectrum within a scan range, then `compare` two weighed spectra.

A spectrum is a row of intensities whose position is the nominal m/z.
"""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from screening.chem.formulas import MZ_COLUMNS
from screening.errors import ScreeningError
from screening.search.jit import kernel

DOT, ENTROPY, SIMILARITY, IDENTITY, REVERSE = range(5)
NIST_BASE_PEAK = 999
HIGHEST_POWER = 10


class Score(NamedTuple):
    """A kind of score, on peaks weighted as m/z ** mass_power * intensity ** intensity_power."""

    kind: int
    mass_power: float
    intensity_power: float


SCORES = {
    "dot": Score(DOT, 0.5, 0.5),
    "cosine": Score(DOT, 0.0, 1.0),
    "stein-scott": Score(DOT, 3.0, 0.6),
    "entropy": Score(ENTROPY, 0.0, 1.0),
    "nist-similarity": Score(SIMILARITY, 0.0, 0.5),
    "nist-identity": Score(IDENTITY, 0.5, 0.5),
    "nist-reverse": Score(REVERSE, 0.5, 0.5),
}
DEFAULT = SCORES["dot"]


def parse_score(name: str) -> Score:
    """The score called `name`: a key of SCORES, or `dot:MASS_POWER,INTENSITY_POWER`."""
    kind, _, powers = name.strip().lower().replace("_", "-").partition(":")
    if kind in SCORES and not powers:
        return SCORES[kind]
    if kind != "dot":
        raise ScreeningError(f"There is no score {name!r}; choose from {', '.join(SCORES)} or dot:1,0.5.")
    try:
        mass_power, intensity_power = map(float, powers.split(","))
    except ValueError:
        raise ScreeningError(
            f"The score {name!r} needs the powers of m/z and of intensity; write it like dot:1,0.5."
        ) from None
    if not (0 <= mass_power <= HIGHEST_POWER and 0 <= intensity_power <= HIGHEST_POWER):
        raise ScreeningError(f"The powers in {name!r} are out of range; keep them from 0 to {HIGHEST_POWER}.")
    return Score(DOT, mass_power, intensity_power)


@lru_cache(maxsize=16)
def mass_weights(score: Score) -> np.ndarray:
    """The weight of each m/z, at most 1."""
    return (np.arange(MZ_COLUMNS) / MZ_COLUMNS) ** score.mass_power


@kernel
def is_nist(kind: int) -> bool:
    return kind >= SIMILARITY


@kernel
def entropy_power(entropy: float) -> float:
    """The power that evens out a spectrum of low entropy (Li et al. 2021)."""
    return min(1.0, 0.25 + 0.25 * entropy)


@kernel
def weigh(score: Score, weights: np.ndarray, spectrum: np.ndarray, low: int, high: int, out: np.ndarray) -> None:
    """Write the form of `spectrum` that `compare` takes, for m/z `low` to `high`."""
    for m in range(len(spectrum)):
        out[m] = 0.0
    stop = min(high + 1, len(spectrum))
    if score.kind == DOT:
        _unit_vector(spectrum[low:stop], weights[low:stop], score.intensity_power, out[low:stop])
    elif score.kind == ENTROPY:
        _evened_shares(spectrum[low:stop], out[low:stop])
    else:
        _nist_counts(spectrum, out)


@kernel
def compare(
    score: Score, weights: np.ndarray, peaks: np.ndarray, query: np.ndarray, entry: np.ndarray, low: int, high: int
) -> float:
    """The score of a weighed query, which has peaks at the m/z in `peaks`, and a weighed library entry."""
    if is_nist(score.kind):
        return _match_factor(score.kind, weights, query, entry, low, high)
    total = 0.0
    for m in peaks:
        u, v = query[m], entry[m]
        if score.kind == DOT:
            total += u * v
        elif u > 0 and v > 0:
            total += (u * math.log2(1 + v / u) + v * math.log2(1 + u / v)) / 2
    return min(total, 1.0)


@kernel
def _unit_vector(intensities: np.ndarray, weights: np.ndarray, power: float, out: np.ndarray) -> None:
    if power == 0.5:
        for i in range(len(out)):
            out[i] = weights[i] * math.sqrt(intensities[i])
    else:
        for i in range(len(out)):
            if intensities[i] > 0:
                out[i] = weights[i] * (intensities[i] if power == 1 else intensities[i] ** power)
    squares = 0.0
    for value in out:
        squares += value * value
    _divide(out, math.sqrt(squares))


@kernel
def _evened_shares(intensities: np.ndarray, out: np.ndarray) -> None:
    total = weighted_logs = 0.0
    for i in range(len(out)):
        if intensities[i] > 0:
            out[i] = math.log(intensities[i])
            total += intensities[i]
            weighted_logs += intensities[i] * out[i]
    if total == 0:
        return
    power = entropy_power(math.log(total) - weighted_logs / total)
    total = 0.0
    for i in range(len(out)):
        if intensities[i] > 0:
            out[i] = intensities[i] if power == 1 else math.exp(power * out[i])
            total += out[i]
    _divide(out, total)


@kernel
def _divide(values: np.ndarray, divisor: float) -> None:
    if divisor > 0:
        factor = 1 / divisor
        for i in range(len(values)):
            values[i] *= factor


@kernel
def _nist_counts(spectrum: np.ndarray, out: np.ndarray) -> None:
    base_peak = 0.0
    for value in spectrum:
        base_peak = max(base_peak, value)
    if base_peak > 0:
        for m in range(len(spectrum)):
            out[m] = np.floor(NIST_BASE_PEAK * (spectrum[m] / base_peak) + 0.5)


@kernel
def _match_factor(kind: int, weights: np.ndarray, query: np.ndarray, entry: np.ndarray, low: int, high: int) -> float:
    """NIST's match factors, as Samokhin's mssearchr documents them."""
    start = 0
    while start <= high and entry[start] == 0:
        start += 1
    overlap = query_sum = entry_sum = agreement = pair_masses = 0.0
    shared = pairs = 0
    previous = 0.0  # the intensity ratio at the last mass that counted, or 0 if only one side had it
    for m in range(max(start, low), high + 1):
        u, v = query[m], entry[m]
        if u <= 1 and v <= 1:
            continue
        weight = weights[m] * weights[m]
        entry_sum += weight * v
        if v > 0 or kind != REVERSE:
            query_sum += weight * u
        if u == 0 or v == 0:
            previous = 0.0
            continue
        shared += 1
        overlap += weight * math.sqrt(u * v)
        ratio = u / v
        if previous > 0 and kind != SIMILARITY:
            pairs += 1
            pair_masses += weight
            agreement += weight * math.sqrt(min(ratio, previous) / max(ratio, previous))
        previous = ratio
    if shared == 0:
        return 0.0
    factor = overlap * overlap / (query_sum * entry_sum)
    if pairs > 0:
        factor = (shared * factor + pairs * agreement / pair_masses) / (shared + pairs)
    return max(1000 * factor - 0.5, 0.0)
