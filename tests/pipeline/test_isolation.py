import pyarrow as pa
import pytest

import screening
from screening import ScreeningError
from screening.pipeline import run
from screening.pipeline.isolation import compute_isolated
from tests.pipeline.faults import FaultyParse


def rows(*texts):
    return pa.table({"row": range(len(texts)), "id": texts, "input": texts})


def test_a_molecule_that_crashes_or_hangs_costs_only_its_row(scheduler, tmp_path, monkeypatch):
    stages_of = run.stages_of
    monkeypatch.setattr(run, "stages_of", lambda *arguments: stages_of(*arguments) | {"parse": FaultyParse()})
    texts = ["CCO", "segfault", "CCN", "hang", "out of memory", "bug", "CCC"]
    lake = screening.run(texts, tmp_path / "lake", ei_model="paper", scheduler=scheduler, time_limit=2)
    assert lake.table("spectra")["smiles"].tolist() == ["CCO", "CCN", "CCC"]
    assert dict(lake.table("rejects")[["input", "reason"]].values) == {
        "segfault": "crashed: Segmentation fault",
        "hang": "timed out: over 2 s",
        "out of memory": "crashed: Killed",
        "bug": "failed: IndexError a bug",
    }
    assert lake.verify() == []


def test_a_storage_error_is_never_a_reject():
    with pytest.raises(OSError, match="Input/output"):
        list(compute_isolated(FaultyParse(), rows("CCO", "disk"), 60))


def test_a_stage_that_fails_on_everything_ends_the_run():
    with pytest.raises(ScreeningError, match=r"subprocess failed.*a bug"):
        list(compute_isolated(FaultyParse(broken=True), rows("CCO"), 60))
