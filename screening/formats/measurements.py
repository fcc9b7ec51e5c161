"""Tables of compounds with numbers to train or evaluate on, small enough to be held whole."""

import pandas as pd
import pyarrow as pa

from screening.errors import ScreeningError
from screening.formats.compounds import read_compounds
from screening.formats.numbers import read_numbers
from screening.formats.text import FilePath, letters

_NO_VALUE = ["", "-", "na", "n/a", "#n/a", "nan", "none", "null"]


def read_frame(path: FilePath) -> pd.DataFrame:
    """With headings reduced to their `letters`. The structures are in `input`."""
    table = pa.concat_tables(read_compounds(path)).to_pandas().rename(columns=letters)
    return table.loc[:, ~table.columns.duplicated()]


def text_column(table: pd.DataFrame, heading: str) -> pd.Series:
    """With single plain spaces, and empty where the cell or the whole column is missing."""
    cells = table.get(letters(heading), pd.Series("", table.index))
    return cells.astype(str).where(cells.notna(), "").str.split().str.join(" ").astype(str)


def number_column(table: pd.DataFrame, heading: str, source: FilePath) -> pd.Series:
    """NaN for a cell that is empty, or says n/a or the like."""
    if letters(heading) not in table:
        raise ScreeningError(f"{source} has no column {heading}: add it, or name another file.")
    texts = text_column(table, heading)
    texts = texts[~texts.str.lower().isin(_NO_VALUE)]
    numbers = read_numbers(texts.tolist(), f"{source}: the column {heading}")
    return pd.Series(numbers, texts.index, float).reindex(table.index)
