import io
import shutil

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import screening
from screening import ScreeningError
from screening.search.dense import score_matrix
from screening.search.scores import SCORES

MEASURED = """\
Name: Hexane, column A
DB#: a
SMILES: CCCCCC
RI: 600
Num Peaks: 4
41 700; 43 800; 57 999; 86 150

Name: Hexane, column B
DB#: b
SMILES: CCCCCC
RI: 601
Num Peaks: 4
41 600; 43 800; 57 999; 86 100

Name: Unknown 1
DB#: c
RI: 900
Num Peaks: 3
41 500; 43 999; 57 800

Name: Unknown 2
DB#: d
Num Peaks: 3
41 500; 43 999; 57 800

Name: Caffeine, measured
DB#: e
SMILES: Cn1cnc2c1c(=O)n(C)c(=O)n2C
Num Peaks: 4
55 300; 67 350; 109 600; 194 999
"""
HEXANE = {41: 700, 43: 800, 57: 999, 86: 150}


@pytest.fixture(scope="module")
def measured(scheduler, tmp_path_factory):
    folder = tmp_path_factory.mktemp("measured")
    (folder / "library.msp").write_text(MEASURED)
    return screening.run(folder / "library.msp", folder / "lake", measured=True, scheduler=scheduler, progress=False)


@pytest.mark.parametrize("score", SCORES)
def test_hits_are_those_of_brute_force_on_the_stored_spectra(demo_lake, score):
    rows = demo_lake.table("spectra")["row"].to_numpy()
    stored = demo_lake.reader.array("spectra", rows)
    expected = score_matrix(stored[:6], stored, score)
    hits = demo_lake.search(stored[:6], top=4, score=score)
    assert hits["row"].tolist() == rows[np.argsort(-expected, kind="stable")[:, :4]].ravel().tolist()
    assert hits["score"].to_numpy() == pytest.approx(np.sort(expected)[:, :-5:-1].ravel(), rel=1e-12)


def test_an_exported_library_finds_itself(demo_lake, tmp_path):
    demo_lake.export(tmp_path / "all.msp")
    hits = screening.search(demo_lake.path, tmp_path / "all.msp", top=3)
    assert list(hits.columns[:8]) == ["query", "rank", "score", "id", "name", "smiles", "formula", "inchikey"]
    # The paper's model gives some isomers the same spectrum.
    own = hits[hits["query"] == hits["name"]]
    assert own["name"].tolist() == demo_lake.table("spectra")["name"].tolist()
    assert own["score"].to_numpy() == pytest.approx(1)


def dense(peaks):
    spectrum = np.zeros(100)
    spectrum[list(peaks)] = list(peaks.values())
    return spectrum


@pytest.mark.parametrize(
    "query",
    [
        "41 700\n43 800\n57 999\n86 150",
        "41:700 43:800 57:999 86:150",
        MEASURED.split("\n\n")[0],
        list(HEXANE.items())[::-1],
        np.array(list(HEXANE.items())),
        (list(HEXANE), list(HEXANE.values())),
        [list(HEXANE), list(HEXANE.values())],
        [HEXANE],
        dense(HEXANE),
        dense(HEXANE)[None] * 1e-9,
        {41.039: 700, 43.018: 300, 43.055: 500, 57.07: 999, 86.11: 150},
        pd.DataFrame({"m/z": list(HEXANE), "Intensity": list(HEXANE.values())}),
        pd.DataFrame({"mz": [list(HEXANE)], "intensity": [list(HEXANE.values())]}),
    ],
)
def test_every_form_of_a_query_gives_the_same_hits(measured, query):
    hits, expected = measured.search(query), measured.search(HEXANE)
    assert hits["id"].tolist() == ["a", "c", "d"]
    assert hits["score"].tolist() == pytest.approx(expected["score"].tolist())


def test_two_peaks_are_read_as_pairs_or_as_columns(measured):
    expected = measured.search({43: 999, 57: 300})["score"].tolist()
    for query in ([43, 57], [999, 300]), ((43, 999), (57, 300)), [[43, 999], [57, 300]]:
        assert measured.search(query)["score"].tolist() == expected


def test_replicates_take_one_place_and_unknowns_keep_their_own(measured):
    hits = measured.search(HEXANE, top=3)
    assert hits["all_ids"].map(list).tolist() == [["a", "b"], ["c"], ["d"]]
    assert measured.search(HEXANE, top=1, where="id!=a")["all_ids"].map(list).tolist() == [["b"]]


def test_stereoisomers_in_different_partitions_take_one_place(scheduler, tmp_path):
    smiles = ["C[C@H](O)CC", *("C" * n for n in range(3, 19)), "C[C@@H](O)CC", "CCC(C)O"]
    compounds = pd.DataFrame({"id": [f"n{n}" for n in range(len(smiles))], "smiles": smiles})
    compounds.loc[18, "name"] = "2-butanol"
    lake = screening.run(compounds, tmp_path, ei_model="paper", partition_size=16, scheduler=scheduler, progress=False)
    hits = lake.search(lake.spectra(0), top=5)
    assert sorted(hits["all_ids"][0]) == ["n0", "n17", "n18"]
    assert dict(zip(hits["all_names"][0], hits["all_ids"][0], strict=True))["2-butanol"] == "n18"
    assert "the best is n0 (also 2-butanol)" in screening.show(hits)._repr_html_()
    assert hits["formula"].nunique() == 5


