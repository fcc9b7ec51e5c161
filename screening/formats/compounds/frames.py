"""Compounds in memory: lists, pandas frames and series, and streams of frames."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import chain, islice
from typing import Any

import pandas as pd
import pyarrow as pa

from screening.errors import ScreeningError
from screening.formats.compounds.rows import BATCH_ROWS


def memory_tables(source: Iterable[Any]) -> Iterator[pa.Table]:
    for frame in _frames(source):
        if isinstance(frame, pa.Table):
            yield frame
            continue
        if isinstance(frame, pd.Series):
            frame = frame.to_frame("smiles")
        if any(frame.index.names):
            frame = frame.reset_index(allow_duplicates=True)
        elif frame.index.inferred_type == "string":
            frame = frame.reset_index(names="identifier", allow_duplicates=True)
        yield pa.table([_array(column) for _, column in frame.items()], names=list(map(str, frame.columns)))


def _frames(source: Iterable[Any]) -> Iterator[Any]:
    if isinstance(source, Mapping):
        yield (pd.DataFrame if any(map(pd.api.types.is_list_like, source.values())) else pd.Series)(source)
        return
    whole = (pd.DataFrame, pd.Series, pa.Table)
    if not isinstance(source, Iterable | pa.Table):
        raise ScreeningError(f"Cannot read compounds from {type(source).__name__}. Give a path, list or frame.")
    items = iter([source] if isinstance(source, whole) else source)
    for first in items:
        if isinstance(first, whole):
            yield first
            continue
        batch = list(chain([first], islice(items, BATCH_ROWS - 1)))
        yield (pd.DataFrame(batch) if isinstance(first, Mapping | tuple | list) else pd.Series(batch, dtype=object))


def _array(column: pd.Series) -> pa.Array:
    """Mixed types, objects such as RDKit molecules, and types that Parquet does not give back become text."""
    with suppress(pa.ArrowException, OverflowError):
        array = pa.array(column, from_pandas=True)
        kind = array.type.value_type if pa.types.is_dictionary(array.type) else array.type
        if not isinstance(kind, pa.BaseExtensionType) and not pa.types.is_struct(kind):
            return array
    return pa.array(column.astype(object).map(_text, na_action="ignore"), pa.string(), from_pandas=True)


def _text(value: object) -> str:
    if not type(value).__module__.startswith("rdkit"):
        return str(value)
    from rdkit import Chem

    return Chem.MolToSmiles(value)
