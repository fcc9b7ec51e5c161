import shutil

import pytest

import screening
from screening.lake import cache


@pytest.fixture
def lake(demo_lake, tmp_path):
    return screening.open_lake(shutil.copytree(demo_lake.path, tmp_path / "lake"))


def test_the_first_result_stays(lake):
    for energy in 12.6, 99.0:
        cache.put(lake.catalog, "C/C=C/C", {"energy": energy})
    assert cache.get_many(lake.catalog, ["C", "C/C=C/C"]) == [None, {"energy": 12.6}]
    assert lake.verify() == []


def test_an_altered_result_is_named_and_computed_again(lake):
    cache.put(lake.catalog, "C", {"energy": 12.6})
    (file,) = (lake.path / "cache").iterdir()
    file.write_text(file.read_text().replace("12.6", "13.6"))
    assert cache.get(lake.catalog, "C") is None
    assert lake.verify() == [f"cache/{file.name} differs from what was committed"]
    cache.put(lake.catalog, "C", {"energy": 12.6})
    assert cache.get(lake.catalog, "C") == {"energy": 12.6}