def test_one_search_spans_measured_and_predicted_lakes(demo_lake, measured):
    hits = screening.search([demo_lake, measured.path], [{55: 300, 67: 350, 109: 600, 194: 999}], top=3)
    assert hits["spectrum"].tolist() == ["measured", "predicted", "predicted"]
    assert hits["lake"][0] == str(measured.path)
    assert list(hits["all_ids"][0]) == ["e", "58-08-2"]


def test_a_cluster_gives_the_same_hits(demo_lake, measured, scheduler):
    options = {"queries": demo_lake.spectra()[:5], "mass": (80, 250), "top": 6}
    pd.testing.assert_frame_equal(
        screening.search([demo_lake, measured], scheduler=scheduler, **options),
        screening.search([demo_lake, measured], **options),
    )


def test_the_retention_window_applies_where_both_sides_have_an_index(measured):
    with_index = "Name: peak\nRI: 890\nNum Peaks: 2\n43 999\n57 800"
    assert measured.search(with_index, ri_window=15)["id"].tolist() == ["c", "d"]
    assert measured.search({43: 999, 57: 800}, ri_window=15)["id"].tolist()[:2] == ["c", "d"]
    assert len(measured.search({43: 999, 57: 800}, ri_window=15)) == 3


def test_the_scan_range_comes_from_the_option_then_the_record_then_the_first_peak(measured):
    record = "Name: peak\n{}Num Peaks: 2\n43 800\n57 999"

    def hexane_score(text, **options):
        return measured.search(text, where="id=a", **options)["score"][0]

    assert hexane_score(record.format("")) < 0.99
    assert hexane_score(record.format("Scan range: 42-80\n")) == pytest.approx(1)
    assert hexane_score(record.format("Scan range: 42-80\n"), scan_range="30:80") < 0.9
    assert hexane_score(record.format(""), scan_range=":80") == pytest.approx(1)


def test_ppm_tells_isobaric_ions_apart(demo_lake, tmp_path):
    demo_lake.export(tmp_path / "exact.msp", exact_mass=True, where="name=2-Hexanone")
    hits = demo_lake.search(tmp_path / "exact.msp", ppm=5, top=3)
    assert (hits["name"][0], hits["score"][0]) == ("2-Hexanone", pytest.approx(1, abs=0.01))
    assert (hits["score"][1:] < hits["unit_mass_score"][1:]).all()

    record = demo_lake.table("ions", where="name=2-Hexanone")
    shifted = record["mz"].to_numpy() * (1 + 20e-6), record["branching_ratio"].to_numpy()
    assert demo_lake.search(shifted, ppm=30, top=1)["score"][0] > 0.95
    assert demo_lake.search(shifted, ppm=5, where="name=2-Hexanone")["score"][0] < 0.1  # Only unlisted ions match.


def test_ppm_leaves_a_unit_mass_query_as_it_is(demo_lake, caplog):
    assert demo_lake.search(HEXANE, ppm=5)["score"].tolist() == demo_lake.search(HEXANE)["score"].tolist()
    assert "too few decimals" in caplog.text


def test_doubtful_queries_are_named(measured, caplog):
    mz = np.arange(40, 60, 0.1)
    profile = mz, np.exp(-20 * (mz - mz.round()) ** 2)
    sprayed = "Name: sprayed\nIonization: ESI\nNum Peaks: 1\n57 999"
    hits = measured.search([profile, sprayed, {500: 1}, {43: 0}])
    assert set(zip(hits["query"], hits["query_number"], strict=True)) == {("sprayed", 2)}
    for remark in "profile spectrum): 'query 1'", "ESI): 'sprayed'", "shares a peak: 'query 3'", "peaks): 'query 4'":
        assert remark in caplog.text


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"top": 0}, "--top"),
        ({"score": "best"}, "no score"),
        ({"scan_range": "300:35"}, "lower end first"),
        ({"scan_range": (2000, 3000)}, "scan range"),
        ({"ppm": 5}, "without --ppm"),
        ({"colour": "red"}, "no option 'colour'"),
        ({"queries": []}, "no query"),
        ({"queries": {43: -1}}, "negative"),
        ({"queries": np.ones(50)}, "m/z 0"),
        ({"queries": None}, "Cannot search"),
    ],
)
def test_mistakes_get_one_line(measured, options, message):
    with pytest.raises(ScreeningError, match=message):
        measured.search(**{"queries": HEXANE, **options})


