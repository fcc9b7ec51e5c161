import csv
import io
import json

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from screening.formats.tables import write_table

TABLE = pa.table(
    {
        "id": ["007", None],
        "name": ['1,2-"di"\nol', "é"],
        "score": pa.array([0.1, float("nan")], pa.float32()),
        "rank": [-1, None],
        "ok": [True, False],
        "ids": [["a", "b"], None],
    }
)


def as_text(table, kind):
    stream = io.BytesIO()
    write_table([table], stream, format=kind)
    return stream.getvalue().decode()


@pytest.mark.parametrize(("kind", "separator"), [("csv", ","), ("tsv", "\t")])
def test_delimited(kind, separator):
    assert list(csv.reader(io.StringIO(as_text(TABLE, kind)), delimiter=separator)) == [
        TABLE.column_names,
        ["007", '1,2-"di"\nol', "0.1", "-1", "true", '["a", "b"]'],
        ["", "é", "", "", "false", ""],
    ]


def test_json_lines():
    first, second = map(json.loads, as_text(TABLE, "jsonl").splitlines())
    assert first == {
        "id": "007",
        "name": '1,2-"di"\nol',
        "score": 0.1,
        "rank": -1,
        "ok": True,
        "ids": ["a", "b"],
    }
    assert second["score"] is None


def test_many_tables_make_one_file(tmp_path):
    assert write_table([TABLE, TABLE[:0], TABLE[1:]], tmp_path / "a.parquet") == 3
    assert pq.read_table(tmp_path / "a.parquet")["id"].to_pylist() == ["007", None, None]
    write_table([TABLE[:0], TABLE, TABLE[1:]], tmp_path / "a.csv.gz")
    assert pd.read_csv(tmp_path / "a.csv.gz")["ok"].tolist() == [True, False, False]


def test_no_rows_still_give_a_header():
    assert as_text(TABLE[:0], "csv") == "id,name,score,rank,ok,ids\n"


@pytest.mark.parametrize("text", ["=1+1", "+A1", "-2+3", "@SUM(A1)", " =A1", "\t=A1"])
def test_formulas_stay_text(text):
    rows = list(csv.reader(io.StringIO(as_text(pa.table({text: [text]}), "csv"))))
    assert rows == [["'" + text], ["'" + text]]


@pytest.mark.parametrize("text", ["-1.5", "+1e5", "-", "(+)-limonene", "C=C", "[O-][N+](=O)C", "50-00-0"])
def test_harmless_text_is_unchanged(text):
    assert as_text(pa.table({"x": [text]}), "csv") == f"x\n{text}\n"
