"""The lake's JSON files. Plain dataclasses, so that opening a lake imports nothing heavy."""

import hashlib
import json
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


Record = TypeVar("Record", Manifest, Batch, Marker)


def checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def encode(record: Manifest | Batch | Marker) -> bytes:
    return json.dumps(asdict(record), indent=1).encode() + b"\n"


def load(kind: type[Record], store: Store, key: str) -> Record:
    try:
        fields: dict[str, Any] = json.loads(store.read(key))
        if kind is Manifest and fields["format"] > FORMAT:
            raise ScreeningError(f"{store.root} has lake format {fields['format']}: upgrade screening to open it.")
        return kind(**fields)
    except (FileNotFoundError, ValueError, TypeError, KeyError) as error:
        raise damaged(store, key) from error


def damaged(store: Store, key: str) -> ScreeningError:
    computed = key.startswith((layout.TABLES, layout.ARRAYS, layout.INDEX, layout.COMMITS))
    remedy = "`screening verify --repair`, then run again" if computed else "restore it, or build the lake again"
    return ScreeningError(f"{store.path(key)} is missing or damaged: {remedy}.")
