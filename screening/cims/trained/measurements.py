"""Users' tables of signals, as one row for each compound and reagent."""

import logging
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from screening.chem.structures import standardise
from screening.cims.trained import columns
from screening.cims.trained.reagents import is_ion, says_electrospray, usual_name
from screening.errors import Rejected, ScreeningError
from screening.formats.compounds import read_compounds
from screening.formats.compounds.columns import OUR_COLUMNS
from screening.formats.text import excerpt, label

MOST_ROWS = 100_000
MOST_REAGENTS = 24

log = logging.getLogger(__name__)


class Source(NamedTuple):
    table: Any  # A path or a frame.
    reagent: str | None = None  # Of a table with one signal column.


@dataclass(frozen=True)
class Measurements:
    signals: pd.DataFrame  # reagent, smiles, key, mass, signal (0 is undetected), in the reagents' order.
    left_out: pd.DataFrame  # input, reason
    columns: dict[str, list[str]]  # The headings that each reagent was read from.
    electrospray: set[str]  # The reagents whose name, heading or file says so.

    def of(self, reagent: str) -> pd.DataFrame:
        return self.signals[self.signals["reagent"] == reagent]

    def without(self, reasons: Mapping[str, str]) -> "Measurements":
        """Without the compounds of these SMILES."""
        left_out = pd.concat([self.left_out, _left_out(reasons.items())], ignore_index=True)
        kept = self.signals[~self.signals["smiles"].isin(list(reasons))].reset_index(drop=True)
        return Measurements(kept, left_out, self.columns, self.electrospray)


class _Table(NamedTuple):
    source: Source
    name: str
    cells: pa.Table

    @property
    def stem(self) -> str:
        return Path(self.name).name.lstrip(".").split(".")[0]

    def is_electrospray(self, heading: str, reagent: str) -> bool:
        """The file's name speaks for all its columns, unless their headings say which it means."""
        whole_file = says_electrospray(self.stem) and not any(map(says_electrospray, self.cells.column_names))
        return whole_file or says_electrospray(heading) or says_electrospray(reagent)


def read_measurements(
    sources: Sequence[Source], signals: Sequence[tuple[str | None, str]] = (), structure_column: str | None = None
) -> Measurements:
    """`signals` are the wanted columns, each as (reagent or None, heading); without any, they are recognised.

    Replicates become one row: detected if any was, at the geometric mean of those.
    """
    tables = [_read(source, structure_column) for source in sources]
    if not tables:
        raise ScreeningError("There is no table of signals. Give one or more.")
    found = list(_signal_columns(tables, signals))
    headings: dict[str, list[str]] = {}
    for _, heading, reagent in found:
        headings.setdefault(reagent, []).append(heading)
    if len(headings) > MOST_REAGENTS:
        raise ScreeningError(f"There are over {MOST_REAGENTS} columns of numbers. Name the signals with --signal.")
    parts = [
        pd.DataFrame(
            {
                "reagent": reagent,
                "input": table.cells["input"].fill_null("").to_pylist(),
                "signal": columns.read_signals(table.cells, heading, table.name),
            }
        )
        for table, heading, reagent in found
    ]
    rows = pd.concat(parts).dropna(subset="signal")
    structures, rejects = _structures(rows["input"].unique())
    electrospray = {reagent for table, heading, reagent in found if table.is_electrospray(heading, reagent)}
    return Measurements(_merged(rows.merge(structures), list(headings)), _left_out(rejects), headings, electrospray)


def _read(source: Source, structure_column: str | None) -> _Table:
    name = label(source.table) if isinstance(source.table, str | PathLike) else "the table"
    parts = []
    for part in read_compounds(source.table, structure_column):
        parts.append(part)
        if sum(map(len, parts)) > MOST_ROWS:
            raise ScreeningError(f"{name} has over {MOST_ROWS:,} rows. Give only the measured compounds.")
    return _Table(source, name, pa.concat_tables(parts))


def _signal_columns(tables: list[_Table], asked: Sequence[tuple[str | None, str]]) -> Iterator[tuple[_Table, str, str]]:
    """Each with its table, its heading and its reagent."""
    available = [[name for name in table.cells.column_names if name not in OUR_COLUMNS] for table in tables]
    for _, heading in asked:
        if not any(columns.find_heading(names, heading) for names in available):
            choices = ", ".join(map(excerpt, [*dict.fromkeys(name for names in available for name in names)][:12]))
            raise ScreeningError(f"There is no signal column {excerpt(heading)}. Choose from {choices or 'none'}.")
    chosen = [
        {found: reagent for reagent, heading in asked if (found := columns.find_heading(names, heading))}
        or dict.fromkeys([] if asked else columns.signal_columns(table.cells))
        for table, names in zip(tables, available, strict=True)
    ]
    tables_with = Counter(heading for headings in chosen for heading in headings)
    for table, headings in zip(tables, chosen, strict=True):
        if not headings:
            raise ScreeningError(f"{table.name} has no signal column. Give it a header, and name one with --signal.")
        if table.source.reagent and len(headings) > 1:
            listed = ", ".join(map(excerpt, headings))
            raise ScreeningError(f"{table.name} is for one reagent, but has {listed}. Choose one with --signal.")
        if not asked and (others := [name for name in columns.number_columns(table.cells) if name not in headings]):
            log.info(f"Not taken as signals in {table.name}: {', '.join(map(excerpt, others))}. See --signal.")
        named = [columns.named_reagent(heading) for heading in headings]
        for (heading, given), name in zip(headings.items(), named, strict=True):
            reagent = table.source.reagent or given
            # A lone heading such as "Intensity", or one that other tables have too, leaves the naming to the file.
            nameless = not name or (tables_with[heading] > 1 and not is_ion(name))
            if not reagent and nameless and len(named) == 1 and isinstance(table.source.table, str | PathLike):
                reagent = table.stem
                if [other.stem for other in tables].count(reagent) > 1:
                    raise ScreeningError(f"Several tables are named {reagent}. Give each as REAGENT=FILE.")
            yield table, heading, usual_name(reagent or (name if name and named.count(name) == 1 else heading))


def _structures(inputs: Sequence[str]) -> tuple[pd.DataFrame, list[tuple[str, str]]]:
    structures, rejects = [], []
    for text in inputs:
        try:
            structure = standardise(text)
        except Rejected as reason:
            rejects.append((text, str(reason)))
            continue
        key = structure.inchikey[:14] if structure.inchikey else structure.smiles
        structures.append((text, structure.smiles, key, structure.exact_mass))
    return pd.DataFrame(structures, columns=["input", "smiles", "key", "mass"]), rejects


def _merged(rows: pd.DataFrame, reagents: list[str]) -> pd.DataFrame:
    """Sorted, so that the order of a table's rows changes nothing."""
    rows = rows.assign(log=np.log(rows["signal"].where(rows["signal"] > 0)))
    merged = rows.groupby(["reagent", "smiles"], as_index=False).agg(
        key=("key", "first"),
        mass=("mass", "first"),
        signal=("signal", "max"),
        log=("log", "mean"),
        seen=("log", "count"),
    )
    merged["signal"] = np.exp(merged.pop("log")).where(merged.pop("seen") > 1, merged["signal"])
    return merged.sort_values("reagent", key=lambda names: names.map(reagents.index), kind="stable", ignore_index=True)


def _left_out(pairs: Any) -> pd.DataFrame:
    return pd.DataFrame(list(pairs), columns=["input", "reason"], dtype=str)
