"""Ingest and the checks before any work starts. No cluster is needed."""

import bz2
import itertools
import shutil

import pandas as pd
import pyarrow as pa
import pytest

import screening
from screening import ScreeningError
from screening.ei.models import MODELS
from screening.lake.reader import Reader
from screening.lake.store import Folder
from screening.lake.writer import writing
from screening.pipeline.job import make_job
from screening.pipeline.plan import plan
from tests.support import DEMO, compound_list


def planned(out, *sources, **settings):
    with writing(out) as writer:
        plan(
            writer,
            make_job(out=out, **{"stages": "ei", "ei_model": "paper", "partition_size": 16} | settings),
            list(sources),
        )
        return writer.catalog()


@pytest.fixture
def lake(demo_lake, tmp_path):
    return shutil.copytree(demo_lake.path, tmp_path / "lake")


def test_each_input_starts_a_partition(tmp_path):
    lake = planned(tmp_path / "lake", compound_list(20), compound_list(16), compound_list(20))
    assert [(each.first_row, each.rows, each.label) for each in lake.partitions] == [
        (0, 16, "list"),
        (16, 4, "list"),
        (32, 16, "list/2"),
    ]


def test_the_same_records_in_another_file_are_the_same_input(lake, tmp_path):
    pd.read_csv(DEMO).to_csv(tmp_path / "renamed.tsv.gz", sep="\t", index=False)
    assert len(planned(lake, tmp_path / "renamed.tsv.gz").batches) == 1


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"partition_size": 32}, "partitions of 16 rows"),
        ({"measured": True, "ei_model": None}, "holds predicted spectra"),
        ({"ei_model": "default"}, r"built with the ei model paper \(\w{8}\), not default"),
    ],
)
def test_other_settings_are_refused(lake, settings, message):
    with pytest.raises(ScreeningError, match=message):
        planned(lake, DEMO, **settings)


def test_a_changed_model_is_refused(lake, tmp_path):
    model = shutil.copytree(MODELS.folder("paper"), tmp_path / "mine")
    assert planned(lake, DEMO, ei_model=model).complete
    (model / "manifest.json").write_text((model / "manifest.json").read_text() + " ")
    with pytest.raises(ScreeningError, match="not mine/"):
        planned(lake, DEMO, ei_model=model)


def test_a_new_or_changed_input_needs_append(lake, tmp_path):
    edited = tmp_path / "demo.csv"
    edited.write_text(DEMO.read_text().replace("Toluene", "Methylbenzene"))
    with pytest.raises(ScreeningError, match=r"demo has changed.*--append"):
        planned(lake, edited)
    with pytest.raises(ScreeningError, match=r"list is not in.*--append"):
        planned(lake, DEMO, ["CCO"])
    assert [batch.rows for batch in planned(lake, DEMO, ["CCO"], append=True).batches] == [32, 1]


def test_a_folder_that_is_not_a_lake_is_left_alone(tmp_path):
    (tmp_path / "thesis.txt").write_text("precious")
    with pytest.raises(ScreeningError, match="not a lake"):
        planned(tmp_path, ["CCO"])
    assert [path.name for path in tmp_path.iterdir()] == ["thesis.txt"]


def test_a_bad_input_leaves_nothing_behind(tmp_path):
    with pytest.raises(ScreeningError, match="absent"):
        planned(tmp_path / "lake", DEMO, tmp_path / "absent.smi")
    assert list(tmp_path.iterdir()) == []


def test_a_second_writer_is_refused(lake):
    with writing(lake), pytest.raises(ScreeningError, match="Another run"):
        planned(lake, DEMO)


def test_planning_may_die_at_any_step(tmp_path, monkeypatch):
    sources = compound_list(20), compound_list(40)
    expected, move = planned(tmp_path / "unbroken", *sources).batches, Folder.move
    for step in itertools.count():
        calls = itertools.count()

        def dying(*arguments, calls=calls, step=step):
            if next(calls) == step:
                raise KeyboardInterrupt
            move(*arguments)

        monkeypatch.setattr(Folder, "move", dying)
        try:
            planned(tmp_path / str(step), *sources)
        except KeyboardInterrupt:
            assert planned(tmp_path / str(step), *sources).batches == expected
        else:
            break
    assert step >= 10


def test_users_columns_keep_one_type_and_never_shadow_ours(tmp_path):
    first = pd.DataFrame({"smiles": ["C"], "Formula": ["x"], "ppb": [1.5]})
    second = pd.DataFrame({"smiles": ["N"], "ppb": ["high"]})
    lake = planned(tmp_path / "lake", first, second)
    assert [batch.columns for batch in lake.batches] == [
        {"input_Formula": "string", "ppb": "double"},
        {"ppb_": "string"},
    ]


def test_retention_indices_are_read_as_people_type_them(tmp_path):
    typed = {"1100": 1100, "1,234": 1234, "1234,5": 1234.5, "1.234,5": 1234.5, "987.6": 987.6, "1.2e3": 1200}
    typed |= {"SemiStdNP=1100/5/20": 1100, "0": None, "n/a": None, None: None}
    lake = planned(tmp_path / "lake", pa.table({"smiles": ["C"] * len(typed), "RI": list(typed)}))
    assert Reader(lake).raw_input(lake.partitions[0])["retention_index"].to_pylist() == list(typed.values())


def test_appending_a_list_that_has_grown_adds_only_its_new_rows(lake, tmp_path, caplog):
    grown = tmp_path / "demo.csv"
    for lines, new in [("64-17-5,Ethanol,CCO,solvent\n", 1), ("64-17-5,Ethanol,CCO,solvent\n,,C,\n,,N,\n", 2)]:
        grown.write_text(DEMO.read_text() + lines)
        assert planned(lake, grown, append=True).batches[-1].rows == new
    assert len(planned(lake, grown).batches) == 3
    assert "demo repeats 33 rows" in caplog.text


@pytest.mark.parametrize(
    ("first", "second", "label", "rows"),
    [("x_2.smi", "x.smi", "x", 2), ("x.smi", "x_2.smi", "x_2", 2), ("a  b.smi", "a  b.SMI.BZ2", "a  b/2", 1)],
)
def test_only_an_input_of_the_same_name_has_grown(tmp_path, first, second, label, rows):
    for name, text in (first, b"CCO\n"), (second, b"CCO\nCCN\n"):
        (tmp_path / name).write_bytes(bz2.compress(text) if name.endswith("BZ2") else text)
        batch = planned(tmp_path / "lake", tmp_path / name, append=True).batches[-1]
    assert (batch.label, batch.rows) == (label, rows)


def test_a_lost_batch_file_does_not_pass_its_results_to_new_rows(lake):
    (lake / "batches/0.json").unlink()
    with pytest.raises(ScreeningError, match=r"batches/0\.json is missing"):
        planned(lake, ["CCO"], append=True)


@pytest.mark.parametrize(("out", "message"), [("gs://bucket/lake", "not supported"), ("", "Bad setting out")])
def test_an_out_that_is_no_folder_is_refused(tmp_path, monkeypatch, out, message):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(ScreeningError, match=message):
        screening.run(["CCO"], out)
    assert list(tmp_path.iterdir()) == []
