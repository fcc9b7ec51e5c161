"""Which curves a user asked for, and writing them."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from screening.api.cross_sections.batches import Batch
from screening.api.cross_sections.exported import exported
from screening.api.cross_sections.labels import CAUTIONS, PARTIAL, TOTAL
from screening.api.cross_sections.lxcat import write_lxcat
from screening.api.cross_sections.merging import write_merged
from screening.cross_sections.partials import CONSERVING, FORMS
from screening.cross_sections.rates import TEMPERATURES_EV, maxwellian_rates
from screening.errors import ScreeningError
from screening.formats.lxcat import LXCAT_FORMATS
from screening.formats.output import STDOUT, format_of
from screening.formats.strings import concatenated, null_where
from screening.formats.tables import TABLE_FORMATS, write_table
from screening.formats.text import extension

if TYPE_CHECKING:
    from screening.api.views import Results

_LABELS = ["row", "id", "name", "smiles", "ion", "threshold_ev", "note"]


@dataclass(frozen=True)
class Wanted:
    """Which curves a user asked for."""

    form: str | None = None  # None for the total.
    rates: bool = False
    merge_into: str | Path | None = None

    @classmethod
    def of(
        cls,
        out: str | Path | None = None,
        curves: str | None = None,
        form: str | None = None,
        rates: bool = False,
        merge_into: str | Path | None = None,
    ) -> "Wanted | None":
        """None unless an option, or the extension of `out`, asks for curves."""
        for_solver = merge_into or (out and extension(out) in LXCAT_FORMATS)
        if not (curves or form or rates or for_solver):
            return None
        curves, form = curves and curves.lower(), form and form.lower()
        if curves not in (None, TOTAL, PARTIAL):
            raise ScreeningError(f"There are no '{curves}' curves: choose {TOTAL} or {PARTIAL}.")
        if form not in (None, *FORMS):
            raise ScreeningError(f"There is no form '{form}': choose from {', '.join(FORMS)}.")
        if form and curves == TOTAL:
            raise ScreeningError("--form says how the total is shared: use it with --curves partial.")
        if rates and for_solver:
            raise ScreeningError("A solver's file holds cross sections: write rates to .csv, without --merge-into.")
        if out and out != STDOUT:
            format_of(out, LXCAT_FORMATS if merge_into else (*LXCAT_FORMATS, *TABLE_FORMATS), None)
        return cls(form or (CONSERVING if curves == PARTIAL else None), rates, merge_into)


def write_curves(pieces: Iterable["Results"], out: str | Path, wanted: Wanted, overwrite: bool = False) -> int:
    """Write an LXCat file or a table, as the extension says. Return the number of curves, or of the table's rows."""
    if wanted.merge_into:
        return write_merged(pieces, wanted.merge_into, out, wanted.form, overwrite)
    if extension(out) in LXCAT_FORMATS:
        return write_lxcat(pieces, out, wanted.form, overwrite)
    return write_table(_tables(pieces, wanted), out, overwrite=overwrite)


def curve_table(results: "Results", wanted: Wanted) -> pa.Table:
    """One row for each point of each curve. A missing channel has one row, without a value."""
    return pa.concat_tables(_tables([results], wanted))


def _tables(pieces: Iterable["Results"], wanted: Wanted) -> Iterator[pa.Table]:
    """At least one, so that even an empty export has its columns."""
    across, value = ("temperature_ev", "rate_m3_s") if wanted.rates else ("energy_ev", "sigma_a2")
    texts = [(name, pa.string()) for name in ("id", "name", "smiles", "ion")]
    numbers = [(name, pa.float64()) for name in ("threshold_ev", across, value)]
    schema = pa.schema([("row", pa.int64()), *texts, *numbers, ("note", pa.string())])
    yield schema.empty_table()
    for batch in exported(pieces, wanted.form):
        lines = batch.wanted
        start, points = np.unique(lines.start), (lines.energies, lines.sigma)
        if wanted.rates:
            rates = maxwellian_rates(start, *points)
            start, points = (
                np.arange(len(start)) * rates.shape[1],
                (np.tile(TEMPERATURES_EV, len(rates)), rates.ravel()),
            )
        counts = np.ones(len(lines.owner), np.int64)
        counts[~lines.is_missing] = np.diff(start)
        gaps = start[np.cumsum(~lines.is_missing)[lines.is_missing]]
        table = (
            _labels(batch).cast(pa.schema(map(schema.field, _LABELS))).take(np.repeat(np.arange(len(counts)), counts))
        )
        for name, values in zip((across, value), points, strict=True):
            table = table.append_column(name, pa.array(np.insert(values, gaps, np.nan), from_pandas=True))
        yield table.select(schema.names)


def _labels(batch: Batch) -> pa.Table:
    labels, compounds = batch.wanted.labels, batch.compounds.select([*_LABELS[:4], *CAUTIONS]).take(batch.wanted.owner)
    remarks = [concatenated("; ", each) for each in (labels["note"], *compounds.select(CAUTIONS).columns)]
    note = pc.ascii_ltrim(concatenated(*remarks, nulls="replace"), "; ")
    columns = [*compounds.columns[:4], labels["ion"], labels["threshold_ev"], null_where(pc.equal(note, ""), note)]
    return pa.table(columns, _LABELS)
