import logging

import bolos.grid
import bolos.parser
import bolos.solver
import numpy as np
import pandas as pd
import pytest
import scipy.integrate
import zarr
from lxcat_data_parser import CrossSectionSet

import screening
from screening.api.cross_sections.writing import Wanted, curve_table, write_curves
from screening.api.predict import predictions
from screening.cross_sections.grid import ENERGIES_EV
from screening.errors import ScreeningError
from screening.pipeline.job import make_job

GASES = {
    "ammonia": "N",
    "tetrafluoromethane": "FC(F)(F)F",
    "argon": "[Ar]",
    "germane": "[GeH4]",
    "perfluorobut-2-ene": "FC(C(F)(F)F)=C(F)C(F)(F)F",
    "octafluorocyclobutane": "FC1(F)C(F)(F)C(F)(F)C1(F)F",
    "methanol": "CO",
    "TMS": "C[Si](C)(C)C",
    "octanol": "CCCCCCCCO",
    "a mercurial": "CCC[Hg]CCC",
}
COMPOUNDS = pd.DataFrame({"id": list(GASES), "smiles": list(GASES.values())})


@pytest.fixture(scope="module")
def lake(scheduler, tmp_path_factory):
    out = tmp_path_factory.mktemp("gases") / "lake"
    return screening.run(COMPOUNDS, out, stages="cross-sections", scheduler=scheduler, progress=False)


def block(kind, target, parameter, points):
    table = "".join(f" {energy:e}\t{sigma:e}\n" for energy, sigma in points)
    return f"{kind}\n{target}\n {parameter}\n-----\n{table}-----\n\n"


def made_up_set(path, *targets):
    path.write_text(
        "".join(
            block("ELASTIC", target, 6e-6, [(0, 1e-19), (1000, 1e-19)])
            + block("EXCITATION", f"{target} -> {target}*", 9, [(9, 0), (15, 5e-21), (1000, 5e-21)])
            + block("IONIZATION", f"{target} -> old", 50, [(50, 0), (1000, 1e-22)])
            for target in targets
        )
    )
    return path


def parsed(path):
    with path.open() as file:
        return bolos.parser.parse(file)


def test_the_totals_are_plain_zarr_and_as_predict_gives_them(lake):
    table = lake.table("cross-sections")
    stored = zarr.open_array(lake.path / "arrays/cross-sections", mode="r")[: len(GASES)]
    assert list(table["id"]) == list(GASES)[:-1]
    assert np.isnan(stored[-1]).all()
    np.testing.assert_allclose(stored[:-1, ENERGIES_EV == 70].ravel(), table["sigma_70ev_a2"], atol=1e-4)
    predicted = screening.predict(COMPOUNDS, stages="cross-sections", curves="total")
    pd.testing.assert_frame_equal(predicted, lake.curves(), atol=0.011, rtol=2e-3)


def test_exported_partials_add_up_and_start_at_their_thresholds(lake, tmp_path, caplog):
    with caplog.at_level(logging.WARNING, "screening"):
        lake.export(tmp_path / "partial.csv", curves="partial")
    assert "no spectrum to share it by: GeH4" in caplog.text
    partial, total = pd.read_csv(tmp_path / "partial.csv"), lake.curves()
    first = partial.groupby(["row", "ion"]).first()
    assert (first["energy_ev"] == first["threshold_ev"]).all()
    assert not first["sigma_a2"].any()
    for row, own in partial.groupby("row"):
        summed, whole = own.groupby("energy_ev")["sigma_a2"].sum(), total[total["row"] == row]
        np.testing.assert_allclose(summed, np.interp(summed.index, whole["energy_ev"], whole["sigma_a2"]), atol=1e-9)
    assert partial.query("id == 'ammonia' and ion == 'H+'")["note"].str.startswith("estimated").all()


def test_a_species_entry_that_matches_no_compound_is_named(scheduler, tmp_path, caplog):
    species = [{"smiles": "[NH3]", "ionization-energy": 10.25}, {"smiles": "CO", "ionization-energy": 14.0}]
    gases, settings = ["N", "[C-]#[O+]"], {"stages": "cross-sections", "species": species}
    with caplog.at_level(logging.WARNING, "screening"):
        screening.predict([*gases, "OC"], **settings)
        assert "not used" not in caplog.text
        screening.predict(gases, **settings)
        screening.run(gases, tmp_path / "lake", scheduler=scheduler, progress=False, **settings)
    assert caplog.text.count("no compound has the structure: CO.") == 2


def test_a_table_says_when_the_spectrum_is_a_guess():
    notes = screening.predict("F[C](F)F", curves="partial")["note"]
    assert notes.str.contains("spectrum outside the training domain: radical").all()


