"""Curves one compound at a time, to show or to score."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from screening.api.cross_sections.batches import Lines, read_batches
from screening.api.cross_sections.labels import CAUTIONS, ORIGINS
from screening.cross_sections.grid import REFERENCE_EV

if TYPE_CHECKING:
    from screening.api.views import Results


class Curve(NamedTuple):
    ion: str  # Such as NH2+, or TOTAL.
    threshold: float
    note: str | None
    energies: NDArray[np.float64]  # In eV, from the threshold on. Empty for a missing channel.
    sigma: NDArray[np.float64]  # In Å².

    @property
    def at_70ev(self) -> float:
        return float(np.interp(REFERENCE_EV, self.energies, self.sigma))


class Curves(NamedTuple):
    row: int
    id: str
    remarks: list[str]
    total: Curve
    channels: list[Curve]  # In order of threshold.
    missing: list[Curve]


def read_curves(results: "Results", form: str) -> Iterator[Curves]:
    """Of every compound that has a total."""
    for batch in read_batches(results, form):
        channels: list[list[Curve]] = [[] for _ in range(len(batch.compounds))]
        for owner, curve in zip(batch.wanted.owner.tolist(), _curves(batch.wanted), strict=True):
            channels[owner].append(curve)
        for compound, total, own in zip(batch.compounds.to_pylist(), _curves(batch.totals), channels, strict=True):
            remarks = [compound[name] for name in ORIGINS + CAUTIONS if compound[name]]
            known, missing = [each for each in own if len(each.sigma)], [each for each in own if not len(each.sigma)]
            yield Curves(compound["row"], compound["id"], remarks, total, known, missing)


def _curves(lines: Lines) -> Iterator[Curve]:
    start = lines.start.tolist()
    labels = lines.labels.select(["ion", "threshold_ev", "note"]).to_pydict().values()
    for ion, threshold, note, first, last in zip(*labels, start[:-1], start[1:], strict=True):
        yield Curve(ion, threshold, note, lines.energies[first:last], lines.sigma[first:last])
