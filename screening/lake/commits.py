"""Commit one stage of one partition exactly once, whoever else tries and whenever anyone dies.

1. Stage the files under a fresh attempt id.
2. Create the marker, only if it is absent. That decides the winner.
3. Move the winner's files into place. Anyone may repeat this step.
"""

import uuid
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from screening.lake import layout, records
from screening.lake.records import Marker
from screening.lake.store import Store

_MARKER = "marker"


class Attempt(NamedTuple):
    stage: str
    partition: int
    id: str

    def staged(self, staging: str, key: str) -> str:
        return f"{staging}/{self.stage}+{self.partition}+{self.id}+{key.replace('/', '_')}"


def commit(
    store: Store,
    staging: str,
    stage: str,
    partition: int,
    files: dict[str, bytes],
    results: int,
    rejects: dict[str, int],
) -> None:
    attempt = Attempt(stage, partition, uuid.uuid4().hex)
    checksums = {key: records.checksum(content) for key, content in files.items()}
    marker = Marker(attempt.id, results, rejects, checksums, sum(map(len, files.values())))
    try:
        for key, content in {**files, _MARKER: records.encode(marker)}.items():
            store.stage(attempt.staged(staging, key), content)
        store.claim(attempt.staged(staging, _MARKER), layout.marker(stage, partition))
    except (FileExistsError, FileNotFoundError):
        # Another attempt won, and a client may already have swept this one's files away.
        if not store.exists(layout.marker(stage, partition)):
            raise
    _finish(store, staging, stage, partition)
    for key in [*files, _MARKER]:
        store.remove(attempt.staged(staging, key))


def unfinished(store: Store, staging: str) -> set[tuple[str, int]]:
    """Each stage and partition that has a marker but still lacks step 3."""
    return {
        (attempt.stage, attempt.partition)
        for attempt, key in _decided(store, staging)
        if key != attempt.staged(staging, _MARKER)
        and attempt.id == records.load(Marker, store, layout.marker(attempt.stage, attempt.partition)).attempt
    }


def recover(store: Store, staging: str) -> None:
    """Finish the winners and sweep the losers. An undecided attempt stays: its worker may yet create the marker."""
    for attempt, key in _decided(store, staging):
        _finish(store, staging, attempt.stage, attempt.partition)
        store.remove(key)


def _decided(store: Store, staging: str) -> Iterator[tuple[Attempt, str]]:
    for name in store.names(staging):
        stage, partition, attempt, _ = name.split("+")
        if store.exists(layout.marker(stage, int(partition))):
            yield Attempt(stage, int(partition), attempt), f"{staging}/{name}"


def _finish(store: Store, staging: str, stage: str, partition: int) -> None:
    marker = records.load(Marker, store, layout.marker(stage, partition))
    winner = Attempt(stage, partition, marker.attempt)
    for key in marker.checksums:
        with suppress(FileNotFoundError):  # Someone else moved it.
            store.move(winner.staged(staging, key), key)
