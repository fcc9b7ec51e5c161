import io
import os
import pty
import subprocess
import sys

import pandas as pd
import pytest

from tests.support import COMMAND, command

QUERY = "Name: =peak \x1b[2J\nNum Peaks: 4\n55 300\n67 350\n109 600\n194 999\n"


def test_a_pipe_gets_the_hits_of_the_python_verb(demo_lake):
    result = command("search", demo_lake.path, "--top", 3, "--elements", "CHNO", input=QUERY)
    hits, expected = pd.read_csv(io.StringIO(result.stdout)), demo_lake.search(QUERY, top=3, elements="CHNO")
    assert hits["id"].tolist() == expected["id"].tolist()
    assert hits["score"].tolist() == pytest.approx(expected["score"].tolist(), rel=1e-12)
    assert hits["query"][0].startswith("'=peak")


def test_a_terminal_gets_a_table_without_the_file_s_control_codes(demo_lake):
    screen, terminal = pty.openpty()
    subprocess.run([*COMMAND, "search", demo_lake.path, "--peaks", QUERY, "--top", "2"], stdout=terminal, check=True)
    text = os.read(screen, 10_000).decode()
    assert text.splitlines()[1].split()[:4] == ["rank", "score", "id", "name"]
    assert demo_lake.search(QUERY)["name"][0] in text.splitlines()[2]
    assert "\x1b" not in text


def test_one_query_loads_nothing_heavy(demo_lake):
    arguments = [sys.executable, "-X", "importtime", *COMMAND[1:], "search", demo_lake.path, "-"]
    imports = subprocess.run(arguments, input=QUERY, capture_output=True, text=True, check=True).stderr
    loaded = {line.split("|")[-1].strip() for line in imports.splitlines()}
    assert "numpy" in loaded
    assert not loaded & {"numba", "pandas", "torch", "dask", "sklearn", "rdkit", "zarr", "pydantic"}


def test_an_existing_file_is_kept(demo_lake, tmp_path):
    arguments = "search", demo_lake.path, "--peaks", "43:999 58:500", "--out", tmp_path / "hits.parquet"
    assert command(*arguments).returncode == 0
    again = command(*arguments, "--top", 1)
    assert (again.returncode, again.stderr.count("\n")) == (1, 1)
    assert len(pd.read_parquet(tmp_path / "hits.parquet")) == 10


def test_a_page_as_out_is_sent_to_report(demo_lake, tmp_path):
    result = command("search", demo_lake.path, "--peaks", "43:999", "--out", tmp_path / "hits.HTML")
    assert "give --report" in result.stderr
