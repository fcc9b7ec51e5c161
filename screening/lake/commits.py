"""Commit one stage of one partition exactly once, whoever else tries and whenever anyone dies.

1. Stage the files under a fresh attempt id.
2. Create the marker, only if it is absent. That decides the winner.
3. Move the winner's files into place. Anyone may repeat this step.
"""

import re
import uuid
from contextlib import suppress
from functools import partial
from itertools import compress
from typing import NamedTuple

from screening.lake import layout, records
from screening.lake.records import Marker
from screening.lake.store import Store

_MARKER = "marker"
_STAGED = re.compile(r"([\w-]+)\.(\d+)\.(\w+)\..+")


class Attempt(NamedTuple):
    stage: str
    partition: int
    id: str

    def staged(self, staging: str, key: str) -> str:
        return f"{staging}/{self.stage}.{self.partition}.{self.id}.{key.replace('/', '_')}"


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
    staged = {attempt.staged(staging, key): content for key, content in files.items()}
    staged_marker = attempt.staged(staging, _MARKER)
    staged[staged_marker] = records.encode(marker)
    try:
        store.each(lambda key: store.stage(key, staged[key]), staged)
        store.claim(staged_marker, layout.marker(stage, partition))
        left = [staged_marker]
    except (FileExistsError, FileNotFoundError):
        # Another attempt won, and a client may already have swept this one's files away.
        if not store.exists(layout.marker(stage, partition)):
            raise
        marker, left = _marker(store, attempt), list(staged)
    _finish(store, staging, attempt._replace(id=marker.attempt), marker)
    store.each(store.remove, left)


def unfinished(store: Store, staging: str) -> set[tuple[str, int]]:
    """Each stage and partition that has a marker but still lacks step 3."""
    decided = _decided(store, staging)
    with_files = [attempt for attempt, keys in decided.items() if keys != [attempt.staged(staging, _MARKER)]]
    markers = store.map(partial(_marker, store), with_files)
    return {attempt[:2] for attempt, marker in zip(with_files, markers, strict=True) if attempt.id == marker.attempt}


def recover(store: Store, staging: str) -> None:
    """Finish the winners and sweep the losers. An undecided attempt stays: its worker may yet create the marker."""

    def settle(attempt: Attempt) -> None:
        if (marker := _marker(store, attempt)).attempt == attempt.id:
            _finish(store, staging, attempt, marker)
        store.each(store.remove, decided[attempt])

    store.each(settle, decided := _decided(store, staging))


def _decided(store: Store, staging: str) -> dict[Attempt, list[str]]:
    """The staged files of each attempt that has won or lost."""
    staged: dict[Attempt, list[str]] = {}
    for name in filter(None, map(_STAGED.fullmatch, store.names(staging))):
        staged.setdefault(Attempt(name[1], int(name[2]), name[3]), []).append(f"{staging}/{name[0]}")
    marked = store.map(store.exists, [layout.marker(attempt.stage, attempt.partition) for attempt in staged])
    return dict(compress(staged.items(), marked))


def _marker(store: Store, attempt: Attempt) -> Marker:
    return records.load(Marker, store, layout.marker(attempt.stage, attempt.partition))


def _finish(store: Store, staging: str, winner: Attempt, marker: Marker) -> None:
    def move(key: str) -> None:
        with suppress(FileNotFoundError):  # Someone else moved it.
            store.move(winner.staged(staging, key), key)

    store.each(move, marker.checksums)
