"""Check a lake against its own records, trusting nothing that the writer assumed."""

import json
from collections.abc import Iterator
from itertools import islice

from screening.errors import ScreeningError
from screening.lake import layout, records
from screening.lake.catalog import Catalog, Partition
from screening.lake.records import PARSE
from screening.lake.store import Store


def problems(catalog: Catalog) -> Iterator[str]:
    """One line for each thing that is wrong or not done."""
    store, expected = catalog.store, set()
    for batch in catalog.batches:
        files = dict(zip(map(layout.raw_input, batch.partitions), batch.checksums, strict=True))
        yield from _altered(store, files)
        expected |= set(files)
    for partition in catalog.partitions:
        if lacking := catalog.missing.get(partition.number):
            yield f"partition {partition.number} lacks {' and '.join(lacking)}: run the same command again"
        yield from (problem for _, problem in _check_stages(catalog, partition, expected))
    for number in catalog.underived:
        yield f"the derivatives of {catalog.batches[number].label} are not listed: run the same command again"
    if not catalog.batches:
        yield "the lake has no input: run the same command again"
    yield from _check_arrays(catalog)
    if catalog.complete:
        # Plain readers take every file in a table's folder.
        tables = [f"{layout.TABLES}/{name}" for name in store.names(layout.TABLES)]
        for folder in [layout.INPUT, *tables]:
            for name in store.names(folder):
                if f"{folder}/{name}" not in expected:
                    yield f"{folder}/{name} belongs to no commit"


def withdraw_damaged(catalog: Catalog) -> None:
    """Remove the marker of each damaged stage, and of those after it, so that the next run redoes them."""
    with catalog.store.locked():
        for partition in catalog.partitions:
            for stage, _ in islice(_check_stages(catalog, partition, set()), 1):
                for later in reversed(catalog.stages[catalog.stages.index(stage) :]):
                    catalog.store.remove(layout.marker(later, partition.number))


def _check_stages(catalog: Catalog, partition: Partition, expected: set[str]) -> Iterator[tuple[str, str]]:
    """Each problem with its stage. Adds the committed files to `expected`."""
    given = partition.rows
    for stage in catalog.done(partition.number):
        key = layout.marker(stage, partition.number)
        try:
            marker = catalog.marker(stage, partition.number)
        except ScreeningError:
            yield stage, f"{key} is unreadable"
            return
        yield from ((stage, problem) for problem in _altered(catalog.store, marker.checksums))
        expected |= set(marker.checksums)
        if (counted := marker.results + sum(marker.rejects.values())) != given:
            yield stage, f"{key} accounts for {counted} of {given} rows"
        if stage == PARSE:
            given = marker.results


def _check_arrays(catalog: Catalog) -> Iterator[str]:
    from screening.lake.shards import metadata_files

    if not catalog.partitions:
        return
    for key, content in metadata_files(catalog.length, catalog.manifest):
        try:
            stored, wanted = json.loads(catalog.store.read(key)), json.loads(content)
        except (FileNotFoundError, ValueError):
            yield f"{key} is missing or unreadable"
            continue
        for field in "shape", "data_type", "chunk_grid", "fill_value":
            if stored.get(field) != wanted.get(field):
                yield f"{key} has the wrong {field}"


def _altered(store: Store, checksums: dict[str, str]) -> Iterator[str]:
    for key, checksum in checksums.items():
        if not store.exists(key):
            yield f"{key} is missing"
        elif records.checksum(store.read(key)) != checksum:
            yield f"{key} differs from what was committed"
