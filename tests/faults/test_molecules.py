"""Molecules and files that would bring a run down."""

import gzip
import subprocess
import sys

import pyarrow as pa
import pytest

import screening
from screening import ScreeningError
from screening.pipeline import run
from screening.pipeline.isolation import compute_isolated
from tests.faults.processes import CHEAP, run_arguments
from tests.faults.stages import FaultyParse
from tests.support import command


def rows(*texts):
    return pa.table({"row": range(len(texts)), "id": texts, "input": texts})


def test_a_molecule_that_crashes_hangs_or_eats_memory_costs_only_its_row(scheduler, tmp_path, monkeypatch):
    stages_of = run.stages_of
    monkeypatch.setattr(run, "stages_of", lambda *arguments: stages_of(*arguments) | {"parse": FaultyParse()})
    texts = ["CCO", "segfault", "CCN", "hang", "greedy", "killed", "bug", "CCC"]
    lake = screening.run(texts, tmp_path / "lake", scheduler=scheduler, time_limit=2, memory_limit=0.25, **CHEAP)
    assert lake.table("spectra")["smiles"].tolist() == ["CCO", "CCN", "CCC"]
    assert dict(lake.table("rejects")[["input", "reason"]].values) == {
        "segfault": "crashed: Segmentation fault",
        "hang": "timed out: over 2 s",
        "greedy": "out of memory: over 0.25 GB",
        "killed": "crashed: Killed",
        "bug": "failed: IndexError a bug",
    }
    assert lake.verify() == []


def test_a_storage_error_is_never_a_reject():
    with pytest.raises(OSError, match="Input/output"):
        list(compute_isolated(FaultyParse(), rows("CCO", "disk"), 60, 2))


def test_a_stage_that_fails_on_everything_ends_the_run():
    with pytest.raises(ScreeningError, match=r"subprocess failed.*a bug"):
        list(compute_isolated(FaultyParse(broken=True), rows("CCO"), 60, 2))


def test_a_giant_molecule_is_rejected_for_its_size(scheduler, tmp_path):
    giants = ["C" * 5000, "C1CCC(CC1)" * 834]
    lake = screening.run(["CCO", *giants], tmp_path / "lake", scheduler=scheduler, **CHEAP)
    assert lake.table("rejects")["reason"].tolist() == ["too large: over 1,000 atoms"] * 2
    assert lake.table("spectra")["smiles"].tolist() == ["CCO"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (lambda: gzip.compress(b"CCO\n") + gzip.compress(b"C" * 10**6) * 100, "line 2: the line is over 1,048,576"),
        (lambda: gzip.compress(b"CCO\n" * 400_000)[:-200], "cut short"),
    ],
    ids=["a line of 100 MB", "cut short"],
)
def test_a_broken_file_is_refused_whole(tmp_path, content, cause):
    (source := tmp_path / "compounds.smi.gz").write_bytes(content())
    (message,) = command(*run_arguments(source, tmp_path / "lake", partition_size=8192)).stderr.splitlines()
    assert cause in message
    assert list(tmp_path.iterdir()) == [source]


def test_a_busy_subprocess_ends_with_its_worker():
    script = (
        "import os, threading, time\nfrom screening.pipeline.isolation import call_isolated\n"
        "print(call_isolated(os.getpid), flush=True)\n"
        "threading.Timer(0.5, os._exit, [0]).start()\ncall_isolated(time.sleep, 1000)"
    )
    # The output is at its end only once the subprocess, which shares it, has gone too.
    worker = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, timeout=120)
    assert (worker.stdout.strip().isdigit(), worker.stderr) == (True, "")
