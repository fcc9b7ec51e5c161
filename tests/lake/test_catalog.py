"""What must not grow with the lake."""

import pickle
import shutil

import pytest

from screening import ScreeningError
from screening.lake.catalog import Catalog
from screening.lake.reader import Reader
from screening.lake.store import Folder


@pytest.fixture
def touched(monkeypatch):
    """The keys that are read and the folders that are listed."""
    keys = []
    for name in "open", "names":
        real = getattr(Folder, name)
        monkeypatch.setattr(Folder, name, lambda store, key, real=real: keys.append(key) or real(store, key))
    return keys


def test_no_listing_travels_with_a_task(demo_lake):
    catalog = Catalog(demo_lake.path)
    fresh = pickle.dumps(catalog)
    assert catalog.complete
    assert pickle.dumps(catalog) == fresh


def test_opening_reads_no_marker(demo_lake, touched):
    assert Catalog(demo_lake.path).complete
    assert [key for key in touched if key.endswith(".json")] == ["manifest.json", "batches/0.json"]


def test_a_task_reads_its_own_partition_alone(demo_lake, touched):
    partition, reader = demo_lake.catalog.partitions[1], Reader(Catalog(demo_lake.path))
    touched.clear()
    reader.raw_input(partition)
    reader.table("compounds", 1)
    assert touched == ["input/000001.parquet", "_commits/parse/000001.json", "tables/compounds/000001.parquet"]


def test_a_lake_that_is_out_of_sight_is_not_called_damaged(demo_lake, tmp_path):
    catalog = Catalog(shutil.copytree(demo_lake.path, tmp_path / "lake"))
    (tmp_path / "lake").rename(tmp_path / "unmounted")
    with pytest.raises(ScreeningError, match="cannot see the lake"):
        Reader(catalog).table("compounds", 0)
