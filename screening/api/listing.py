"""A lake's compounds or rejects that hold some text and pass the filters, a page or a partition at a time."""

import re
from collections.abc import Iterator
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from screening.api.filters import Filters
from screening.api.lake import Lake
from screening.api.library import in_threads, names_in
from screening.errors import Rejected
from screening.lake.parquet import addresses
from screening.lake.records import PARSE
from screening.lake.schema import TABLES

_SKELETON = 14  # characters of an InChIKey


class Listing:
    def __init__(self, lake: Lake, name: str, text: str = "", filters: Filters | None = None) -> None:
        """`text` is part of an id or a name, a formula, an InChIKey or a structure; for rejects, part of any column."""
        self.lake, self.name = lake, name
        partitions = lake.catalog.committed[PARSE]
        if name == "rejects":
            places = in_threads(lambda number: _rejects(lake, number, text), partitions)
        else:
            skeleton = _skeleton(text) if text else None
            places = in_threads(lambda number: _compounds(lake, number, text, skeleton, filters), partitions)
        self._places = dict(zip(partitions, places, strict=True))
        self.count = sum(map(len, self._places.values()))

    def tables(self, start: int = 0, stop: int | None = None) -> Iterator[pa.Table]:
        """Those lines, with the same columns throughout. The first table is empty."""
        reader, stop = self.lake.reader, self.count if stop is None else stop
        none = reader.no_compounds() if self.name == "compounds" else TABLES[self.name].schema.empty_table()
        yield none
        for partition, places in self._places.items():
            if len(some := places[max(start, 0) : max(stop, 0)]):
                yield pa.concat_tables([none, reader.table(self.name, partition).take(some)], promote_options="default")
            start, stop = start - len(places), stop - len(places)


def _compounds(lake: Lake, partition: int, text: str, skeleton: str | None, filters: Filters | None) -> NDArray:
    if not text and not filters:
        return np.arange(lake.catalog.marker(PARSE, partition).results, dtype=np.int32)
    names = lake.library.kept(names_in, partition) if text else lake.reader.table("compounds", partition, [])
    keep = np.isin(addresses(names), filters.rows(lake.reader, partition)) if filters else np.ones(len(names), bool)
    if text:
        tests = [pc.match_substring(names[column], text, ignore_case=True) for column in ("id", "name")]
        tests += [pc.equal(names["formula"], text), pc.equal(names["smiles"], text)]
        keep &= _any(tests + ([pc.starts_with(names["inchikey"], skeleton)] if skeleton else []))
    return np.flatnonzero(keep).astype(np.int32)


def _rejects(lake: Lake, partition: int, text: str) -> NDArray:
    rejects = lake.reader.table("rejects", partition)
    columns = rejects["id"], rejects["input"], pc.binary_join_element_wise(rejects["stage"], rejects["reason"], ": ")
    return np.flatnonzero(_any([pc.match_substring(column, text, ignore_case=True) for column in columns]))


def _any(tests: list[pa.ChunkedArray]) -> NDArray[np.bool_]:
    return np.any([test.fill_null(False).to_numpy() for test in tests], axis=0)


def _skeleton(text: str) -> str | None:
    """The first block of the InChIKey that the text is, or stands for."""
    from screening.chem.structures import standardise

    if re.fullmatch(r"[A-Za-z]{14}-[-A-Za-z]*", text):
        return text[:_SKELETON].upper()
    with suppress(Rejected):
        return (standardise(text).inchikey or "")[:_SKELETON]
    return text if re.fullmatch(r"[A-Z]{14}", text) else None
