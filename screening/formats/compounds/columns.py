"""Which columns hold the structure, the id and the name."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple, Self

import pyarrow as pa
import pyarrow.compute as pc

from screening.errors import ScreeningError
from screening.formats.arrays import text_array
from screening.formats.compounds import recognition as usual
from screening.formats.strings import null_where, without_nan
from screening.formats.text import excerpt, letters

SAMPLE_ROWS = 200
OUR_COLUMNS = ("id", "name", "input")
_PLACEHOLDERS = ["", "-", "NA", "N/A", "n/a", "#N/A", "nan", "NaN", "None", "null", "NULL"]


class Wanted(NamedTuple):
    """Columns that the user has named, or numbered from 1."""

    structure: str | None = None
    id: str | None = None
    name: str | None = None


@dataclass(frozen=True)
class Columns:
    structures: list[str]  # a row's structure comes from the first of these that has one
    id: str | None
    name: str | None

    @classmethod
    def choose(cls, sample: pa.Table, wanted: Wanted, source: str) -> Self:
        names = sample.column_names
        structure, id_, name = (find_column(names, asked, source) if asked else None for asked in wanted)
        free = [column for column in names if column not in (structure, id_, name)]
        structures = [structure] if structure else _structure_columns(sample.select(free), source)
        free = [column for column in free if column not in structures]
        return cls(structures, id_ or first_named(free, usual.ID_NAMES), name or first_named(free, usual.NAME_NAMES))

    def apply(self, table: pa.Table, keep_empty: bool = False) -> pa.Table:
        """The columns id, name and input, then the others; by default without rows that are wholly empty."""
        labels = [
            _trimmed(table[column], [""]) if column else pa.nulls(len(table), pa.string())
            for column in (self.id, self.name)
        ]
        structure = pc.coalesce(*(_structures(table[column]) for column in self.structures))
        others = [name for name in table.column_names if name not in (self.structures[0], self.id, self.name)]
        result = pa.table(
            [*labels, structure, *(table[name] for name in others)],
            names=[*OUR_COLUMNS, *usual.unique_names(others, OUR_COLUMNS)],
        )
        if keep_empty or not structure.null_count:
            return result
        filled = pc.is_valid(_trimmed(table[self.structures[0]], [""]))
        for column in result.columns:
            filled = pc.or_(filled, pc.is_valid(_trimmed(column, [""]) if column.type == "string" else column))
        return result.filter(filled)


def find_column(names: Sequence[str], asked: str, source: str) -> str:
    if asked in names:
        return asked
    if found := first_named(names, [letters(asked)]):
        return found
    if asked.isdecimal() and 1 <= int(asked) <= len(names):
        return names[int(asked) - 1]
    raise ScreeningError(f"{source} has no column {excerpt(asked)}. Choose from {_listed(names)}.")


def first_named(names: Sequence[str], usual_names: Sequence[str]) -> str | None:
    by_key = {letters(name): name for name in reversed(names)}
    return next((by_key[key] for key in usual_names if key in by_key), None)


def named_structure_columns(names: Sequence[str]) -> list[str]:
    kinds = (usual.SMILES_NAMES, usual.INCHI_NAMES, usual.MOLBLOCK_NAMES)
    return [column for kind in kinds if (column := first_named(names, kind))]


def _structure_columns(sample: pa.Table, source: str) -> list[str]:
    names = sample.column_names
    named = named_structure_columns(names)
    if first_named(names, usual.SMILES_NAMES):
        return named
    found = [name for name in names if "smiles" in letters(name) and _holds_structures(sample[name])]
    if not found and not named:
        found = [name for name in names if _holds_structures(sample[name])]
    if len(found) > 1:
        raise ScreeningError(f"{source} has structures in {_listed(found)}. Choose one with --structure-column.")
    if not found and not named:
        raise ScreeningError(
            f"{source} has no SMILES or InChI in its columns {_listed(names)}. "
            "Name their column with --structure-column, or add --measured if it holds spectra."
        )
    for name in found:
        refuse_formulas(sample[name], source)
    return found + named


def refuse_formulas(guessed: pa.ChunkedArray, source: str) -> None:
    """In a list such as CF4, O2, CO, NO, the last two would pass for methanol and hydroxylamine."""
    cells = _structures(guessed[:SAMPLE_ROWS]).drop_null().to_pylist()
    formulas = list(filter(usual.looks_like_formula, cells))
    if len(formulas) >= max(2, len(cells) / 4):
        raise ScreeningError(
            f"{source} lists formulas such as {excerpt(formulas[0])}, and as a SMILES, CO is methanol. "
            "Give structures: jobs/plasma-species.csv has those of common gases."
        )


def _holds_structures(column: pa.ChunkedArray) -> bool:
    return usual.mostly_structures([cell for cell in column[:SAMPLE_ROWS].to_pylist() if isinstance(cell, str)])


def _listed(names: Sequence[str]) -> str:
    return ", ".join(map(excerpt, names[:12])) + (", ..." if len(names) > 12 else "")


def _text(column: pa.ChunkedArray) -> pa.ChunkedArray:
    if pa.types.is_floating(column.type):
        column = without_nan(column)
        with suppress(pa.ArrowInvalid):  # pandas turns whole numbers into floats where some are missing
            column = column.cast(pa.int64())
    try:
        return column.cast(pa.string())
    except pa.ArrowException:
        raise ScreeningError(f"Structures, ids and names cannot be {column.type}. Give them as text.") from None


def _trimmed(column: pa.ChunkedArray, missing: list[str]) -> pa.ChunkedArray:
    text = pc.utf8_trim_whitespace(_text(column))
    return null_where(pc.is_in(text, text_array(missing)), text)


def _structures(column: pa.ChunkedArray) -> pa.ChunkedArray:
    trimmed = _trimmed(column, _PLACEHOLDERS)
    # A molblock is positional: its first line may be blank.
    return pc.if_else(pc.ends_with(trimmed, "M  END"), _text(column), trimmed)
