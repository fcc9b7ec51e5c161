"""Upper bounds on scores, from the 8-bit codes alone.

A row's *overlap* with a query is the sum over the query's peaks of a weight times the row's amplitude, over the
row's norm. Amplitudes are rounded up and norms down, so the overlap is at least the score:

- A dot product is that sum.
- For entropy it is the sum of sqrt(u * v), and each term of the score is at most that.

NIST's match factors take only their norms from here.
"""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from screening.chem.formulas import BASE_PEAK, MZ_COLUMNS
from screening.search.index import CHECKPOINTS, HIGHEST, LOWEST, LOWEST_COUNT, TILE, TOP_CODE, Index
from screening.search.jit import compiled, kernel
from screening.search.queries import Queries
from screening.search.scores import (
    DEFAULT,
    DOT,
    ENTROPY,
    NIST_BASE_PEAK,
    Score,
    entropy_power,
    is_nist,
    mass_weights,
)

MARGIN = 1.0001  # covers float32 rounding
_LEVELS = 128  # steps in which the entropy score's power is tabulated


class Tables(NamedTuple):
    """What a code stands for, as [level, code]. Only the entropy score has more than one level."""

    amplitude: np.ndarray  # uint8, at least TOP_CODE times the amplitude
    mass: np.ndarray  # float32, at most what the peak adds to the norm, before its weight
    mass_weights: np.ndarray


class RowTerms(NamedTuple):
    """As [scan range, place]."""

    square_norm: np.ndarray
    level: np.ndarray  # one row serves all ranges, unless the score is entropy


@lru_cache(maxsize=16)
def tables(score: Score) -> Tables:
    highest, lowest = HIGHEST / BASE_PEAK, LOWEST / BASE_PEAK
    powers = np.array([[score.intensity_power]])
    amplitude_powers, mass_powers = powers, 2 * powers
    if score.kind == ENTROPY:
        mass_powers = np.arange(_LEVELS + 1)[:, None] / _LEVELS
        amplitude_powers = mass_powers / 2
    elif is_nist(score.kind):
        lowest = np.where(LOWEST_COUNT > 1, LOWEST_COUNT, 0) / NIST_BASE_PEAK  # a count of 1 may be skipped
    amplitude = np.ceil(TOP_CODE * highest**amplitude_powers) * (highest > 0)
    mass = lowest**mass_powers * (lowest > 0)
    return Tables(amplitude.astype(np.uint8), mass.astype(np.float32), mass_weights(score) ** 2)


@kernel
def codes_are_amplitudes(score: Score) -> bool:
    return score.kind == DOT and score.intensity_power == 0.5


def peak_weights(score: Score, queries: Queries) -> np.ndarray:
    """The weight of each query peak in the overlap."""
    owners = np.repeat(np.arange(len(queries.low)), np.diff(queries.start))
    values, weights = queries.weighed[owners, queries.peaks], mass_weights(score)[queries.peaks]
    return weights * values if score.kind == DOT else np.sqrt(values)


def row_terms(score: Score, index: Index, lows: np.ndarray, high: int) -> RowTerms:
    """The rows' terms for the scan ranges from each of `lows`, which rise, to `high`."""
    _, mass, weights = tables(score)
    one_level = np.zeros((1, len(index.first_count)), np.uint8)

    def sums(table: np.ndarray, level: np.ndarray = one_level, lows: np.ndarray = lows) -> np.ndarray:
        out = np.empty((len(lows), len(index.first_count)), np.float32)
        stored = has_stored_norms(score, index, high)
        compiled(_sum_tails)(index, table, level[0], weights, lows, high, stored, out)
        return out

    if score.kind != ENTROPY:
        return RowTerms(sums(mass), one_level)

    # With x the share of the base peak, the entropy is ln(sum of x) + (sum of -x ln x) / (sum of x).
    least, most, least_spread, most_spread = (sums(table) for table in _entropy_tables())
    lower, upper = np.zeros(least.shape, np.uint8), np.zeros(least.shape, np.uint8)
    compiled(_entropy_levels)(least, most, least_spread, most_spread, lower, upper)
    norms = [sums(mass, upper[i : i + 1], lows[i : i + 1]) for i in range(len(lows))]
    return RowTerms(np.concatenate(norms), lower)


