import gzip
import math

import numpy as np
import openpyxl
import pandas as pd
import pytest

from screening.cims.peaks.labels import as_formula
from screening.cims.peaks.lists import parse_peaks, read_peaks
from screening.errors import ScreeningError

MZ = [263.0288, 265.0081, 124.9244]
LABELS = ["C10H16O3Br-", "C9H14O4Br-", "CH2O2Br-"]
IONS = ["C10H16BrO3", "C9H14BrO4", "CH2BrO2"]


def table(head, line):
    return head + "".join(
        line.format(n=n, mz=mz, comma=str(mz).replace(".", ","), label=label) + "\n"
        for n, (mz, label) in enumerate(zip(MZ, LABELS, strict=True), 1)
    )


def read(tmp_path, text):
    (tmp_path / "peaks.txt").write_text(text)
    return read_peaks(tmp_path / "peaks.txt")


@pytest.mark.parametrize(
    ("head", "line"),
    [
        ("", "{mz}"),
        ("", "{comma}"),
        ("", "{mz},1520.5"),
        ("", "{n}\t{mz}\t88"),
        ("", "{comma}   1520,5"),
        ("m/z\n", "{mz}"),
        ("Hyytiälä peaks\n\n", "{mz}\r"),
        ("intensity,m/z\n", "1520.5,{mz}"),
        ("Area;Mass (Th)\n", "1520,5;{comma}"),
        ('"Peak","m/z [Th]","m/z error"\n', '{n},"{comma}",0.4'),
        ("m/z list, 12.5 °C\n\nHeight\tMZ\n", "1520.5\t{mz}\n\t"),
        ("# exported today\n# height mz\n", "1520.5 {mz}"),
        ("sep=;\nheight;mz\n", "1520.5;{mz}"),
        ("m/z,exact mass\n", "263,{mz}"),
        ("theoretical m/z,measured m/z\n", "100.5,{mz}"),
        ("id,x\n", "P{n},{mz}"),
        ("id,x\n", "2023_00{n},{mz}"),
        ("", "1_00{n}\t{mz}"),
        ("", "2,{n}(1H)-dione\t{mz}"),
        ("formula,m/z\n", "C{n}H4O,{mz}"),
        ("ion\tx0\n", "unknown{n}\t{mz}"),
        ("m/z theo,m/z fit\n", "100.5,{mz}"),
        ("peak,x,area\n", "{n},{mz},1520.5"),
        ("Peaks, May\n", "{comma}"),
        ("m/z\tsignal\nTh\tions s-1\n", "{mz}\t12"),
        ("m/z;signal\n;cps\n", "{comma};12"),
        ("m/z,m/z\n(meas.),(calc.)\n", "{mz},100.5"),
        ("formula,mass,ion mass\n", "C{n}H4O,100.5,{mz}"),
        ("exact mass,m/z with Br-\n", "100.5,{mz}"),
    ],
)
def test_tables_of_mz(tmp_path, head, line):
    peaks = read(tmp_path, table(head, line))
    assert [(peak.mz, peak.label) for peak in peaks] == [(mz, None) for mz in MZ]


@pytest.mark.parametrize(
    ("head", "line", "has_mz"),
    [
        ("", "{label}", False),
        ("Ion\n", "{label}", False),
        ("Br- peaks\nlabel;signal\n", "{label};263.5", False),
        ("", "{label},1520.5", False),
        ("ion;signal\n[-];[cps]\n", "{label};263,5", False),
        ("Ion;m/z;Signal\n;Th;cps\n", "{label};{comma};12", True),
        ("Label,Exact mass,Area\n(-),(m/Q),1\n", "{label},{mz},12", True),
        ("ion,m/z\nformula,g mol-1\n", "{label},{mz}", True),
        ("", "{label} 1520.5 {mz}", True),
        ("def\tfit\tion\tx0\ttag\tsumFormula\tx_Lo\tx_Hi\n", "1\t1\t{label}\t{mz}\t\tCH4\t1.5\t900.5\t\t", True),
    ],
)
def test_tables_of_labels(tmp_path, head, line, has_mz):
    peaks = read(tmp_path, table(head, line))
    assert [(peak.name, as_formula(peak.label.atoms)) for peak in peaks] == list(zip(LABELS, IONS, strict=True))
    np.testing.assert_array_equal([peak.mz for peak in peaks], MZ if has_mz else [math.nan] * 3)


