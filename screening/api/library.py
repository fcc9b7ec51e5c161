"""One lake as a search sees it: its indexes, the rows that pass the filters, and what is shown of a hit."""

from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property, lru_cache, partial
from itertools import groupby
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa

from screening.api.filters import Filters
from screening.api.lake import Lake
from screening.errors import ScreeningError
from screening.formats.arrays import number_array
from screening.lake.index import fetch_indexes, map_index
from screening.lake.parquet import addresses
from screening.lake.reader import Reader
from screening.lake.records import PARSE
from screening.lake.schema import TABLES
from screening.search.index import Index, open_index
from screening.search.rescoring import Selection
from screening.search.structures import Directory

Read = TypeVar("Read")

NAMES = ("id", "name", "smiles", "formula", "inchikey")
_OF_COMPOUND = ["row", *NAMES, "exact_mass", "retention_index", "derivative"]
_OF_SPECTRUM = ["confidence", "outside_domain"]
DESCRIPTION = pa.schema(
    TABLES[table].schema.field(name).remove_metadata()
    for table, names in (("compounds", _OF_COMPOUND), ("spectra", _OF_SPECTRUM))
    for name in names
)

# What an open lake keeps between searches, however large it is.
_OPEN_MAPS = 2048
_DESCRIBED_ROWS = 2_000_000
_DIRECTORY_ROWS = 10_000_000
_KINDS_KEPT = 4  # for each described partition
_WORTH_A_DIRECTORY = 5  # searches
_WORTH_THREADS = 32  # partitions


class Library:
    def __init__(self, reader: Reader) -> None:
        catalog = reader.catalog
        self.reader, self.size = reader, catalog.manifest.partition_size
        self.name = f"{catalog.store.root} {catalog.manifest.id}"
        self.partitions = catalog.committed.get("ei", [])
        self._searches = 0
        # None of these refers to `self`, so the maps end as soon as the lake is dropped.
        self.index = lru_cache(_OPEN_MAPS)(partial(_index, reader))
        self.selection = lru_cache(_OPEN_MAPS)(partial(_selection, reader))
        self._description = lru_cache(max(1, _DESCRIBED_ROWS // self.size))(partial(_description, reader))
        # `kept(read, *arguments)` is `read(reader, *arguments)`, remembered.
        self.kept = lru_cache(_KINDS_KEPT * max(1, _DESCRIBED_ROWS // self.size))(partial(_read, reader))

    def fetch(self) -> None:
        """Have the indexes at hand before the first search, if they are on S3."""
        if not self._searches:
            fetch_indexes(self.reader.catalog, self.partitions)

    def describe(self, rows: np.ndarray, one_off: bool, threads: int) -> list[pa.RecordBatch]:
        """DESCRIPTION for these rows, which rise."""
        by_partition = [list(some) for _, some in groupby(rows.tolist(), lambda row: row // self.size)]
        return in_threads(partial(self._describe, one_off=one_off), by_partition, threads)

    def _describe(self, rows: list[int], one_off: bool) -> pa.RecordBatch:
        partition = rows[0] // self.size
        known, batch = _description(self.reader, partition, np.array(rows)) if one_off else self._description(partition)
        places = known.searchsorted(rows)
        return batch.slice(places[0], 1) if len(places) == 1 else batch.take(number_array(places))

    def holders(self, keys: np.ndarray) -> Directory:
        """A directory that has at least every row with one of these structure keys."""
        self._searches += 1
        if self._searches < _WORTH_A_DIRECTORY or len(self.partitions) * self.size > _DIRECTORY_ROWS:
            return self._listed(keys)
        return self._directory

    @cached_property
    def _directory(self) -> Directory:
        return self._listed(None)

    def _listed(self, keys: np.ndarray | None) -> Directory:
        return Directory.of(((self.index(number), number * self.size) for number in self.partitions), keys)


def libraries_of(lakes: Any, needing: str = PARSE) -> list[Library]:
    """Of one lake or several, open or by their paths."""
    given = lakes if isinstance(lakes, Iterable) and not isinstance(lakes, str) else [lakes]
    opened = {lake.path: lake for lake in (each if isinstance(each, Lake) else Lake(each) for each in given)}
    if not opened:
        raise ScreeningError("There is no lake to search: give the folder that `screening run --out` made.")
    for lake in opened.values():
        lake.require(needing)
    return [lake.library for lake in opened.values()]


def in_threads(read: Callable[[Any], Read], partitions: Sequence, threads: int | None = None) -> list[Read]:
    """`read` for each, side by side where that pays: Arrow decodes without the interpreter's lock."""
    if threads == 1 or len(partitions) < _WORTH_THREADS:
        return list(map(read, partitions))
    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(read, partitions))


def names_in(reader: Reader, partition: int) -> pa.Table:
    return reader.table("compounds", partition, NAMES).combine_chunks()


def _read(reader: Reader, read: Callable, *arguments: Any) -> Any:
    return read(reader, *arguments)


def _index(reader: Reader, partition: int) -> Index:
    return map_index(reader.catalog, partition, open_index)


def _selection(reader: Reader, partition: int, first_row: int, filters: Filters | None, retention: bool) -> Selection:
    selection, size = Selection(first_row), reader.catalog.manifest.partition_size
    if filters:
        allowed = np.zeros(size, bool)
        allowed[filters.rows(reader, partition) % size] = True
        selection = selection._replace(allowed=allowed)
    if retention:
        compounds = reader.table("compounds", partition, ["retention_index"])
        if compounds["retention_index"].null_count < len(compounds):
            values = np.full(size, np.nan)
            values[compounds["row"].to_numpy() % size] = compounds["retention_index"].to_numpy()
            selection = selection._replace(retention=values)
    return selection


def _description(reader: Reader, partition: int, rows: np.ndarray | None = None) -> tuple[np.ndarray, pa.RecordBatch]:
    compounds = reader.table("compounds", partition, _OF_COMPOUND, rows).select(_OF_COMPOUND)
    spectra = reader.table("spectra", partition, _OF_SPECTRUM, rows)
    known = addresses(spectra)
    if len(spectra) < len(compounds):
        compounds = compounds.take(number_array(addresses(compounds).searchsorted(known)))
    table = pa.Table.from_arrays([*compounds.columns, *spectra.select(_OF_SPECTRUM).columns], schema=DESCRIPTION)
    return known, table.combine_chunks().to_batches()[0]
