"""The commit protocol, broken at each of its steps, in a folder and on S3."""

import itertools
from concurrent.futures import ThreadPoolExecutor

import pytest

from screening.lake import commits, layout, records
from screening.lake.store import Store

STAGING = layout.staging("lake")
KEYS = ["tables/a/0.parquet", "tables/b/0.parquet", "arrays/c.0.0"]
OPERATIONS = ("stage", "claim", "move", "remove")
# On S3 a move is two steps: a copy and a removal.
every_step = pytest.mark.parametrize(
    ("empty", "step"),
    [*(("folder", step) for step in range(9)), *(("s3", step) for step in range(12))],
    indirect=["empty"],
)


class Killed(BaseException):
    pass


@pytest.fixture(params=["folder", "s3"])
def empty(request, tmp_path):
    return Store.at(request.getfixturevalue("prefix") if request.param == "s3" else tmp_path)


@pytest.fixture
def store(empty):
    empty.make_folder(STAGING)
    return empty


def commit(store, content, partition=0):
    commits.commit(store, STAGING, "ei", partition, {f"{key}{partition}": content for key in KEYS}, 1, {})


def stored(store, partition=0):
    """The one attempt's content that all the files hold, as the marker says."""
    (content,) = {store.read(f"{key}{partition}") for key in KEYS}
    marker = records.load(records.Marker, store, layout.marker("ei", partition))
    assert set(marker.checksums.values()) == {records.checksum(content)}
    return content


def before_operation(monkeypatch, store, number, event):
    """With the operations one after another, so that each has a number."""
    calls, kind = itertools.count(), type(store)
    monkeypatch.setattr(kind, "map", lambda _, function, items: map(function, items))
    for name in OPERATIONS:

        def operation(*arguments, real=getattr(kind, name)):  # noqa: B008
            if next(calls) == number:
                event()
            return real(*arguments)

        monkeypatch.setattr(kind, name, operation)


@every_step
def test_a_worker_may_die_at_any_step(store, monkeypatch, step):
    def die():
        raise Killed

    before_operation(monkeypatch, store, step, die)
    with pytest.raises(Killed):
        commit(store, b"first")
    decided = store.exists(layout.marker("ei", 0))
    in_place = all(store.exists(f"{key}0") for key in KEYS)
    readable = decided and not commits.unfinished(store, STAGING)
    assert in_place or not readable
    commits.recover(store, STAGING)
    if not decided:
        assert store.names("tables") == []
        commit(store, b"second")
        commits.recover(store, STAGING)
    assert stored(store) == (b"first" if decided else b"second")
    assert not commits.unfinished(store, STAGING)
    assert store.names(STAGING) == []


@every_step
def test_a_whole_new_run_may_overtake_a_worker_at_any_step(store, monkeypatch, step):
    def new_run():
        commits.recover(store, STAGING)
        commit(store, b"new")
        commits.recover(store, STAGING)

    before_operation(monkeypatch, store, step, new_run)
    commit(store, b"late")
    assert stored(store) == (b"new" if step <= len(KEYS) + 1 else b"late")
    assert store.names(STAGING) == []


def test_racing_attempts_never_mix(store):
    with ThreadPoolExecutor(8) as pool:
        attempts = [(bytes([attempt]), partition) for partition in range(6) for attempt in range(8)]
        list(pool.map(lambda attempt: commit(store, *attempt), attempts))
    assert all(stored(store, partition)[0] < 8 for partition in range(6))
    assert store.names(STAGING) == []


def test_a_worker_of_a_deleted_lake_cannot_commit(empty):
    with pytest.raises(FileNotFoundError):
        commit(empty, b"stale")
    assert set(empty.names("")) <= {layout.STAGING}
