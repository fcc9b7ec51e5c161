"""The lake's JSON files. Plain dataclasses, so that opening a lake imports nothing heavy."""

import hashlib
import json
import os
from dataclasses import asdict, dataclass
from typing import Any, TypeVar

from screening.errors import ScreeningError
from screening.lake import layout
from screening.lake.store import Store

FORMAT = 1
# Parsing is every lake's first stage.
PARSE = "parse"
# The others, in the order in which they run.
STAGES = ("ei", "cims", "cross-sections")
# A derivative exists only in the gas chromatograph, so the rest stay with its parent.
DERIVATIVE_STAGES = (PARSE, "ei")
MEASURED = "measured"


@dataclass(frozen=True)
class Manifest:
    """manifest.json: what holds for the whole lake."""

    format: int
    id: str
    created_by: str
    partition_size: int
    stages: dict[str, dict[str, str]]
    derivatize: str | None

    @property
    def measured(self) -> bool:
        return self.stages.get("ei", {}).get("model") == MEASURED


@dataclass(frozen=True)
class Batch:
    """batches/N.json: one input, or the derivatives of one. It fills whole partitions but for its last."""

    label: str
    digest: str
    first_partition: int
    rows: int
    columns: dict[str, str]
    checksums: list[str]
    derived_from: int | None

    @property
    def partitions(self) -> range:
        return range(self.first_partition, self.first_partition + len(self.checksums))


@dataclass(frozen=True)
class Marker:
    """_commits/STAGE/PART.json: the attempt that won one stage of one partition."""

    attempt: str
    results: int
    rejects: dict[str, int]
    checksums: dict[str, str]
    bytes: int


@dataclass(frozen=True)
class ModelFiles:
    """models/DIGEST.json: the files of the lake's copy of a user's model."""

    checksums: dict[str, str]


class Damaged(ScreeningError):
    """A fault in a stored file, rather than in reaching it."""


@dataclass(frozen=True)
class Counts:
    """_commits/counts.json: the sums of a large lake's markers, by stage, so that `info` need not read each."""

    partitions: dict[str, int]
    results: dict[str, int]
    rejects: dict[str, dict[str, int]]
    bytes: dict[str, int]


Record = TypeVar("Record", Manifest, Batch, Marker, ModelFiles, Counts)


def checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def encode(record: Record) -> bytes:
    fields = asdict(record)
    return json.dumps(fields | {"checksum": _checksum_of(fields)}, indent=1).encode() + b"\n"


def is_unaltered(store: Store, key: str) -> bool:
    """Of a record that loads."""
    fields = json.loads(store.read(key))
    return fields.pop("checksum", None) == _checksum_of(fields)


def _checksum_of(fields: dict[str, Any]) -> str:
    return checksum(json.dumps(fields).encode())


def load(kind: type[Record], store: Store, key: str) -> Record:
    try:
        fields: dict[str, Any] = json.loads(store.read(key))
        if kind is Manifest and fields["format"] > FORMAT:
            raise ScreeningError(f"{store.root} has lake format {fields['format']}: upgrade screening to open it.")
        return kind(**{name: value for name, value in fields.items() if name != "checksum"})
    except (FileNotFoundError, ValueError, TypeError, KeyError, AttributeError) as error:
        raise damaged(store, key) from error


def read_checked(store: Store, key: str, expected: str | None) -> bytes:
    try:
        content = store.read(key)
    except FileNotFoundError as error:
        raise damaged(store, key) from error
    if checksum(content) != expected:
        raise damaged(store, key)
    return content


def damaged(store: Store, key: str) -> ScreeningError:
    if not store.exists(layout.MANIFEST):
        return ScreeningError(f"The machine {os.uname().nodename} cannot see the lake {store.root}: check its mounts.")
    if key.startswith((layout.TABLES, layout.ARRAYS, layout.INDEX, layout.COMMITS)):
        remedy = "`screening verify --repair`, then run again"
    elif key.startswith(layout.model("")):
        remedy = "run again, naming the model's own folder"
    else:
        remedy = "restore it, or build the lake again"
    return Damaged(f"{store.root}/{key} is missing or damaged: {remedy}.")
