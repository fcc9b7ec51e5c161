import logging
import shutil
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import screening
from screening import ScreeningError
from screening.chem.formulas import ELECTRON_MASS
from screening.chem.isotopologues import isotopologues

COMPOUNDS = pd.DataFrame(
    [
        ("pinonic acid", "CC(=O)C1CC(CC(=O)O)C1(C)C", "2"),
        ("pinonic acid again", "OC(=O)CC1CC(C(C)=O)C1(C)C", ""),
        ("a triketone", "CCCCC(=O)C(=O)CC(=O)CC", "30"),
        ("a hydroxy ketone", "CC1(C)C(CC=O)CC1C(=O)CO", "1e-3"),
        ("a hydroperoxide", "CC(=O)CCC(OO)C(C)(C)CC=O", "5"),
        ("a nitrate", "CC(=O)CCC(CC=O)C(C)(CO)O[N+](=O)[O-]", "1"),
        ("pinic acid", "OC(=O)CC1CC(C(=O)O)C1(C)C", "4"),
        ("unparsed", "C(", "9"),
        ("acetone", "CC(C)=O", "100"),
        ("propanal", "CCC=O", "10"),
        ("acetone-d6", "[2H]C([2H])([2H])C(=O)C([2H])([2H])[2H]", "1"),
        ("methane", "C", "500"),
        ("tetrafluoromethane", "FC(F)(F)F", "1"),
        ("dichloroacetic acid", "OC(=O)C(Cl)Cl", "1"),
        ("trimethylamine", "CN(C)C", "3"),
        ("dimethyl selenide", "C[Se]C", "1"),
        ("water", "O", "1"),
    ],
    columns=["id", "smiles", "Conc"],
)
C10H16O3 = ["pinonic acid", "pinonic acid again", "a triketone", "a hydroxy ketone"]


@pytest.fixture(scope="module")
def lake(scheduler, tmp_path_factory):
    out = tmp_path_factory.mktemp("peaks") / "lake"
    return screening.run(COMPOUNDS, out, stages="cims", scheduler=scheduler, partition_size=16, progress=False)


def test_a_peak_gives_its_isomers_ranked_by_detection_and_signal(lake):
    hits = lake.assign(263.0280, reagent="Br-", ppm=5)
    stored = lake.table("cims").query("reagent == 'Br-'").set_index("id").loc[hits["id"]]
    assert sorted(hits["id"]) == sorted(C10H16O3)
    assert list(hits.columns[:8]) == ["query", "rank", "score", "id", "name", "smiles", "formula", "inchikey"]
    assert hits["rank"].tolist() == [1, 2, 3, 4]
    assert hits["score"].is_monotonic_decreasing
    np.testing.assert_allclose(hits["score"], stored["p_detect"] * 10 ** stored["log_signal"], rtol=1e-5)
    assert hits[["ion", "mz", "basis"]].to_numpy().tolist() == stored[["ion", "mz", "basis"]].to_numpy().tolist()
    assert hits[["ppm", "isomers", "structures"]].drop_duplicates().to_numpy().tolist() == [
        [pytest.approx(-3.155, abs=0.01), 4, 3]
    ]
    assert lake.assign(263.0280, reagent="Br-", ppm=3).empty


@given(st.data())
def test_hits_are_those_of_trying_every_stored_ion(lake, data):
    reagent, ppm = data.draw(st.sampled_from(["Br-", "O2-", "AceH+"])), data.draw(st.sampled_from([1, 20, 1000]))
    lines = []
    for stored in lake.table("cims").dropna(subset="ion").query("reagent == @reagent").itertuples():
        masses, abundances = isotopologues(stored.ion[:-1])
        electron = ELECTRON_MASS if stored.ion[-1] == "-" else -ELECTRON_MASS
        lines += [(stored.id, mass + electron) for mass in masses[abundances >= 0.01 * abundances.max()]]
    peak = data.draw(st.sampled_from(lines))[1] * (1 + data.draw(st.sampled_from([0, 0.9, -0.9, 1.1])) * ppm * 1e-6)
    hits = lake.assign(peak, reagent=reagent, ppm=ppm).query("basis != 'mass alone'")
    assert sorted(hits["id"]) == sorted(name for name, mz in lines if abs(peak - mz) <= ppm * 1e-6 * mz)


def test_isotopologues_are_named_and_say_whether_their_main_peak_is_listed(lake):
    peaks = [265.0268, 266.0301, "C9[13C]H16O3Br-", "C10H16O2[18O]Br-", 210.8574, 265.0081, 267.0060]
    hits = lake.assign(peaks, reagent="Br-", top=1)
    assert hits["isotopologue"].fillna("").tolist() == [
        "[81Br]",
        "[13C][81Br]",
        "[13C]",
        "[18O]",
        "[81Br][37Cl]",
        "",
        "[81Br]",
    ]
    assert hits["abundance"][:3].tolist() == pytest.approx([0.973, 0.105, 0.108], abs=0.001)
    assert hits["main_peak_listed"].tolist() == [False] * 5 + [True] * 2


