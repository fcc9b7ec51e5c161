"""`Lake.coverage`: how much of a list each reagent, and each pair of reagents, would detect."""

from collections.abc import Iterator
from itertools import combinations
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from screening.api.filters import Filters, column_named, numbers_in
from screening.api.inventory import floats
from screening.api.lake import Lake
from screening.api.library import NAMES
from screening.api.peaks.candidates import own_partitions
from screening.api.peaks.reagents import reagents_of
from screening.errors import ScreeningError
from screening.formats.arrays import number_array
from screening.lake.parquet import addresses
from screening.lake.schema import TABLES

if TYPE_CHECKING:
    import pandas as pd


def coverage(lake: Lake, *, min_p_detect: float = 0.5, weight_by: str | None = None, **filters: Any) -> pa.Table:
    stored = _reagents(lake)
    reagents = [name for name in stored if stored[name]]
    weight_by = weight_by and column_named(weight_by, [lake.catalog])
    pairs = list(combinations(range(len(reagents)), 2))
    first, second = np.array(pairs, int).reshape(-1, 2).T
    counts, weights = np.zeros((2, len(reagents) + len(pairs) + 3))
    only, both = np.zeros(len(reagents)), np.zeros(len(pairs))
    for compounds, assessed, seen in _detections(lake, stored, min_p_detect, filters, [weight_by]):
        by_any = seen.any(axis=1)
        lines = np.c_[seen, seen[:, first] | seen[:, second], by_any, assessed & ~by_any, ~assessed]
        weight = np.nan_to_num(numbers_in(compounds, weight_by)) if weight_by else np.ones(len(compounds))
        if (weight < 0).any():
            raise ScreeningError(f"The column {weight_by} has negative numbers: weigh by amounts, not by logarithms.")
        counts += lines.sum(axis=0)
        weights += weight @ lines
        only += weight @ (seen & (seen.sum(axis=1) == 1)[:, None])
        both += weight @ (seen[:, first] & seen[:, second])
    if not (whole := weights[-3:].sum()):
        cause = (
            f"has an amount in {weight_by}: weigh by another column"
            if counts.any()
            else "passes the filters: widen them"
        )
        raise ScreeningError(f"No compound {cause}.")
    return pa.table(
        {
            "reagents": [*reagents, *(f"{reagents[a]} or {reagents[b]}" for a, b in pairs), "any", "none", "no result"],
            "compounds": counts.astype(np.int64),
            "share": weights / whole,
            "only": pa.array([*only / whole, *[None] * (len(pairs) + 3)], pa.float64()),
            "both": pa.array([*[None] * len(reagents), *both / whole, *[None] * 3], pa.float64()),
            "basis": [" and ".join(dict.fromkeys(filter(None, stored.values())))] * len(counts),
        }
    )


def undetected(lake: Lake, *, min_p_detect: float = 0.5, **filters: Any) -> Iterator[pa.Table]:
    """The compounds that no reagent would detect."""
    columns, detections = ["row", *NAMES], _detections(lake, _reagents(lake), min_p_detect, filters, list(NAMES))
    yield TABLES["compounds"].empty().select(columns)
    for compounds, assessed, seen in detections:
        yield compounds.select(columns).take(number_array(np.flatnonzero(assessed & ~seen.any(axis=1))))


def undetected_frame(lake: Lake, **options: Any) -> "pd.DataFrame":
    return pa.concat_tables(undetected(lake, **options)).to_pandas()


def _reagents(lake: Lake) -> dict[str, str | None]:
    """Each stored reagent and its basis; None if its model does not predict detection."""
    lake.require("cims")
    reagents = {name: each.basis if each.has_p_detect else None for name, each in reagents_of(lake.library).items()}
    if not any(reagents.values()):
        raise ScreeningError(f"No compound of {lake.path} has a probability of detection: see `screening info`.")
    return reagents


def _detections(
    lake: Lake, reagents: dict[str, str | None], lowest: float, filters: dict[str, Any], columns: list[str | None]
) -> Iterator[tuple[pa.Table, NDArray[np.bool_], NDArray[np.bool_]]]:
    """For each finished partition: its compounds that pass, which have a result, and which reagents detect each."""
    if not 0 < lowest <= 1:
        raise ScreeningError(f"{lowest} is not a probability: give --min-p-detect above 0 and up to 1.")
    reader, chosen = lake.reader, Filters.parse(filters, [lake.catalog])
    for partition in (each for each in own_partitions(lake.catalog) if "cims" in lake.catalog.done(each)):
        compounds = reader.table("compounds", partition, [name for name in columns if name])
        if chosen:
            compounds = compounds.filter(np.isin(addresses(compounds), chosen.rows(reader, partition)))
        rows, seen = addresses(compounds), np.zeros((len(compounds), len(reagents)), bool)
        stored = reader.table("cims", partition, ["p_detect"])
        known = addresses(stored)[:: len(reagents)]
        detected = floats(stored["p_detect"]).reshape(-1, len(reagents)) >= np.float32(lowest)
        assessed = np.isin(rows, known)
        seen[assessed] = detected[np.isin(known, rows)]
        yield compounds, assessed, seen[:, list(map(bool, reagents.values()))]
