import shutil

import pytest

import screening
from screening import ScreeningError
from tests.support import DEMO, assert_same_content


def flip(path):
    content = bytearray(path.read_bytes())
    content[40] ^= 0xFF
    path.write_bytes(content)


DAMAGE = {
    "flip": flip,
    "cut": lambda path: path.write_bytes(path.read_bytes()[:-9]),
    "delete": lambda path: path.unlink(),
}


@pytest.fixture
def copy(demo_lake, tmp_path):
    return shutil.copytree(demo_lake.path, tmp_path / "lake")


def test_a_copied_lake_is_sound(copy):
    (copy / "_commits/ei/.DS_Store").touch()
    (copy / "_commits/ei/000000 (1).json").touch()
    assert screening.open_lake(copy).verify() == []


@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.parametrize(
    "key",
    [
        "input/000001.parquet",
        "tables/compounds/000000.parquet",
        "tables/ions/000001.parquet",
        "arrays/spectra/c.1.0",
        "arrays/spectra/zarr.json",
        "index/000000.bin",
    ],
)
def test_verify_names_the_damaged_file(copy, key, damage):
    DAMAGE[damage](copy / key)
    (problem,) = screening.open_lake(copy).verify()
    assert problem.startswith(key)


@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.parametrize("key", ["tables/compounds/000001.parquet", "arrays/spectra/c.1.0"])
def test_no_reader_takes_damage_for_data(copy, tmp_path, key, damage):
    DAMAGE[damage](copy / key)
    with pytest.raises(ScreeningError, match=key):
        screening.open_lake(copy).export(tmp_path / "library.msp")
    assert not (tmp_path / "library.msp").exists()


def test_a_stray_table_file_is_named(copy):
    shutil.copy(copy / "tables/ions/000000.parquet", copy / "tables/ions/000000 copy.parquet")
    assert screening.open_lake(copy).verify() == ["tables/ions/000000 copy.parquet belongs to no commit"]


def test_a_lost_batch_file_is_noticed(copy):
    (copy / "batches/0.json").unlink()
    with pytest.raises(ScreeningError, match=r"batches/0\.json"):
        screening.open_lake(copy).table("compounds")


def test_an_incomplete_lake_says_so_and_shows_whole_partitions(copy, caplog):
    caplog.set_level("WARNING")
    (copy / "_commits/ei/000000.json").unlink()
    lake = screening.open_lake(copy)
    assert lake.verify() == ["partition 0 lacks ei: run the same command again"]
    assert lake.table("spectra")["row"].min() == 16
    assert "incomplete" in caplog.text


def test_a_newer_format_is_refused(copy):
    manifest = copy / "manifest.json"
    manifest.write_text(manifest.read_text().replace('"format": 1', '"format": 99'))
    with pytest.raises(ScreeningError, match="upgrade"):
        screening.open_lake(copy)


def test_repair_has_the_next_run_redo_only_what_is_damaged(copy, demo_lake, scheduler):
    flip(copy / "arrays/spectra/c.1.0")
    (copy / "arrays/spectra/zarr.json").unlink()
    shutil.copy(copy / "input/000001.parquet", copy / "input/000002.parquet")  # As an interrupted append leaves.
    assert len(screening.open_lake(copy).verify(repair=True)) == 3
    assert screening.open_lake(copy).catalog.missing == {1: ["ei"]}
    lake = screening.run(DEMO, copy, stages="ei", scheduler=scheduler)
    assert lake.verify() == []
    assert_same_content(lake, demo_lake)


@pytest.mark.parametrize(("key", "word"), [("manifest.json", "paper"), ("batches/0.json", "demo")])
def test_an_edit_that_leaves_a_record_valid_is_named(copy, key, word):
    (copy / key).write_text((copy / key).read_text().replace(word, "other"))
    assert screening.open_lake(copy).verify() == [f"{key} differs from what was committed"]
