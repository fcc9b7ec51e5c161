"""An object store that takes connections and never answers."""

import os
import socket
from unittest import mock

import pytest

from screening import ScreeningError, object_storage
from screening.formats.compounds import read_compounds
from screening.lake.store import Store
from tests.seaweed import BUCKET, HOST, environment

pytest.importorskip("s3fs")
STORE = Store.at(f"{BUCKET}/lake")


@pytest.fixture(scope="module", autouse=True)
def _silent_server(tmp_path_factory):
    with socket.create_server((HOST, 0)) as server:
        settings = environment(server.getsockname()[1], "client", tmp_path_factory.mktemp("silent"))
        with mock.patch.dict(os.environ, settings, clear=True):
            object_storage.filesystem.cache_clear()
            object_storage.filesystem().connect()
            yield
    object_storage.filesystem.cache_clear()


@pytest.mark.timeout(60)
@pytest.mark.parametrize(
    "use",
    [
        lambda: STORE.read("key"),
        lambda: STORE.stage("key", b"content"),
        lambda: STORE.names("folder"),
        lambda: list(read_compounds(f"{BUCKET}/list.smi")),
    ],
    ids=["read", "write", "list", "input"],
)
def test_it_is_given_up_and_what_follows_waits_less(use, monkeypatch):
    object_storage.filesystem().silent = False
    for patience, doubting in (0.1, 1000), (1000, 0.1):
        monkeypatch.setattr(object_storage, "PATIENCE_SECONDS", patience)
        monkeypatch.setattr(object_storage, "DOUBTING_SECONDS", doubting)
        with pytest.raises(ScreeningError, match=r"The object store failed at s3://lakes/.* \(no answer\)"):
            use()
