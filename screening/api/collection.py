"""The lakes of one search, as one sequence of partitions. A hit's address is its lake's number and its row."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from screening.api.filters import Filters
from screening.api.library import DESCRIPTION, Library
from screening.formats.arrays import number_array
from screening.search.parts import Part

LAKE_ROWS = 1 << 40


@dataclass(frozen=True)
class Collection(Sequence[Part]):
    libraries: list[Library]
    partitions: list[tuple[int, int]]  # the lake's number, and the partition's
    filters: Filters | None
    retention: bool
    one_off: bool
    threads: int

    def __len__(self) -> int:
        return len(self.partitions)

    def __getitem__(self, number: Any) -> Any:
        return self._part(*self.partitions[number])

    def describe(self, addresses: np.ndarray) -> pa.RecordBatch:
        """DESCRIPTION for each address, in the order given."""
        distinct = np.unique(addresses, return_inverse=True)
        batches = [
            batch
            for library, _, rows in self.by_lake(distinct[0])
            for batch in library.describe(rows, self.one_off, self.threads)
        ]
        if not batches:
            return pa.RecordBatch.from_arrays([pa.nulls(0, kind) for kind in DESCRIPTION.types], schema=DESCRIPTION)
        return pa.concat_batches(batches).take(number_array(distinct[1]))

    def duplicates(self, addresses: np.ndarray, keys: np.ndarray, windows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The other rows with each hit's structure that pass the filters: the hit's number, and their address."""
        hits, others = [], []
        for lake, library in enumerate(self.libraries):
            hit, rows = library.holders(keys).find(keys)
            keep = rows + lake * LAKE_ROWS != addresses[hit]
            for at in np.flatnonzero(keep) if self.filters or self.retention else ():
                partition, offset = divmod(int(rows[at]), library.size)
                _, allowed, retention = self._part(lake, partition).selection
                low, high = windows[hit[at]]
                outside = len(retention) and (retention[offset] < low or retention[offset] > high)
                keep[at] = (not len(allowed) or allowed[offset]) and not outside
            hits.append(hit[keep])
            others.append(rows[keep] + lake * LAKE_ROWS)
        return np.concatenate(hits), np.concatenate(others)

    def by_lake(self, addresses: np.ndarray) -> Iterator[tuple[Library, int, np.ndarray]]:
        """Each lake, its first address, and its rows among `addresses`."""
        for lake, library in enumerate(self.libraries):
            yield library, lake * LAKE_ROWS, addresses[addresses // LAKE_ROWS == lake] % LAKE_ROWS

    def _part(self, lake: int, partition: int) -> Part:
        library = self.libraries[lake]
        first = lake * LAKE_ROWS + partition * library.size
        selection = library.selection(partition, first, self.filters, self.retention)
        return Part((library.name, partition), library.index(partition), selection)