def has_stored_norms(score: Score, index: Index, high: int) -> bool:
    return score == DEFAULT and high >= index.lines.shape[1] - 1


@lru_cache(maxsize=1)
def _entropy_tables() -> list[np.ndarray]:
    shares = np.arange(BASE_PEAK + 1) / BASE_PEAK
    spread = -shares * np.log(np.where(shares > 0, shares, 1))
    spans = [spread[low : high + 1] for low, high in zip(LOWEST, HIGHEST, strict=True)]
    sides = shares[LOWEST], shares[HIGHEST], [span.min() for span in spans], [span.max() for span in spans]
    return [np.array([side], np.float32) for side in sides]


@kernel
def _entropy_levels(
    least: np.ndarray,
    most: np.ndarray,
    least_spread: np.ndarray,
    most_spread: np.ndarray,
    lower: np.ndarray,
    upper: np.ndarray,
) -> None:
    for i in range(len(least)):
        for j in range(least.shape[1]):
            if least[i, j] > 0:
                lowest = math.log(least[i, j]) + least_spread[i, j] / most[i, j] - 0.001
                highest = math.log(most[i, j]) + most_spread[i, j] / least[i, j] + 0.001
                lower[i, j] = math.floor(_LEVELS * entropy_power(max(lowest, 0.0)))
                upper[i, j] = math.ceil(_LEVELS * entropy_power(highest))


STORED_UNIT = 1 / (MZ_COLUMNS * BASE_PEAK)  # from Index.tail_sums to the units of Tables


@kernel
def _sum_tails(
    index: Index,
    table: np.ndarray,
    level: np.ndarray,
    weights: np.ndarray,
    lows: np.ndarray,
    high: int,
    stored: bool,
    out: np.ndarray,
) -> None:
    """From the highest range down, add only the lines that the last sum, or a stored one, lacks."""
    summed_from = min(high + 1, index.lines.shape[1])
    for r in range(len(lows) - 1, -1, -1):
        checkpoint = 0
        while checkpoint < len(CHECKPOINTS) and CHECKPOINTS[checkpoint] < lows[r]:
            checkpoint += 1
        if stored and checkpoint < len(CHECKPOINTS) and CHECKPOINTS[checkpoint] < summed_from:
            summed_from = CHECKPOINTS[checkpoint]
            _scaled_copy(index.tail_sums[checkpoint], STORED_UNIT, out[r])
        elif r + 1 < len(lows):
            _scaled_copy(out[r + 1], 1.0, out[r])
        else:
            out[r].fill(0)
        for m in range(lows[r], summed_from):
            for tile in range(len(index.lines)):
                if index.lines[tile, m] != 0:
                    places = slice(tile * TILE, (tile + 1) * TILE)
                    codes = index.codes[index.lines[tile, m]]
                    if stored:
                        _add_squares(codes, np.float32(weights[m] / TOP_CODE**2), out[r][places])
                    else:
                        _add_masses(codes, np.float32(weights[m]), table, level[places], out[r][places])
        summed_from = min(summed_from, lows[r])


@kernel
def _scaled_copy(source: np.ndarray, factor: float, out: np.ndarray) -> None:
    for i in range(len(out)):
        out[i] = source[i] * np.float32(factor)


@kernel
def _add_squares(codes: np.ndarray, weight: np.float32, out: np.ndarray) -> None:
    """A share of the base peak is above the square of the code below its own, and this needs no table."""
    for i in range(TILE):
        below = np.float32(max(codes[i], np.uint8(1))) - np.float32(1)
        out[i] += weight * below * below


@kernel
def _add_masses(codes: np.ndarray, weight: np.float32, table: np.ndarray, levels: np.ndarray, out: np.ndarray) -> None:
    if len(table) == 1:
        for i in range(TILE):
            out[i] += weight * table[0, codes[i]]
    else:
        for i in range(TILE):
            out[i] += weight * table[levels[i], codes[i]]