def test_a_label_without_a_sign_is_remarked_on_where_it_could_be_a_molecule(lake, caplog):
    with caplog.at_level(logging.WARNING, "screening"):
        assert len(lake.assign(["C3H7O", "C3H7O+"], reagent="H3O+")) == 4
        assert len(lake.assign("C10H16O3Br", reagent="Br-")) == 4
        assert len(lake.assign("formula,mass\nC3H7O,59.0497\nC3H10N,60.0808", reagent="H3O+")) == 3
    assert caplog.messages == ["Read as the whole ion, not as the molecule, though it has no sign: 'C3H7O'."] * 2


def test_a_whole_number_that_hits_by_chance_is_remarked_on(lake, caplog):
    with caplog.at_level(logging.WARNING, "screening"):
        assert set(lake.assign([265, 263.0288], reagent="Br-", ppm=50)["query_number"]) == {1, 2}
    assert caplog.messages == ["Rounded by more than 50 ppm, so give more decimals or a wider --ppm: '265'."]


def test_a_label_matches_its_own_ion_whatever_the_tolerance(lake):
    listed = pd.DataFrame({"ion": ["(H)C3H6O", "C3H7O-", "C2H7N2+"], "x0": [59.049690, 59.0502, 59.0604]})
    for ppm in 1, 1000:
        hits = lake.assign(listed, reagent="h3o+", ppm=ppm)
        assert sorted(hits["id"]) == ["acetone", "propanal"]
        assert hits["ppm"].tolist() == pytest.approx([9.29] * 2, abs=0.02)  # x0 left the electron in


@pytest.mark.parametrize(
    ("reagent", "mz", "adduct"),
    [
        ("I-", 311.0150, "[M+I]-"),
        ("no3", 246.0983, "[M+NO3]-"),
        ("NH4+", 202.1438, "[M+NH4]+"),
        ("[15N]O3-", 247.0954, "[M+[15N]O3]-"),
        ("(HNO3)NO3-", 309.0940, "[M+(HNO3)NO3]-"),
        ("[M+Na]+", 207.0992, "[M+Na]+"),
        ("[M+H-H2O]+", 167.1067, "[M+H-H2O]+"),
        ("acetate", 183.1027, "[M-H]-"),
        ("O2+", 184.1094, "[M]+"),
    ],
)
def test_other_adducts_are_matched_by_mass_alone(lake, reagent, mz, adduct):
    hits = lake.assign(mz, reagent=reagent, ppm=1)
    assert hits["id"].tolist() == C10H16O3
    assert set(zip(hits["adduct"], hits["basis"], strict=True)) == {(adduct, "mass alone")}
    assert hits[["score", "p_detect", "log_signal"]].isna().all(axis=None)


def test_losses_are_matched_when_asked_for_and_come_last(lake):
    hits = lake.assign(263.0288, reagent="Br-", loss="all")
    assert hits[["id", "adduct", "basis"]][4:].to_numpy().tolist() == [
        ["a hydroperoxide", "[M+Br-H2O]-", "mass alone"],
        ["a nitrate", "[M+Br-HNO3]-", "mass alone"],
    ]
    assert lake.assign("Br-", reagent="Br-", loss="H2O").empty  # Nothing would be left of water.


def test_a_compound_without_a_prediction_is_still_a_candidate(lake):
    hits = lake.assign([65.0868, 110.9707, "C3HD6O+"], reagent="H3O+")
    assert hits["id"].tolist() == ["acetone-d6", "dimethyl selenide", "acetone-d6"]
    assert set(hits["basis"]) == {"mass alone"}


def test_ranking_by_a_column_with_filters_and_a_limit(lake):
    hits = lake.assign(263.0288, reagent="Br-", rank_by="conc", loss="H2O")
    assert hits["id"].tolist() == [
        "a triketone",
        "pinonic acid",
        "a hydroxy ketone",
        "pinonic acid again",
        "a hydroperoxide",
    ]
    np.testing.assert_array_equal(hits["score"], [30, 2, 1e-3, np.nan, 5])
    hits = lake.assign(263.0288, reagent="Br-", rank_by="conc", where="conc<10", top=1)
    assert hits[["id", "isomers"]].to_numpy().tolist() == [["pinonic acid", 2]]


