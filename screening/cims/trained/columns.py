"""Which columns of a user's table hold signals, and their values."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from screening.cims.trained.reagents import folded, is_ion, usual_name
from screening.errors import ScreeningError
from screening.formats.compounds import recognition
from screening.formats.compounds.columns import OUR_COLUMNS
from screening.formats.numbers import is_number, read_numbers
from screening.formats.text import excerpt

_ROWS_BESIDE = 1_000
_UNKNOWN = {"", "na", "n/a", "#n/a", "n.a.", "nan", "none", "null"}
_UNDETECTED = {"nd", "n.d.", "n.d", "<lod", "<dl", "bdl", "notdetected", "undetected"}
# Words in the headings of numbers that are not signals.
_OTHER_NUMBERS = re.compile(
    r"(?<![a-z0-9])(mass|exactmass|mw|molwt|amw|exactmw|weight|m[/_]?z|rt|ri|retention|time|date|conc|concentration"
    r"|purity|amount|log ?p|xlogp|log ?kow|pka|charge|cas|id|cid|index|row|number|nr|no|num|unnamed|column_\d+"
    r"|mix|mixture|batch|replicate|sd|std|stdev|rsd|error|ppm|temperature|atoms)(?![a-z0-9+-])|^#$"
)
_UNIT = re.compile(r"\s[(\[].*[)\]]$")
_SIGNAL_WORDS = re.compile(
    r"peak|mean|normali[sz]ed|signals?|intensity|intensities|area|height|response|sensitivity|counts|value|n?cps|[_:]",
    re.IGNORECASE,
)


def number_columns(table: pa.Table) -> list[str]:
    """Those that hold mostly numbers. One that is named after an ion needs just one, so that its faults are named."""
    return [
        name
        for name in table.column_names
        if name not in OUR_COLUMNS and _share_of_numbers(table[name].to_pylist()) > 0.5 * (not is_ion(usual_name(name)))
    ]


def signal_columns(table: pa.Table) -> list[str]:
    """The columns of numbers, but for those whose heading says that they are something else.

    Where some are named after ions, any other counts only if it has a 0 for an undetected compound.
    """
    names = [
        name
        for name in number_columns(table)
        if not recognition.is_heading(name)
        and not _OTHER_NUMBERS.search(re.sub(r"(?<=[a-z]{3})(?=[A-Z])", " ", _UNIT.sub("", name)).lower())
    ]
    ions = [name for name in names if is_ion(named_reagent(name))]
    return [name for name in names if not ions or name in ions or _has_zero(table[name].to_pylist())]


def named_reagent(heading: str) -> str:
    """Br- for "Br- signal (cps)", and nothing for "Intensity". A heading that names no ion stays whole."""
    rest = usual_name(_SIGNAL_WORDS.sub(" ", _UNIT.sub("", heading)))
    return rest if is_ion(rest) or not (rest or re.search("[-+]", heading)) else heading


def find_heading(headings: Sequence[str], asked: str) -> str | None:
    return asked if asked in headings else next((name for name in headings if folded(name) == folded(asked)), None)


def read_signals(table: pa.Table, heading: str, name: str) -> np.ndarray:
    """0 where undetected, and NaN where unknown."""
    source = f"The column {excerpt(heading)} of {name}"
    cells = [_plain(cell) for cell in table[heading].to_pylist()]
    known = [row for row, cell in enumerate(cells) if cell is not None]
    if odd := [cells[row] for row in known if not is_number(cells[row])]:
        raise ScreeningError(
            f"{source} holds {excerpt(odd[0])}. Give a signal, 0 for undetected, or nothing for unknown; "
            "if the column is no signal, name those that are with --signal."
        )
    signals = np.full(len(cells), np.nan)
    # Cells that are already numbers say nothing of how the others are written, and need no help.
    others = table.drop_columns(OUR_COLUMNS)[:_ROWS_BESIDE].columns if table[heading].type == "string" else []
    beside = (cell for column in others for cell in column.to_pylist() if isinstance(cell, str))
    signals[known] = read_numbers([cells[row] for row in known], source, beside)
    if len(wrong := signals[(signals < 0) | np.isinf(signals)]):
        raise ScreeningError(
            f"{source} holds {wrong[0]:g}. Give signals, not their logarithms, and 0 for undetected; "
            "if the column is no signal, name those that are with --signal."
        )
    return signals


def _plain(cell: Any) -> Any:
    """Text, or None where unknown."""
    text = str(int(cell) if isinstance(cell, bool) else cell)
    word = "".join(text.lower().split())
    return None if word in _UNKNOWN else "0" if word in _UNDETECTED else text


def _share_of_numbers(cells: list[Any]) -> float:
    # A dash says nothing either way here, and is refused once the column is read.
    filled = [text for text in map(_plain, cells) if text is not None and text.strip("- ")]
    return sum(map(is_number, filled)) / max(len(filled), 1)


def _has_zero(cells: list[Any]) -> bool:
    return any(re.fullmatch(r"0([.,]0*)?([eE][-+]?0+)?", (text or "").strip()) for text in map(_plain, cells))
