"""Inputs and lakes on a real S3 server, with workers that have other keys than the client."""

import gzip
import shutil

import pandas as pd
import pytest

import screening
from screening import ScreeningError, object_storage
from screening.ei.models import MODELS
from screening.formats.compounds import read_compounds
from screening.lake import copies, lease
from screening.lake.layout import LOCK
from screening.lake.store import Store
from screening.lake.writer import writing
from tests.faults.processes import CHEAP
from tests.seaweed import BUCKET, SECRETS
from tests.support import DEMO, ROOT, assert_same_content, command

QUERY = ROOT / "jobs/demo-query.msp"


@pytest.fixture
def lake(prefix, cluster):
    Store.at(prefix).stage("demo.csv.gz", gzip.compress(DEMO.read_bytes()))
    return screening.run(f"{prefix}/demo.csv.gz", f"{prefix}/lake/", scheduler=cluster.address, **CHEAP)


def test_a_lake_on_s3_is_as_one_in_a_folder(lake, prefix, demo_lake, cluster):
    assert (lake.path, lake.verify()) == (f"{prefix}/lake", [])
    pd.testing.assert_frame_equal(lake.table("compounds"), demo_lake.table("compounds"))
    assert lake.spectra([17, 2]) == pytest.approx(demo_lake.spectra([17, 2]), abs=2e-4)
    for where in {}, {"scheduler": cluster.address}:
        assert lake.search(QUERY, **where)["id"].tolist() == demo_lake.search(QUERY)["id"].tolist()
    assert lake.export(f"{prefix}/library.msp") == Store.at(prefix).read("library.msp").count(b"Num Peaks") == 29
    with pytest.raises(ScreeningError, match="exists already"):
        lake.export(f"{prefix}/library.msp")
    Store.at(prefix).stage("query.msp", QUERY.read_bytes())
    assert "Caffeine" in command("search", lake.path, f"{prefix}/query.msp", "--top", 1).stdout
    store = lake.catalog.store
    stored = b"".join(store.map(store.read, store.versions("", Delimiter="")))
    assert not any(secret.encode() in stored for secret in SECRETS.values())


def test_damage_on_s3_is_named_refused_and_mended(lake, prefix, cluster, tmp_path):
    store, hits = lake.catalog.store, lake.search(QUERY)["id"].tolist()
    sound = screening.open_lake(download(lake, tmp_path))
    damaged = ["index/000000.bin", "arrays/spectra/c.1.0"]
    for key in damaged:
        store.stage(key, store.read(key)[:-9])
    with pytest.raises(ScreeningError, match=damaged[0]):
        screening.open_lake(lake.path).search(QUERY)
    with pytest.raises(ScreeningError, match=damaged[1]):
        screening.open_lake(lake.path).spectra([17])
    assert [problem.split()[0] for problem in screening.open_lake(lake.path).verify(repair=True)] == damaged
    mended = screening.run(f"{prefix}/demo.csv.gz", lake.path, stages="ei", scheduler=cluster.address)
    assert_same_content(mended, sound)
    kept = list(copies.folder(lake.catalog.manifest.id).iterdir())
    assert len(kept) >= 2
    for copy in kept:
        copy.write_bytes(bytes(copy.stat().st_size))
    assert mended.search(QUERY)["id"].tolist() == hits


def download(lake, folder):
    store = lake.catalog.store
    for key in store.versions("", Delimiter=""):
        (folder / key).parent.mkdir(parents=True, exist_ok=True)
        (folder / key).write_bytes(store.read(key))
    return folder


def test_a_users_model_reaches_the_workers_through_s3(prefix, cluster, tmp_path):
    model = shutil.copytree(MODELS.folder("paper"), tmp_path / "mine")
    lake = screening.run(["CCO"], prefix, scheduler=cluster.address, **CHEAP | {"ei_model": model})
    assert lake.info().stages["ei"].results == 1
    key = f"models/{MODELS.digest(model)}/manifest.json"
    lake.catalog.store.remove(key)
    assert lake.verify() == [f"{key} is missing"]


def test_inputs_that_need_seeking_are_read_from_s3(prefix):
    frame, store = pd.read_csv(DEMO), Store.at(prefix)
    store.stage("demo.parquet", frame.to_parquet())
    (table,) = read_compounds(f"{prefix}/demo.parquet")
    assert table["input"].to_pylist() == frame["smiles"].tolist()


def test_a_listing_goes_on_past_its_first_page(prefix):
    store = Store.at(prefix)
    store.each(lambda name: store.stage(f"folder/{name}", b""), "abcde")
    assert sorted(store.versions("folder", MaxKeys=2)) == list("abcde")


def test_a_live_run_keeps_its_lock_and_a_stalled_one_loses_it(prefix, monkeypatch):
    store = Store.at(prefix)
    monkeypatch.setattr(lease, "BEAT_SECONDS", 0.2)
    with store.locked(), pytest.raises(ScreeningError, match="Another run is writing"), store.locked():
        pass
    assert not store.exists(LOCK)
    monkeypatch.setattr(lease, "BEAT_SECONDS", 3)
    monkeypatch.setattr(lease, "LAPSE_SECONDS", 0.5)
    with writing(prefix) as stalled, store.locked(), pytest.raises(ScreeningError, match="took over"):
        stalled.recover()


def test_a_server_that_ignores_if_none_match_is_refused(prefix):
    def drop(params, **_):
        params.pop("IfNoneMatch", None)

    object_storage.filesystem().s3.meta.events.register("provide-client-params.s3.PutObject", drop)
    with pytest.raises(ScreeningError, match="ignores If-None-Match"):
        screening.run(["CCO"], prefix, **CHEAP)
    assert Store.at(prefix).versions("", Delimiter="") == {}


@pytest.mark.parametrize(
    ("source", "out", "keys", "cause"),
    [
        (DEMO, f"{BUCKET}/lake", {"AWS_SECRET_ACCESS_KEY": "hush"}, "refuses access"),
        (DEMO, f"{BUCKET}/lake", {"AWS_SECRET_ACCESS_KEY": "", "AWS_ACCESS_KEY_ID": ""}, "AWS_ACCESS_KEY_ID"),
        (DEMO, "s3://absent/lake", {}, "no bucket absent"),
        (DEMO, BUCKET, {}, "not a lake"),
        (DEMO, "s3://me:hush/hush@lakes/lake", {}, "without credentials"),
        ("s3://me:hush@lakes/a.smi", None, {}, "without credentials"),
        ("s3://lakes/a.smi?X-Amz-Signature=hush", None, {}, "without credentials"),
        ("ftp://me:hush@127.0.0.1/a.smi", None, {}, "ftp:// is not supported"),
        (f"{BUCKET}/absent.smi", None, {}, "No such file"),
    ],
)
def test_a_mistake_is_named_and_no_secret_is(s3, tmp_path, source, out, keys, cause):
    with s3.used(**keys), pytest.raises(ScreeningError, match=cause) as refusal:
        screening.run(source, out or tmp_path / "lake", **CHEAP)
    assert "hush" not in str(refusal.value)
