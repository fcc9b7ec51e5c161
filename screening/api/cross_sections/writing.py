"""Which curves a user asked for, and writing them."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from screening.api.cross_sections.reading import PARTIAL, TOTAL, Curves, read_curves, warning_of_omissions
from screening.cross_sections.partials import CONSERVING, FORMS
from screening.cross_sections.rates import TEMPERATURES_EV, maxwellian_rates
from screening.errors import ScreeningError
from screening.formats.lxcat import LXCAT_FORMATS
from screening.formats.output import STDOUT, format_of
from screening.formats.tables import TABLE_FORMATS, write_table
from screening.formats.text import extension

if TYPE_CHECKING:
    from screening.api.views import Results

_COMPOUNDS_A_TABLE = 256  # Their partial curves have about a million points.
_LABELS = pa.schema(
    [("row", pa.int64()), *((name, pa.string()) for name in ("id", "smiles", "ion", "note")), ("threshold_ev", "f8")]
)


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
    from screening.api.cross_sections.lxcat import write_lxcat, write_merged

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
    some: list[Curves] = []
    with warning_of_omissions(wanted.form) as chosen:
        for piece in pieces:
            for each in filter(chosen, read_curves(piece, wanted.form)):
                some.append(each)
                if len(some) == _COMPOUNDS_A_TABLE:
                    yield _table(some, wanted)
                    some = []
    yield _table(some, wanted)


def _table(compounds: list[Curves], wanted: Wanted) -> pa.Table:
    labels, across, values = [], [np.empty(0)], [np.empty(0)]
    for each in compounds:
        for curve in [*each.channels, *each.missing] if wanted.form else [each.total]:
            note = "; ".join(filter(None, [curve.note, *each.cautions])) or None
            labels.append((each.row, each.id, each.smiles, curve.ion, note, curve.threshold))
            if not len(curve.energies):
                x, y = np.full((2, 1), np.nan)
            elif wanted.rates:
                x, y = TEMPERATURES_EV, maxwellian_rates(curve.energies, curve.sigma)
            else:
                x, y = curve.energies, curve.sigma
            across.append(x)
            values.append(y)
    table = pa.Table.from_pylist([dict(zip(_LABELS.names, label, strict=True)) for label in labels], _LABELS)
    table = table.take(np.repeat(np.arange(len(labels)), list(map(len, across[1:]))))
    names = ("temperature_ev", "rate_m3_s") if wanted.rates else ("energy_ev", "sigma_a2")
    for name, parts in zip(names, (across, values), strict=True):
        table = table.append_column(name, pa.array(np.concatenate(parts), from_pandas=True))
    return table.select(["row", "id", "smiles", "ion", "threshold_ev", *names, "note"])
