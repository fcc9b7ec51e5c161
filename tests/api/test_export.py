import numpy as np
import pandas as pd
import pytest
from matchms.importing import load_from_msp

from screening import ScreeningError


def test_msp_is_read_back_by_matchms(demo_lake, tmp_path):
    assert demo_lake.export(tmp_path / "library.msp") == 29
    caffeine = next(load_from_msp(str(tmp_path / "library.msp"), metadata_harmonization=False))
    assert np.array_equal(caffeine.peaks.mz, np.flatnonzero(demo_lake.spectra(0)))
    assert caffeine.peaks.intensities == pytest.approx(demo_lake.spectra(0)[caffeine.peaks.mz.astype(int)] * 9999)
    header = (tmp_path / "library.msp").read_text().split("Num Peaks")[0].splitlines()
    assert header[:5] == ["Name: Caffeine", "DB#: 58-08-2", "Formula: C8H10N4O2", "MW: 194", "ExactMass: 194.080376"]
    assert "Predicted" in header[-1]
    assert "model paper" in header[-1]


@pytest.mark.parametrize("table", ["compounds", "rejects", "ions"])
def test_tables_are_the_same_in_csv_parquet_and_python(demo_lake, tmp_path, table):
    expected = demo_lake.table(table)
    for name in "table.csv", "table.parquet":
        assert demo_lake.export(tmp_path / name, table) == len(expected)
    pd.testing.assert_frame_equal(pd.read_parquet(tmp_path / "table.parquet"), expected)
    filled = expected.dropna(axis=1, how="all")
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "table.csv")[filled.columns], filled, check_dtype=False)


def test_csv_holds_peaks_as_text(demo_lake, tmp_path):
    demo_lake.export(tmp_path / "spectra.csv")
    first = demo_lake.table("spectra").iloc[0]
    peaks = " ".join(f"{mz}:{height}" for mz, height in zip(first["mz"], first["intensity"], strict=True))
    assert pd.read_csv(tmp_path / "spectra.csv")["peaks"][0] == peaks


def test_nothing_is_overwritten_unasked(demo_lake, tmp_path):
    (out := tmp_path / "library.msp").write_text("precious")
    with pytest.raises(ScreeningError, match="--overwrite"):
        demo_lake.export(out)
    assert out.read_text() == "precious"
    assert demo_lake.export(out, overwrite=True) == 29


@pytest.mark.parametrize(
    ("name", "table", "message"),
    [("x.doc", None, "End it in .msp"), ("x.msp", "ions", "holds spectra"), ("x.csv", "ion", "choose from")],
)
def test_mistakes_are_named(demo_lake, tmp_path, name, table, message):
    with pytest.raises(ScreeningError, match=message):
        demo_lake.export(tmp_path / name, table)