@pytest.mark.parametrize("text", [", ".join(LABELS), " ".join(LABELS), f"time,{','.join(LABELS)}\n1.5,2.5,3.5,4.5\n"])
def test_labels_along_a_row(text):
    assert [peak.name for peak in parse_peaks(text)] == LABELS


@pytest.mark.parametrize(
    "text", ["m/z,intensity\n263,15.5\n265,8.2", "m/z,signal\n263,15\n265,8", "mass y\n263.0 15.5\n265.0 8.2"]
)
def test_intensities_are_not_taken_for_mz_at_unit_mass(text):
    assert [peak.mz for peak in parse_peaks(text)] == [263, 265]


def test_intensities_are_not_taken_for_mz_beside_few_labels():
    first, second = parse_peaks("ion,intensity\nC10H16O3Br-,5.5\nunknown,263.5")
    assert (as_formula(first.label.atoms), second.name, math.isnan(second.mz)) == (IONS[0], "unknown", True)


@pytest.mark.parametrize("heading", ["{}", "m/z {}", "m/Q {}", "m{}", "X{}", "{} (cps)", "m{} (C3H6O)H+ (Conc)"])
def test_time_series_under_their_mz(heading):
    text = f"Time (UTC),{','.join(map(heading.format, MZ))}\n" + "2021-05-12 10:00,12.5,3.5,4.5\n" * 2
    assert [peak.mz for peak in parse_peaks(text)] == MZ


@pytest.mark.parametrize("head", ["", "ion\n"])
def test_a_cluster_s_count_is_no_mz(head):
    *clear, unclear = parse_peaks(f"{head}2(H2O)·H+\n2(CH3)2CO·H+\nH2(H2O)H+\n2(H2O)H+\n")
    assert [as_formula(peak.label.atoms) for peak in clear] == ["H5O2", "C6H13O2", "H5O"]
    assert (unclear.name, unclear.label, math.isnan(unclear.mz)) == ("2(H2O)H+", None, True)


def test_a_name_without_its_mz_is_not_taken_for_units():
    peaks = parse_peaks("m/z,name\nTh,\n,theobromine\n137.1325,pinene\n")
    assert [peak.name for peak in peaks] == ["theobromine", "pinene"]


def test_no_peak_of_a_time_series_is_passed_over():
    peaks = parse_peaks("time,RH,mz263_0288,unknown12,265.0081,Temperature\n1,40,12.5,3.5,4.5,290\n")
    assert [peak.name for peak in peaks] == ["mz263_0288", "unknown12", "265.0081"]
    assert peaks[0].mz == 263.0288


def test_time_series_under_labels_with_units_and_unknown_peaks():
    first, second = parse_peaks("t,C10H16O3Br- (cps),263.5012\n1,12.5,3.5\n")
    assert (as_formula(first.label.atoms), second.mz) == (IONS[0], 263.5012)
    assert [peak.name for peak in parse_peaks("time,C10H16O3Br-\n1,12.5\n2,13.5")] == LABELS[:1]


@pytest.mark.parametrize("text", ["{}, {}, {},", "{}, {}, {},\n{}"])
@pytest.mark.parametrize("peaks", [[*map(str, MZ), "138.9400"], [*LABELS, "C2H4O2Br-"]])
def test_a_typed_list_may_wrap_or_end_in_a_comma(text, peaks):
    assert [peak.name for peak in parse_peaks(text.format(*peaks))] == peaks[: text.count("{}")]


