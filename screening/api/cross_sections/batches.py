"""The curves of many compounds at once, computed from their stored totals, branching ratios and thresholds."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from screening.api.cross_sections.labels import TOTAL, described, labelled_channels, thresholds_of
from screening.cross_sections.grid import ENERGIES_EV
from screening.cross_sections.partials import partials
from screening.formats.arrays import offsets
from screening.formats.strings import TEXT

if TYPE_CHECKING:
    from screening.api.views import Results

# Compounds in a batch: about 100,000 points either way.
_WITH_TOTALS, _WITH_CHANNELS = 2048, 24


class Lines(NamedTuple):
    """Curves end to end. Curve i has the points start[i]:start[i + 1], from its threshold on, or none if missing."""

    owner: NDArray[np.int64]  # Each curve's place among the compounds.
    labels: pa.RecordBatch  # ion, is_parent, threshold_ev, products, note
    start: NDArray[np.int64]
    energies: NDArray[np.float64]  # In eV.
    sigma: NDArray[np.float64]  # In Å².

    @property
    def is_missing(self) -> NDArray[np.bool_]:
        return np.diff(self.start) == 0


class Batch(NamedTuple):
    compounds: pa.RecordBatch  # As `described` gives them.
    totals: Lines
    # In order of threshold. A compound's share their energies, so that they add up between points too.
    channels: Lines | None

    @property
    def wanted(self) -> Lines:
        return self.channels or self.totals


def read_batches(results: "Results", form: str | None) -> Iterator[Batch]:
    """Of every compound that has a total, with its channels unless `form` is None."""
    compounds = described(results, form)
    if not len(compounds):
        return
    stored = results.array("cross-sections", compounds["row"].to_numpy()).astype(float)
    owner, channels = labelled_channels(results, compounds) if form else (np.empty(0, np.int64), None)
    size = _WITH_CHANNELS if form else _WITH_TOTALS
    for first in range(0, len(compounds), size):
        some, curves = compounds[first : first + size], stored[first : first + size]
        totals, shared = _totals(thresholds_of(some["ionization_energy_ev"]), curves), None
        if form and channels is not None:
            own = slice(*np.searchsorted(owner, [first, first + size]).tolist())
            shared = _channels(totals, curves, owner[own] - first, channels[own], form)
        yield Batch(some, totals, shared)


def _totals(onsets: NDArray[np.float64], stored: NDArray[np.float64]) -> Lines:
    count = len(onsets)
    energies = np.column_stack([onsets, np.broadcast_to(ENERGIES_EV, stored.shape)])
    kept = energies > onsets[:, None]
    kept[:, 0] = True
    labels = {"ion": pa.repeat(TOTAL, count).cast(TEXT), "is_parent": np.ones(count, bool), "threshold_ev": onsets}
    labels |= dict.fromkeys(["products", "note"], pa.nulls(count, TEXT))
    sigma = np.column_stack([np.zeros(count), stored])
    return Lines(np.arange(count), pa.record_batch(labels), offsets(kept.sum(axis=1)), energies[kept], sigma[kept])


def _channels(
    totals: Lines, stored: NDArray[np.float64], owner: NDArray[np.int64], channels: pa.RecordBatch, form: str
) -> Lines:
    thresholds, ratios = channels["threshold_ev"].to_numpy(), pc.fill_null(channels["ratio"], np.nan).to_numpy()
    known = np.flatnonzero(~np.isnan(ratios))
    compounds, firsts = np.unique(owner[known], return_index=True)
    counts, across, values = np.zeros(len(owner), np.int64), [np.empty(0)], [np.empty(0)]
    for at, own in zip(compounds, np.split(known, firsts)[1:], strict=True):
        of_total = totals.energies[totals.start[at] : totals.start[at + 1]]
        energies = np.union1d(of_total, thresholds[own])
        lines = partials(energies, stored[at], of_total[0], ratios[own], thresholds[own], form)
        is_open = energies >= thresholds[own, None]
        counts[own] = is_open.sum(axis=1)
        across.append(np.broadcast_to(energies, lines.shape)[is_open])
        values.append(lines[is_open])
    return Lines(owner, channels.drop_columns("ratio"), offsets(counts), np.concatenate(across), np.concatenate(values))
