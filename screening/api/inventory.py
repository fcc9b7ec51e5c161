"""The formula of every compound of a lake, in memory. Isomers share the work of a filter or a look-up."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from screening.api.filters import Filters
from screening.api.library import Library, in_threads
from screening.formats.arrays import number_array, offsets
from screening.lake.parquet import addresses
from screening.lake.reader import Reader
from screening.lake.records import PARSE
from screening.lake.schema import TABLES


@dataclass(frozen=True)
class Inventory:
    """Compounds are numbered through the lake, in the order of its `compounds` table."""

    partitions: list[int]
    starts: NDArray[np.int64]  # each partition's first compound, then the count of all
    rows: NDArray[np.int64]
    formula_of: NDArray[np.int32]
    formulas: list[str]  # distinct, and empty for a compound without one
    masses: NDArray[np.float64]  # of the formulas

    @classmethod
    def read(cls, reader: Reader) -> Self:
        partitions, columns = list(reader.catalog.committed[PARSE]), ["row", "formula", "exact_mass"]
        tables = in_threads(lambda number: reader.table("compounds", number, columns).select(columns), partitions)
        whole = pa.concat_tables([TABLES["compounds"].empty().select(columns), *tables])
        encoded = pc.dictionary_encode(whole["formula"].combine_chunks(), null_encoding="encode")
        formula_of, masses = np.from_dlpack(encoded.indices).astype(np.int32), np.empty(len(encoded.dictionary))
        masses[formula_of] = floats(whole["exact_mass"])
        formulas = [formula or "" for formula in encoded.dictionary.to_pylist()]
        return cls(partitions, offsets(list(map(len, tables))), addresses(whole), formula_of, formulas, masses)

    def span(self, partition: int) -> slice:
        place = int(np.searchsorted(self.partitions, partition))
        return slice(*self.starts[place : place + 2])

    def by_partition(self, compounds: NDArray[np.intp]) -> list[tuple[int, NDArray[np.intp]]]:
        """Rising numbers as places in their partitions' tables."""
        return places_by_partition(self.partitions, self.starts, compounds)

    def passing(self, library: Library, filters: Filters | None) -> NDArray[np.bool_]:
        if not filters:
            return np.ones(len(self.rows), bool)
        allowed = np.ones(len(self.formulas), bool)
        if filters.mass and not library.reader.catalog.manifest.measured:  # A record may have a mass but no formula.
            allowed = (self.masses >= filters.mass[0]) & (self.masses <= filters.mass[1])
            filters = replace(filters, mass=None)
        if filters.by_formula:
            allowed[allowed] = [filters.allows(self.formulas[each]) for each in np.flatnonzero(allowed).tolist()]
        keep = allowed[self.formula_of]
        if rest := replace(filters, formula=None, elements=None, require=None):
            spans = {number: span for number in self.partitions if keep[span := self.span(number)].any()}
            passed = in_threads(lambda number: library.kept(_rows, number, rest), list(spans))
            for span, rows in zip(spans.values(), passed, strict=True):
                keep[span] &= np.isin(self.rows[span], rows)
        return keep


def inventory_of(library: Library) -> Inventory:
    return library.kept(Inventory.read)


def places_by_partition(
    partitions: list[int], starts: NDArray[np.int64], lines: NDArray[np.intp]
) -> list[tuple[int, NDArray[np.intp]]]:
    ends = lines.searchsorted(starts).tolist()
    spans = zip(partitions, starts.tolist(), ends, ends[1:], strict=False)
    return [(partition, lines[first:stop] - start) for partition, start, first, stop in spans if first < stop]


def floats(column: pa.ChunkedArray) -> NDArray[np.float64]:
    """With NaN for null. `to_numpy` would import pandas."""
    filled = pc.coalesce(column.combine_chunks().cast(pa.float64()), number_array([np.nan])[0])
    return np.frombuffer(filled.buffers()[1] or b"", np.float64, len(filled), 8 * filled.offset)


def _rows(reader: Reader, partition: int, filters: Filters) -> NDArray[np.int64]:
    return filters.rows(reader, partition)
