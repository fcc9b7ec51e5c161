import itertools
from concurrent.futures import ThreadPoolExecutor

import pytest

from screening.lake import commits, layout, records
from screening.lake.store import Folder

STAGING = layout.staging("lake")
KEYS = ["tables/a/0.parquet", "tables/b/0.parquet", "arrays/c.0.0"]
OPERATIONS = ("stage", "claim", "move", "remove")


class Killed(BaseException):
    pass


@pytest.fixture
def store(tmp_path):
    store = Folder(tmp_path)
    store.make_folder(STAGING)
    return store


def commit(store, content, partition=0):
    commits.commit(store, STAGING, "ei", partition, {f"{key}{partition}": content for key in KEYS}, 1, {})


def stored(store, partition=0):
    """The one attempt's content that all the files hold, as the marker says."""
    (content,) = {store.read(f"{key}{partition}") for key in KEYS}
    marker = records.load(records.Marker, store, layout.marker("ei", partition))
    assert set(marker.checksums.values()) == {records.checksum(content)}
    return content


def before_operation(monkeypatch, number, event):
    calls = itertools.count()
    for name in OPERATIONS:

        def operation(*arguments, real=getattr(Folder, name)):  # noqa: B008
            if next(calls) == number:
                event()
            return real(*arguments)

        monkeypatch.setattr(Folder, name, operation)


@pytest.mark.parametrize("step", range(9))
def test_a_worker_may_die_at_any_step(store, monkeypatch, step):
    def die():
        raise Killed

    before_operation(monkeypatch, step, die)
    with pytest.raises(Killed):
        commit(store, b"first")
    decided = store.exists(layout.marker("ei", 0))
    in_place = all(store.exists(f"{key}0") for key in KEYS)
    assert commits.unfinished(store, STAGING) == ({("ei", 0)} if decided and not in_place else set())
    commits.recover(store, STAGING)
    if not decided:
        assert store.names("tables") == []
        commit(store, b"second")
        commits.recover(store, STAGING)
    assert stored(store) == (b"first" if decided else b"second")
    assert store.names(STAGING) == []


@pytest.mark.parametrize("step", range(9))
def test_a_whole_new_run_may_overtake_a_worker_at_any_step(store, monkeypatch, step):
    def new_run():
        commits.recover(store, STAGING)
        commit(store, b"new")
        commits.recover(store, STAGING)

    before_operation(monkeypatch, step, new_run)
    commit(store, b"late")
    assert stored(store) == (b"new" if step <= len(KEYS) + 1 else b"late")
    assert store.names(STAGING) == []


def test_racing_attempts_never_mix(store):
    with ThreadPoolExecutor(8) as pool:
        attempts = [(bytes([attempt]), partition) for partition in range(20) for attempt in range(8)]
        list(pool.map(lambda attempt: commit(store, *attempt), attempts))
    assert all(stored(store, partition)[0] < 8 for partition in range(20))
    assert store.names(STAGING) == []


def test_a_worker_of_a_deleted_lake_cannot_commit(tmp_path):
    with pytest.raises(FileNotFoundError):
        commit(Folder(tmp_path), b"stale")
    assert list(tmp_path.iterdir()) == []