@pytest.mark.parametrize("text", ["C10H16O3Br\nC9H14O4Br", "C10H16O3Br\nC9H14O4Br-", "C10H16O3Br C9H14O4Br"])
def test_labels_without_signs_are_not_added_up(text):
    assert [as_formula(peak.label.atoms) for peak in parse_peaks(text)] == IONS[:2]


def test_a_title_or_a_reagent_s_column_does_not_replace_the_peaks():
    for title in "Br- and I- peaks\n", "Time 12.30 14.45\n":
        assert [peak.mz for peak in parse_peaks(table(title, "{mz}"))][-3:] == MZ
    assert [peak.name for peak in parse_peaks(table("m/z,reagent\n", "{mz},Br-"))] == list(map(str, MZ))


def test_typed_peaks_of_both_kinds():
    for text in "263.0288\nC9H14O4Br-", "263.0288, C9H14O4Br-":
        first, second = parse_peaks(text)
        assert (first.mz, as_formula(second.label.atoms)) == (263.0288, "C9H14BrO4")


@pytest.mark.parametrize("number", ["1,124.9244", "1.124,9244", "1 124,9244", "1.1249244e3", "1124．9244"])  # noqa: RUF001
def test_spellings_of_a_number(tmp_path, number):
    peaks = read(tmp_path, f'name;m/z\n"two\nlines";{number}\nb;59.0491\nTotal;1183.9735\n')
    assert [peak.mz for peak in peaks] == [1124.9244, 59.0491]


def test_values_in_memory():
    frame = pd.DataFrame({"height": [1.5, 2.5, 3.5], "m/z": MZ})
    pairs = [(mz, 10.5) for mz in MZ]
    for given in MZ, np.array(MZ), frame, frame["m/z"], pairs, np.array(pairs), " ".join(map(str, MZ)):
        assert [peak.mz for peak in read_peaks(given)] == MZ


def test_other_kinds_of_file(tmp_path):
    book = openpyxl.Workbook()
    for row in [["Peaks"], [], ["ion", "m/z"], *zip(LABELS, MZ, strict=True)]:
        book.active.append(row)
    book.save(tmp_path / "a.xlsx")
    pd.DataFrame({"mz": MZ}).to_parquet(tmp_path / "a.parquet")
    (tmp_path / "a.csv.gz").write_bytes(gzip.compress(table("\ufeffmz\n", "{mz}").encode()))
    for name in "a.xlsx", "a.parquet", "a.csv.gz":
        assert [peak.mz for peak in read_peaks(str(tmp_path / name))] == MZ


def test_a_spreadsheet_s_error_is_not_a_comment():
    assert [peak.name for peak in parse_peaks("m/z\n#VALUE!\n# a comment\n265.0081")] == ["#VALUE!", "265.0081"]


def test_a_peak_without_its_mz_keeps_its_place():
    peaks = parse_peaks("name;m/z\n;Th\npinonic acid;\npinic acid;265,0081\nTotal;")
    assert [peak.name for peak in peaks] == ["pinonic acid", "pinic acid"]


def test_a_faulty_row_is_kept_to_be_named(tmp_path):
    for head in "", "m/z\n":
        peaks = read(tmp_path, f"{head}263.O288\n265.0081\n")
        assert [(peak.name, peak.mz > 0) for peak in peaks] == [("263.O288", False), ("265.0081", True)]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (table("a,b\n", "1520.5,{mz}"), "several columns of numbers"),
        ("one\ntwo\n", "holds no peaks"),
        ("", "holds no peaks"),
    ],
)
def test_unclear_files(tmp_path, text, cause):
    with pytest.raises(ScreeningError, match=cause):
        read(tmp_path, text)


def test_text_is_never_a_file_s_name(tmp_path):
    (tmp_path / "a.csv").write_text("263.0288")
    assert math.isnan(parse_peaks(str(tmp_path / "a.csv"))[0].mz)
