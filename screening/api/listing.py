"""A lake's compounds or rejects that hold some text and pass the filters, a page or a partition at a time."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from screening.api.filters import Filters, numbers_in
from screening.api.inventory import inventory_of, places_by_partition
from screening.api.lake import Lake
from screening.api.library import in_threads, names_in
from screening.errors import Rejected
from screening.formats.arrays import offsets
from screening.lake.reader import Reader
from screening.lake.records import PARSE
from screening.lake.schema import TABLES

_SKELETON = 14  # characters of an InChIKey


class Listing:
    def __init__(
        self,
        lake: Lake,
        name: str,
        text: str = "",
        filters: Filters | None = None,
        sort_by: str = "",
        falling: bool = False,
    ) -> None:
        """`text` is part of an id or a name, a formula, an InChIKey or a structure; for rejects, part of any column.

        Compounds may be sorted by a column: its numbers first, then its texts, then the compounds with neither.
        """
        self.lake, self.name, self._sort_by, self._falling = lake, name, sort_by, falling
        self._partitions = list(lake.catalog.committed[PARSE])
        if name == "rejects":
            found = in_threads(lambda number: _rejects(lake, number, text), self._partitions)
            self._starts, keep = offsets(list(map(len, found))), np.concatenate([np.empty(0, bool), *found])
        else:
            self._starts = offsets([lake.catalog.marker(PARSE, number).results for number in self._partitions])
            keep = _holding(lake, text) if text else np.ones(self._starts[-1], bool)
            if filters:
                keep &= inventory_of(lake.library).passing(lake.library, filters)
        self._lines = np.flatnonzero(keep)
        self.count = len(self._lines)

    def tables(self, start: int = 0, stop: int | None = None) -> Iterator[pa.Table]:
        """Those lines in the lake's order, with the same columns throughout. The first table is empty."""
        yield self._none
        for partition, places in places_by_partition(self._partitions, self._starts, self._lines[start:stop]):
            yield self._widened(self.lake.reader.table(self.name, partition).take(places))

    def page(self, start: int, stop: int) -> pa.Table:
        """Those lines in the sorted order."""
        if not self._sort_by or not self.count:
            return pa.concat_tables(self.tables(start, stop))
        rows = self._sorted_rows[start:stop]
        return self._widened(self.lake.reader.take(self.name, rows).take(np.sort(rows).searchsorted(rows)))

    @cached_property
    def _sorted_rows(self) -> NDArray[np.int64]:
        def keys(some: tuple[int, NDArray]) -> pa.Table:
            return _sort_keys(self.lake.reader.table(self.name, some[0], [self._sort_by]).take(some[1]), self._sort_by)

        table = pa.concat_tables(in_threads(keys, places_by_partition(self._partitions, self._starts, self._lines)))
        way = "descending" if self._falling else "ascending"
        return table.combine_chunks().sort_by([("number", way), ("text", way)])["row"].to_numpy()

    @cached_property
    def _none(self) -> pa.Table:
        return self.lake.reader.no_compounds() if self.name == "compounds" else TABLES[self.name].empty()

    def _widened(self, table: pa.Table) -> pa.Table:
        return pa.concat_tables([self._none, table], promote_options="default")


def _sort_keys(compounds: pa.Table, column: str) -> pa.Table:
    numbers, texts = numbers_in(compounds, column), pa.nulls(len(compounds), pa.string())
    if column in compounds.column_names and np.isnan(numbers).any():
        texts = pc.utf8_lower(compounds[column].cast(pa.string()))
        texts = pc.if_else(pc.equal(texts, ""), None, texts)
    return pa.table({"row": compounds["row"], "number": numbers, "text": texts})


def _holding(lake: Lake, text: str) -> NDArray[np.bool_]:
    library, skeleton, lowered = lake.library, _skeleton(text), pc.utf8_lower(text).as_py()

    def named(partition: int) -> NDArray[np.bool_]:
        labels, joined = library.kept(_labels, partition)
        # One pass over the bytes rules out most partitions.
        found = (
            _any([pc.match_substring(labels, lowered)]) if lowered.encode() in joined else np.zeros(len(labels), bool)
        )
        if skeleton is not None:
            names = library.kept(names_in, partition)
            found |= _any(
                [pc.starts_with(names["inchikey"], skeleton) if skeleton else pc.equal(names["smiles"], text)]
            )
        return found

    inventory = inventory_of(library)
    by_formula = np.array([formula == text for formula in inventory.formulas], bool)[inventory.formula_of]
    return by_formula | np.concatenate([np.empty(0, bool), *in_threads(named, inventory.partitions)])


def _labels(reader: Reader, partition: int) -> tuple[pa.ChunkedArray, bytes]:
    """Each compound's id and name in lower case, and all their bytes."""
    table = reader.table("compounds", partition, ["id", "name"])
    labels = pc.utf8_lower(pc.binary_join_element_wise(table["id"], table["name"], "\n", null_handling="replace"))
    labels = pa.chunked_array([labels.combine_chunks()])
    return labels, bytes(labels.chunk(0).buffers()[2] or b"")


def _rejects(lake: Lake, partition: int, text: str) -> NDArray[np.bool_]:
    rejects = lake.reader.table("rejects", partition)
    columns = rejects["id"], rejects["input"], pc.binary_join_element_wise(rejects["stage"], rejects["reason"], ": ")
    return _any([pc.match_substring(column, text, ignore_case=True) for column in columns])


def _any(tests: list[pa.ChunkedArray]) -> NDArray[np.bool_]:
    return np.any([test.fill_null(False).to_numpy() for test in tests], axis=0)


def _skeleton(text: str) -> str | None:
    """The first block of the InChIKey that the text is, or stands for. Empty for a structure without a key."""
    from screening.chem.structures import standardise

    if re.fullmatch(r"[A-Za-z]{14}-[-A-Za-z]*", text):
        return text[:_SKELETON].upper()
    with suppress(Rejected):
        return (standardise(text).inchikey or "")[:_SKELETON]
    return text if re.fullmatch(r"[A-Z]{14}", text) else None
