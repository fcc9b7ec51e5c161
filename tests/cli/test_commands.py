import json
import os
import pty
import shutil
import subprocess
import sys

import pytest

from tests.support import COMMAND, DEMO, command


def test_standard_input_to_a_lake_and_a_summary(scheduler, tmp_path):
    arguments = "run", "-", "--out", tmp_path / "lake", "--ei-model", "paper", "--scheduler", scheduler
    for _ in "fresh", "resumed":
        result = command(*arguments, input="CCO 007\nnonsense 008\n[Ar] 009\n")
        assert (result.returncode, result.stdout) == (0, "")
        for line in "3 from stdin", "1 rejected: invalid SMILES", "1 spectra", "1 rejected: unsupported element":
            assert line in result.stderr
    assert "DB#: 007\n" in command("export", tmp_path / "lake", "--out", "-").stdout


def test_a_job_file_with_flags_that_override_it(scheduler, tmp_path):
    shutil.copy(DEMO, tmp_path)
    (tmp_path / "job.toml").write_text('inputs = ["demo.csv"]\nout = "lake"\nei-model = "default"\nworkers = 64')
    assert command("run", tmp_path / "job.toml", "--ei-model", "paper", "--scheduler", scheduler).returncode == 0
    summary = json.loads(command("info", tmp_path / "lake", "--json").stdout)
    assert (summary["rows"], summary["stages"]["ei"]["settings"]["model"]) == (32, "paper")


def test_verify_fails_on_damage(demo_lake, tmp_path):
    lake = shutil.copytree(demo_lake.path, tmp_path / "lake")
    assert command("verify", lake).returncode == 0
    (lake / "arrays/spectra/c.0.0").unlink()
    result = command("verify", lake)
    assert (result.returncode, result.stdout) == (1, "arrays/spectra/c.0.0 is missing\n")


def test_predict_gives_a_pipe_msp_and_names_rejects():
    result = command("predict", "CCO", "C(", "--ei-model", "paper")
    assert (result.returncode, result.stderr) == (0, "Rejected C(: invalid SMILES\n")
    assert result.stdout.startswith("Name: CCO\n")


def test_predict_draws_on_a_terminal():
    ours, theirs = pty.openpty()
    subprocess.run([*COMMAND, "predict", "Cc1ccccc1", "--ei-model", "paper"], stdout=theirs, check=True)
    shown = os.read(ours, 10_000).decode()
    os.close(ours), os.close(theirs)
    assert any("91.0542  C7H7+" in line and "█" * 40 in line for line in shown.splitlines())


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["run", DEMO], "--out LAKE"),
        (["run", "absent.smi", "--out", "lake"], "absent.smi"),
        (["run", "absent.toml"], "absent.toml"),
        (["run", DEMO, "--out", "lake", "--stages", "nmr"], "stages"),
        (["run", DEMO, "--out", "lake", "--ei-model", "best"], "best is not an EI model"),
        (["run", DEMO, "--out", "lake", "--structure-column", "mol"], "mol"),
        (["info", "."], "not a lake"),
        (["predict", "C", "--plot", "-"], "a plot needs a file"),
        (["predict", "C(", "--ei-model", "paper"], "invalid SMILES"),
    ],
)
def test_a_mistake_gets_one_line(tmp_path, arguments, cause):
    result = command(*arguments, cwd=tmp_path)
    (line,) = result.stderr.splitlines()
    assert (result.returncode, result.stdout, cause in line) == (1, "", True)
    assert list(tmp_path.iterdir()) == []


def test_a_prediction_loads_neither_torch_nor_pandas():
    listing = "import atexit, sys; atexit.register(lambda: print(*sys.modules)); from screening.cli import main; main()"
    command = [sys.executable, "-c", listing, "predict", "CCO", "--stages", "ei,cims,cross-sections"]
    loaded = set(subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()[-1].split())
    assert "numba" in loaded
    assert not loaded & {"torch", "pandas", "dask", "sklearn", "matplotlib"}


@pytest.mark.parametrize("arguments", [["--help"], ["info", "."]])
def test_quick_commands_import_nothing_heavy(demo_lake, arguments):
    traced = [sys.executable, "-X", "importtime", *COMMAND[1:], *arguments]
    lines = subprocess.run(traced, cwd=demo_lake.path, capture_output=True, text=True, check=True).stderr.splitlines()
    imported = {line.rpartition("|")[2].strip() for line in lines}
    assert "click" in imported
    assert not imported & {"numpy", "pyarrow", "pandas", "torch", "dask", "rdkit", "pydantic", "rich"}


def test_a_run_hears_ctrl_c_after_one_was_lost_in_a_finaliser():
    script = """
import signal, screening, screening.cli

class Unlucky:
    def __del__(self):
        signal.raise_signal(signal.SIGINT)

screening.run = lambda *_, **__: (Unlucky() and None, signal.raise_signal(signal.SIGINT))
screening.cli.main()
"""
    assert subprocess.run([sys.executable, "-c", script, "run", "x.smi"], capture_output=True).returncode == 130
