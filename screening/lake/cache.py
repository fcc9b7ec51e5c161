"""Costly results, kept by a key that names the calculation. The first to be written stays."""

import json
import uuid
from collections.abc import Iterable
from functools import partial
from typing import Any

from screening.lake import layout, records
from screening.lake.catalog import Catalog
from screening.lake.store import Store

Result = dict[str, Any]


def get(catalog: Catalog, key: str) -> Result | None:
    """A damaged entry counts as none, so it is computed again."""
    return read_entry(catalog.store, _file(key))


def get_many(catalog: Catalog, keys: Iterable[str]) -> list[Result | None]:
    return list(catalog.store.map(partial(get, catalog), keys))


def put(catalog: Catalog, key: str, result: Result) -> None:
    store, staged = catalog.store, f"{catalog.staging}/{uuid.uuid4().hex}"
    result = json.loads(json.dumps(result))
    store.stage(staged, json.dumps({"key": key, "result": result, "checksum": _checksum(key, result)}).encode())
    try:
        store.claim(staged, _file(key))
    except FileExistsError:
        if get(catalog, key) is None:
            store.move(staged, _file(key))
    store.remove(staged)


def read_entry(store: Store, file: str) -> Result | None:
    try:
        entry = json.loads(store.read(file))
        sound = _file(entry["key"]) == file and _checksum(entry["key"], entry["result"]) == entry["checksum"]
    except (FileNotFoundError, ValueError, KeyError, TypeError):
        return None
    return entry["result"] if sound else None


def _file(key: str) -> str:
    return layout.cached(records.checksum(key.encode()))


def _checksum(key: str, result: Result) -> str:
    return records.checksum(json.dumps([key, result]).encode())