def test_ions_come_with_their_appearance_energies(lake):
    ions, channels = lake.table("ions"), lake.table("channels").set_index(["row", "formula"])
    expected = channels["appearance_energy_ev"].loc[list(zip(ions["row"], ions["formula"], strict=True))]
    assert list(ions["appearance_energy_ev"]) == list(expected)


@pytest.mark.parametrize("curves", ["total", "partial"])
def test_lxcat_files_parse_and_keep_isomers_apart(lake, tmp_path, curves):
    written = lake.export(tmp_path / "gases.txt", curves=curves)
    processes = parsed(tmp_path / "gases.txt")
    assert len(processes) == written
    assert {"NH3", "Ar", "C4F8", "C4F8_5"} <= {each["target"] for each in processes}
    blocks = CrossSectionSet(tmp_path / "gases.txt", "CF4").cross_sections
    assert (len(blocks) > 1) == (curves == "partial")
    assert all(tuple(each.data.iloc[0]) == (each.threshold, 0) for each in blocks)
    at_70 = sum(each.data.set_index("energy")["cross section"][70] for each in blocks)
    assert at_70 * 1e20 == pytest.approx(lake.table("cross-sections")["sigma_70ev_a2"][1], abs=1e-3)


@pytest.mark.filterwarnings("ignore::RuntimeWarning:bolos")
def test_a_solver_gets_the_same_ionization_from_total_and_partials(lake, tmp_path, monkeypatch):
    monkeypatch.setattr(scipy.integrate, "simps", scipy.integrate.simpson, raising=False)
    users = made_up_set(tmp_path / "set.txt", "CF4", "Ar")
    maxwellian = lake.curves(rates=True).query("id == 'tetrafluoromethane' and temperature_ev == 5")["rate_m3_s"]
    rates = []
    for curves in "total", "partial":
        lake.export(tmp_path / f"{curves}.txt", curves=curves, merge_into=users)
        solver = bolos.solver.BoltzmannSolver(bolos.grid.LinearGrid(0, 100, 200))
        solver.load_collisions(parsed(tmp_path / f"{curves}.txt"))
        solver.set_density("CF4", 0.2)
        solver.set_density("Ar", 0.8)
        solver.kT, solver.EN = 0.026, 150 * bolos.solver.TOWNSEND
        solver.init()
        solved = solver.converge(solver.maxwell(3), maxn=200, rtol=1e-5)
        channels = solver.target["CF4"].ionization
        rates.append(sum(solver.rate(solved, each) for each in channels))
        assert sum(solver.rate(solver.maxwell(5), each) for each in channels) == pytest.approx(
            maxwellian.item(), 0.01, 0
        )
    assert rates[0] > 1e-19
    assert rates[1] == pytest.approx(rates[0], 0.03, 0)


def test_merging_finds_species_by_name_formula_and_ring(lake, tmp_path):
    users = made_up_set(tmp_path / "set.txt", "tms", "CH3OH", "c-C4F8", "CO", "Ar*", "GeH4")
    lake.export(tmp_path / "merged.txt", curves="partial", merge_into=users)
    before, after = parsed(users), parsed(tmp_path / "merged.txt")
    replaced = {"tms", "CH3OH", "c-C4F8"}
    new = [each for each in after if each not in before]
    assert {(each["kind"], each["target"]) for each in new} == {("IONIZATION", target) for target in replaced}
    assert [each["target"] for each in before if each not in after] == ["tms", "CH3OH", "c-C4F8"]
    assert all("cyclobutane" in each["comment"] for each in new if each["target"] == "c-C4F8")


@pytest.mark.parametrize(("target", "message"), [("C4F8", "could be perfluorobut-2-ene or octa"), ("N2", "No species")])
def test_merging_does_not_guess(lake, tmp_path, target, message):
    with pytest.raises(ScreeningError, match=message):
        lake.export(tmp_path / "merged.txt", merge_into=made_up_set(tmp_path / "set.txt", target))
    assert not (tmp_path / "merged.txt").exists()