@pytest.mark.parametrize("content", [None, b"", b"msindex2" + bytes(range(200))])
def test_a_damaged_index_is_named(measured, tmp_path, content):
    index = shutil.copytree(measured.path, tmp_path / "lake") / "index/000000.bin"
    index.unlink()
    if content is not None:
        index.write_bytes(content)
    with pytest.raises(ScreeningError, match=r"000000\.bin is missing or damaged"):
        screening.search(tmp_path / "lake", HEXANE)


def test_a_lake_with_more_partitions_than_open_maps_gives_the_same_hits(demo_lake, monkeypatch):
    monkeypatch.setattr("screening.api.library._OPEN_MAPS", 1)
    lake, queries = screening.open_lake(demo_lake.path), demo_lake.spectra()
    for _ in range(6):  # an open lake changes how it finds duplicates once it has been searched a few times
        pd.testing.assert_frame_equal(lake.search(queries), demo_lake.search(queries))
    assert lake.library.index.cache_info().currsize == 1


@pytest.mark.parametrize(
    "query",
    [
        pd.DataFrame({"m/z": list(map(str, HEXANE)), "Intensity": list(map(str, HEXANE.values()))}),
        pd.DataFrame({"mz": [list(HEXANE)], "intensity": [list(HEXANE.values())], "retention_index": [pd.NA]}),
        pa.table({"mz": list(HEXANE), "intensity": list(HEXANE.values())}),
        pd.Series(HEXANE),
        HEXANE.items(),
        io.StringIO("".join(f"{mz} {height}\n" for mz, height in HEXANE.items())),
    ],
)
def test_one_spectrum_in_any_container_is_one_query(measured, query):
    assert measured.search(query, top=1)[["id", "score"]].values.tolist() == [["a", pytest.approx(1)]]


def test_a_long_frame_has_a_query_for_each_name(demo_lake):
    peaks = demo_lake.table("spectra").head(2).explode(["mz", "intensity"])
    assert demo_lake.search(peaks, top=1)[["query", "name"]].values.tolist() == [["Caffeine"] * 2, ["Nicotine"] * 2]


def test_duplicates_outside_the_retention_window_are_not_listed(measured):
    query = pd.DataFrame({"mz": [list(HEXANE)], "intensity": [list(HEXANE.values())], "retention_index": [599]})
    assert [list(measured.search(query, ri_window=width)["all_ids"][0]) for width in (1, 2)] == [["a"], ["a", "b"]]


def test_a_record_with_only_a_formula_has_a_mass_and_joins_its_duplicates(demo_lake, scheduler, tmp_path):
    fields = "Name: NIST style\nFormula: C7H8\nInChIKey: YXFVVABEGXRONW-UHFFFAOYSA-N"
    (tmp_path / "own.msp").write_text(f"{fields}\nNum Peaks: 3\n65 120; 91 999; 92 700")
    own = screening.run(tmp_path / "own.msp", tmp_path / "own", measured=True, scheduler=scheduler)
    hits = screening.search([own, demo_lake], {65: 120, 91: 999, 92: 700}, mass=92)
    assert hits["all_ids"].map(list).tolist() == [["own:1", "108-88-3"]]


def test_an_index_that_was_written_over_is_refused(demo_lake, tmp_path):
    lake = shutil.copytree(demo_lake.path, tmp_path / "lake")
    shutil.copy(lake / "index/000001.bin", lake / "index/000000.bin")
    with pytest.raises(ScreeningError, match=r"000000\.bin is missing or damaged"):
        screening.search(lake, HEXANE)


@pytest.mark.parametrize(
    ("query", "options", "remark"),
    [
        (HEXANE, {"formula": "C99"}, "no compound passes the filters"),
        (HEXANE, {"scan_range": "100:200"}, "no peak lies in the scan range"),
        (HEXANE, {"ri_window": 5}, "No compound has a retention index"),
        ({149: 999, 177: 280}, {}, "give --scan-range"),
    ],
)
def test_a_search_that_may_mislead_says_why(demo_lake, caplog, query, options, remark):
    demo_lake.search(query, **options)
    assert remark in caplog.text


def test_a_pasted_odd_number_is_not_dropped(demo_lake):
    with pytest.raises(ScreeningError, match="43:999 58"):
        demo_lake.search("43:999 58")


def test_numbers_in_text_columns_are_compared_as_numbers_or_refused(scheduler, tmp_path):
    frame = pd.DataFrame({"smiles": ["C", "N", "O"], "ppb": ["5.0", "0,5", "05"], "count": ["1,200", "3", "4"]})
    lake = screening.run(frame, tmp_path / "lake", ei_model="paper", scheduler=scheduler)
    kept = [lake.table("compounds", where=text)["smiles"].tolist() for text in ("ppb=5", "ppb=>1", "ppb=05")]
    assert kept == [["C"], ["C", "O"], ["O"]]
    for filters, message in ({"where": "count<10"}, "decimals or thousands"), ({"formula": []}, "empty list"):
        with pytest.raises(ScreeningError, match=message):
            lake.table("compounds", **filters)
