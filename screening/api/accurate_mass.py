"""Rank the best unit-mass hits again, on the exact masses of their ions and those ions' isotopologues."""

import math

import numpy as np
import pyarrow as pa

from screening.api.collection import Collection
from screening.api.queries import Query
from screening.api.remarks import Remarks
from screening.chem.isotopologues import cation_peaks
from screening.search.best import Best
from screening.search.exact_mass import Peaks, exact_mass_score, is_accurate, with_remainder
from screening.search.queries import ScanRange
from screening.search.scores import Score


def rescored(
    parts: Collection,
    queries: list[Query],
    ranges: list[ScanRange | None],
    best: Best,
    score: Score,
    ppm: float,
    top: int,
    remarks: Remarks,
) -> tuple[Best, np.ndarray]:
    """The `top` best by the new scores, and their unit-mass scores."""
    candidates = best.scores > 0
    for number, query in enumerate(queries):
        if not is_accurate(query.mz):
            remarks.add("Scored at unit mass, since the m/z values have too few decimals for --ppm", query.name)
            candidates[number] = False
    scores = np.where(candidates, 0, best.scores)
    owners, places = np.nonzero(candidates)
    addresses = best.rows[candidates]
    for library, first, rows in parts.by_lake(addresses):
        for partition in np.unique(rows // library.size).tolist():
            wanted = np.unique(rows[rows // library.size == partition])
            entries = _exact_peaks(library.reader.table("ions", partition, rows=wanted), wanted, first)
            stored = library.reader.array("spectra", wanted)
            for hit in np.flatnonzero(np.isin(addresses, wanted + first)):
                query, (low, high) = queries[owners[hit]], ranges[owners[hit]] or (None, None)
                low = query.mz[np.argmax(query.intensity > 0)] if low is None else low
                limits = low - 0.5, (high or math.inf) + 0.5
                peaks = query.mz, query.intensity
                spectrum = stored[wanted.searchsorted(addresses[hit] - first)]
                entry = with_remainder(entries[addresses[hit]], spectrum, peaks)
                scores[owners[hit], places[hit]] = exact_mass_score(score, peaks, entry, ppm, *limits)
    order = np.lexsort((best.rows, -scores))[:, :top]
    scores, rows, keys, unit_mass = (np.take_along_axis(each, order, 1) for each in (scores, *best[1:], best.scores))
    return Best(scores, rows, keys), unit_mass


def _exact_peaks(ions: pa.Table, rows: np.ndarray, first: int) -> dict[int, Peaks]:
    formulas = ions["formula"].combine_chunks().dictionary_encode()
    ion, mz, abundance = cation_peaks(formulas.dictionary.to_pylist(), formulas.indices.to_numpy())
    intensity = ions["branching_ratio"].to_numpy()[ion] * abundance
    cuts = ions["row"].to_numpy()[ion].searchsorted(rows[1:])
    return dict(
        zip((rows + first).tolist(), zip(np.split(mz, cuts), np.split(intensity, cuts), strict=True), strict=True)
    )