@pytest.mark.parametrize(
    ("compounds", "replaced"),
    [
        ({"C2H5OH": "CCO"}, {"C2H5OH": "CCO"}),
        ({"C2H5OH": "CCO", "ether": "COC"}, {"C2H5OH": "CCO", "CH3OCH3": "COC"}),
        ({"cyclopropane": "C1CC1"}, {"c-C3H6": "C1CC1"}),
        ({"cyclopropane": "C1CC1", "propene": "C=CC"}, {"c-C3H6": "C1CC1", "C3H6": "C=CC"}),
        ({"ethanol": "CCO"}, None),
    ],
)
def test_a_compound_does_not_replace_its_isomer(tmp_path, compounds, replaced):
    pieces = predictions({"id": list(compounds), "smiles": list(compounds.values())}, make_job(stages="cross-sections"))
    wanted = Wanted(merge_into=made_up_set(tmp_path / "set.txt", "C2H5OH", "CH3OCH3", "c-C3H6", "C3H6"))
    if replaced is None:
        with pytest.raises(ScreeningError, match="ethanol could be C2H5OH or CH3OCH3"):
            write_curves(pieces, tmp_path / "merged.txt", wanted)
        return
    write_curves(pieces, tmp_path / "merged.txt", wanted)
    new = {each["target"]: each["comment"] for each in parsed(tmp_path / "merged.txt") if each["comment"]}
    assert new.keys() == replaced.keys()
    assert all(f"(SMILES {smiles}," in new[target] for target, smiles in replaced.items())


def test_the_smiles_of_methanol_is_not_carbon_monoxide(tmp_path):
    pieces = predictions({"id": ["CO"], "smiles": ["CO"]}, make_job(stages="cross-sections"))
    with pytest.raises(ScreeningError, match="No species"):
        write_curves(pieces, tmp_path / "merged.txt", Wanted(merge_into=made_up_set(tmp_path / "set.txt", "CO")))


def predicted(compounds, **settings):
    columns = {"name": list(compounds), "smiles": list(compounds.values())}
    return predictions(columns, make_job(stages="cross-sections", **settings))


def test_a_target_keeps_the_users_spelling_of_its_formula(tmp_path):
    compounds = {"COF2": "O=C(F)F", "c-C3H6": "C1CC1", "sulfur hexafluoride": "FS(F)(F)(F)(F)F", "CF2": "FCF"}
    write_curves(predicted(compounds), tmp_path / "a.txt", Wanted())
    assert [each["product"] for each in parsed(tmp_path / "a.txt")] == ["COF2^+", "c-C3H6^+", "SF6^+", "CH2F2^+"]


def test_an_isotope_keeps_its_name_as_an_ion():
    assert set(screening.predict("[2H]", method="ab-initio-totals", curves="partial")["ion"]) == {"D+"}


def test_a_radical_typed_without_brackets_is_pointed_out(tmp_path, caplog):
    pieces = predicted({"CF2": "FCF", "OH": "O", "F": "[F]", "CO": "CO"})
    cautions = [f"named {a}, but the structure is {b}" for a, b in (("CF2", "CH2F2"), ("OH", "H2O"), ("CO", "CH4O"))]
    for out, merge_into in ("a.csv", None), ("a.txt", made_up_set(tmp_path / "set.txt", "CF2", "OH", "F", "CO")):
        caplog.clear()
        with caplog.at_level(logging.WARNING, "screening"):
            write_curves(pieces, tmp_path / out, Wanted(merge_into=merge_into))
        assert "; ".join(cautions) in caplog.text
    assert "Unchanged: CF2, OH, CO." in caplog.text
    notes = pd.read_csv(tmp_path / "a.csv").groupby("name", sort=False)["note"].first()
    assert notes.dropna().tolist() == cautions


@pytest.mark.parametrize("rates", [False, True])
def test_a_missing_channel_has_one_row_and_no_block(tmp_path, rates):
    species = [{"smiles": "N", "spectrum": {"NH3+": 3, "NH2+": 1}, "thresholds": {"NH+": 12, "NH2+": 15}}]
    pieces = predicted({"NH3": "N", "Ar": "[Ar]"}, species=species)
    table = curve_table(pieces[0], Wanted("conserving", rates)).to_pandas()
    empty = table[table["rate_m3_s" if rates else "sigma_a2"].isna()]
    assert list(empty["ion"]) == ["NH+", "H+"] == list(table["ion"][table["note"].notna()])
    assert write_curves(pieces, tmp_path / "a.txt", Wanted("conserving")) == 3
    assert ["NH+ is missing" in each["comment"] for each in parsed(tmp_path / "a.txt")] == [True, True, False]
    ions = pieces[0].view("ions").to_pandas().set_index("formula")["appearance_energy_ev"]
    assert (ions["H2N"], np.isnan(ions["N"])) == (15, True)


@pytest.mark.parametrize(
    "options",
    [
        {"out": "a.txt", "rates": True},
        {"out": "a.csv", "merge_into": "set.txt"},
        {"out": "a.msp", "curves": "total"},
        {"curves": "both"},
        {"curves": "total", "form": "m-beb"},
    ],
)
def test_options_that_contradict_are_refused(options):
    with pytest.raises(ScreeningError):
        Wanted.of(**options)