def test_several_reagents_are_kept_apart(lake):
    hits = lake.assign(60.0808, reagent=["H3O+", "AceH+", "NH4+"], top=1)
    assert sorted(zip(hits["reagent"], hits["id"], strict=True)) == [
        ("AceH+", "trimethylamine"),
        ("H3O+", "trimethylamine"),
    ]


def test_several_lakes_of_which_one_has_no_predictions(lake, demo_lake):
    both = screening.assign([demo_lake, lake], [59.0491, 195.0877], reagent="H3O+")
    assert both.query("name == 'Caffeine'")["lake"].tolist() == [str(demo_lake.path)]
    assert set(both.query("formula == 'C3H6O'")["id"]) >= {"acetone", "propanal"}


def test_each_peak_without_a_hit_is_named_with_the_cause(lake, caplog):
    with caplog.at_level(logging.WARNING, "screening"):
        hits = lake.assign([263.0288, 300.1234, 263, "C10H16O3", "C3H7O+", "unknown7"], reagent="Br-")
    assert set(hits["query_number"]) == {1}
    causes = ["No hits: '300.1234'", "Rounded by more", "whole ion: 'C10H16O3'", "charge", "Skipped"]
    assert [cause in line for cause, line in zip(causes, caplog.messages, strict=True)] == [True] * 5


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"reagent": "acetone"}, "not a reagent ion"),
        ({"reagent": "Cl"}, "with its sign"),
        ({"reagent": None}, "needs its reagent"),
        ({"ppm": 0}, "mass tolerance"),
        ({"top": 0}, "--top"),
        ({"loss": "steam"}, "as a loss"),
        ({"rank_by": "yield"}, "no column"),
        ({"rank_by": "smiles"}, "No hit has a number"),
        ({"peaks": "pinonic"}, "Cannot read 'pinonic'"),
        ({"peaks": "absent.csv"}, "Check the path"),
    ],
)
def test_mistakes(lake, options, cause):
    with pytest.raises(ScreeningError, match=cause):
        lake.assign(**{"peaks": 263.0288, "reagent": "Br-"} | options)


@pytest.mark.filterwarnings("error::UserWarning")
def test_no_hits_give_an_empty_plot(lake):
    assert not screening.show(lake.assign(1.5, reagent="Br-")).figure().axes[0].lines


def test_coverage_counts_what_the_table_says(lake):
    seen = lake.table("cims").pivot(index="id", columns="reagent", values="p_detect") >= 0.5
    reagents, count = ["Br-", "O2-", "H3O+", "AceH+"], len(COMPOUNDS) - 1
    expected = {name: seen[name] for name in reagents}
    expected |= {f"{one} or {other}": seen[one] | seen[other] for one, other in combinations(reagents, 2)}
    expected |= {"any": seen.any(axis=1), "none": ~seen.any(axis=1)}
    shares = lake.coverage().set_index("reagents")
    assert shares["compounds"].to_dict() == {name: each.sum() for name, each in expected.items()} | {"no result": 2}
    np.testing.assert_allclose(shares["share"], shares["compounds"] / count)
    assert shares["only"]["H3O+"] * count == pytest.approx((seen["H3O+"] & (seen.sum(axis=1) == 1)).sum())
    assert shares["both"]["Br- or O2-"] * count == pytest.approx((seen["Br-"] & seen["O2-"]).sum())
    assert sorted(lake.undetected()["id"]) == sorted(seen.index[expected["none"]])


def test_coverage_by_amount(lake):
    shares = lake.coverage(weight_by="conc", formula=["CH4", "C3H6O"]).set_index("reagents")["share"]
    assert (shares["H3O+"], shares["none"]) == pytest.approx((110 / 610, 500 / 610))


def test_coverage_of_an_incomplete_lake_is_that_of_its_finished_part(lake, tmp_path):
    copy = shutil.copytree(lake.path, tmp_path / "lake")
    max((copy / "_commits/cims").iterdir()).unlink()  # that of water
    counts = screening.open_lake(copy).coverage().set_index("reagents")["compounds"]
    assert (counts["no result"], counts["any"] + counts["none"]) == (2, len(COMPOUNDS) - 4)


def test_a_lake_says_which_stage_it_lacks(lake, demo_lake):
    with pytest.raises(ScreeningError, match="no ei stage"):
        lake.search("43:999 58:300")
    with pytest.raises(ScreeningError, match="no cims stage"):
        demo_lake.coverage()


def test_a_lake_s_path_gives_the_hits_of_the_opened_lake(lake):
    peaks, reagents = [263.0288, 65.0868, 59.0491, 19.0178], ["Br-", "H3O+"]
    hits = screening.assign(lake.path, peaks, reagent=reagents)
    assert set(hits["query_number"]) == {1, 2, 3, 4}
    pd.testing.assert_frame_equal(hits, lake.assign(peaks, reagent=reagents))
