"""Check a lake against its own records, trusting nothing that the writer assumed."""

import json
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from screening.lake import cache, layout, records
from screening.lake.catalog import Catalog, Partition
from screening.lake.models import KeptModel
from screening.lake.records import PARSE, Damaged
from screening.lake.store import Store
from screening.lake.summary import count_markers, stored_counts

# Every stage reads the parsed compounds, and these read more.
_RESTS_ON = {"cross-sections": "ei"}


class _Findings(NamedTuple):
    problems: list[str]
    damaged: set[str]  # Stages.
    files: set[str]  # Those that are committed.


def problems(catalog: Catalog) -> Iterator[str]:
    """One line for each thing that is wrong or not done."""
    store, expected = catalog.store, set()
    plan = [layout.MANIFEST, *map(layout.batch, range(len(catalog.batches)))]
    for key, unaltered in zip(plan, store.map(partial(records.is_unaltered, store), plan), strict=True):
        if not unaltered:
            yield f"{key} differs from what was committed"
    for findings in _check_partitions(catalog):
        yield from findings.problems
        expected |= findings.files
    for number in catalog.underived:
        yield f"the derivatives of {catalog.batches[number].label} are not listed: run the same command again"
    if not catalog.batches:
        yield "the lake has no input: run the same command again"
    yield from _check_arrays(catalog)
    yield from _check_models(catalog)
    yield from _check_counts(catalog)
    yield from (f"{key} differs from what was committed" for key in _damaged_cache(store))
    if catalog.complete:
        # Plain readers take every file in a table's folder.
        tables = [f"{layout.TABLES}/{name}" for name in store.names(layout.TABLES)]
        for folder in [layout.INPUT, *tables]:
            for name in store.names(folder):
                if f"{folder}/{name}" not in expected:
                    yield f"{folder}/{name} belongs to no commit"


def withdraw_damaged(catalog: Catalog) -> None:
    """Remove the marker of each damaged stage, and of those that rest on it, so that the next run redoes them."""
    store = catalog.store
    with store.locked():
        for number, (_, damaged, _) in enumerate(_check_partitions(catalog)):
            for stage in reversed(catalog.stages):
                if damaged & {stage, PARSE, _RESTS_ON.get(stage)}:
                    store.remove(layout.marker(stage, number))
        store.each(store.remove, [layout.COUNTS, *_damaged_cache(store)])


def _check_partitions(catalog: Catalog) -> Iterator[_Findings]:
    return catalog.store.map(partial(_check_partition, catalog, catalog.missing), catalog.partitions)


def _check_partition(catalog: Catalog, missing: dict[int, list[str]], partition: Partition) -> _Findings:
    number, given = partition.number, partition.rows
    raw = {layout.raw_input(number): partition.checksum}
    findings = _Findings(list(_altered(catalog.store, raw)), set(), set(raw))
    if lacking := missing.get(number):
        findings.problems.append(f"partition {number} lacks {' and '.join(lacking)}: run the same command again")
    counted_on = PARSE not in missing.get(number, ())
    for stage in catalog.done(number):
        key = layout.marker(stage, number)
        try:
            marker = catalog.marker(stage, number)
        except Damaged:
            found, counted_on = [f"{key} is unreadable"], counted_on and stage != PARSE
        else:
            found = list(_altered(catalog.store, marker.checksums))
            findings.files.update(marker.checksums)
            if counted_on and (counted := marker.results + sum(marker.rejects.values())) != given:
                found.append(f"{key} accounts for {counted} of {given} rows")
            if stage == PARSE:
                given = marker.results
        if found:
            findings.problems.extend(found)
            findings.damaged.add(stage)
    return findings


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


def _check_counts(catalog: Catalog) -> Iterator[str]:
    try:
        stored = stored_counts(catalog)
    except Damaged:
        yield f"{layout.COUNTS} is unreadable"
        return
    with suppress(Damaged):  # An unreadable marker has been named already.
        if stored and stored != count_markers(catalog, catalog.committed):
            yield f"{layout.COUNTS} differs from the markers"


def _check_models(catalog: Catalog) -> Iterator[str]:
    for settings in catalog.manifest.stages.values():
        if settings.get("model", "").endswith("/"):  # A user's own.
            try:
                yield from _altered(catalog.store, KeptModel(catalog.store, settings["digest"]).checksums())
            except Damaged:
                yield f"{layout.model_files(settings['digest'])} is missing or unreadable"


def _damaged_cache(store: Store) -> list[str]:
    keys = [f"{layout.CACHE}/{name}" for name in store.names(layout.CACHE)]
    entries = store.map(partial(cache.read_entry, store), keys)
    return [key for key, entry in zip(keys, entries, strict=True) if entry is None]


def _altered(store: Store, checksums: dict[str, str]) -> Iterator[str]:
    for key, checksum in checksums.items():
        try:
            if records.checksum(store.read(key)) != checksum:
                yield f"{key} differs from what was committed"
        except FileNotFoundError:
            yield f"{key} is missing"
