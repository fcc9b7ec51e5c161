import pytest

from screening.cross_sections.calculations import settings_for
from screening.cross_sections.notation import customary
from screening.cross_sections.species import given_in, recorded
from screening.errors import ScreeningError

C2F5 = "F[C](F)C(F)(F)F"


def entry(smiles, method="fast", **fields):
    (given,) = given_in(recorded([{"smiles": smiles, **fields}], method)).values()
    return given


def test_a_file_and_other_spellings_give_the_same_record(tmp_path):
    (tmp_path / "nh3.txt").write_text("17 100\n16 80\n")
    (tmp_path / "species.toml").write_text(
        '\ufeff[[species]]\nSMILES = "[NH3]"\nspectrum = "nh3.txt"\nthresholds = { "NH₂⁺" = 15.7, "NH3^+" = 10.25 }\n'
    )
    plain = {"smiles": "N", "spectrum": {16: 80, 17: 100}, "ionization_energy": 10.25, "thresholds": {"H2N": 15.7}}
    assert recorded(tmp_path / "species.toml", "fast") == recorded([plain], "fast") != ""
    assert recorded(None, "fast") == ""


@pytest.mark.parametrize(
    "text", ["C2F+ + 2 F2", "C2F++2F2", "F2 + C2F^+ + F2", "e + C2F5 -> C2F+ + 2F2 + 2e-", "C₂F₅⁺ → C₂F⁺ + 2F₂"]
)
def test_reactions_as_people_write_them(text):
    assert entry(C2F5, "ab-initio", reactions=[text]).products == {"C2F": "2 F2"}


def test_isotopologues_are_one_channel_whatever_the_element():
    ratios = entry("Cl", spectrum={35: 15.2, 36: 75.8, 37: 4.8, 38: 24.2}).own_ratios({})
    assert ratios == pytest.approx({"HCl": 5 / 6, "Cl": 1 / 6}, abs=0.002)
    tungsten = {277: 26.5, 278: 14.3, 279: 30.6, 281: 28.4}
    assert entry("F[W](F)(F)(F)(F)F", spectrum=tungsten).own_ratios({}) == pytest.approx({"F5W": 1})


def test_the_prediction_parts_ions_of_one_mass_and_an_impurity_is_no_channel():
    ratios = entry("CC=O", spectrum={29: 100, 44: 100, 35: 10}).own_ratios({"CHO": 0.4})
    assert ratios == pytest.approx({"CHO": 0.5, "C2H4O": 0.5}, abs=0.01)
    assert entry("N", spectrum={16: 80, 17: 100, 18: 20}).own_ratios({})["H3N"] == pytest.approx(100 / 180, abs=0.005)


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"smiles": "N("}, "invalid SMILES"),
        ({"ie": 10}, "unknown setting ie"),
        ({"ionization-energy": 982}, "bad ionization-energy"),
        ({"thresholds": {"CH3+": 14}}, "not a fragment"),
        ({"thresholds": {"nh2+": 14}}, "not the formula"),
        ({"thresholds": {"NH3++": 35}}, "singly charged"),
        ({"thresholds": {"NH2+": 14, "H2N": 15}}, "twice"),
        ({"thresholds": {"NH2+": 9}, "ionization-energy": 10}, "no other ion below"),
        ({"multiplicity": 3}, "--method ab-initio"),
        ({"reactions": ["NH2+ + H"]}, "needs a threshold"),
        ({"reactions": ["NH2+ + H2"]}, "do not add up"),
        ({"reactions": ["NH2 + H"]}, "needs one ion"),
        ({"spectrum": {"NH3+": 0}}, "empty"),
        ({"spectrum": {"NH3+": -1}}, "bad spectrum"),
        ({"spectrum": {28: 100, 17: 5}}, "explains 95%"),
        ({"spectrum": {28: 100}}, "explains 100%"),
        ({"spectrum": "absent.msp"}, "Cannot read"),
    ],
)
def test_a_mistake_is_named_in_one_line(fields, message):
    with pytest.raises(ScreeningError, match=message) as raised:
        recorded([{"smiles": "N"} | fields], "fast")
    assert "\n" not in str(raised.value)


def test_only_what_is_not_given_is_calculated():
    given = entry(C2F5, "ab-initio", ionization_energy=12.67, thresholds={"CF+": 15}, reactions=["C+ + CF3 + F2"])
    predicted = {"CF3": 0.6, "CF": 0.3, "C": 0.095, "F": 0.005}
    settings = settings_for("ab-initio", predicted, given)
    assert (settings.ionization_energy_ev, settings.ions, settings.reactions) == (12.67, ("CF3",), ("C+ + CF3 + F2",))
    assert not settings_for("ab-initio-totals", predicted, given).ions


def test_formulas_as_solvers_have_them():
    stored = ["H3N", "F6S", "H4Si", "HO", "H2O", "HCl", "F6W", "ClF3", "O2S", "CHF3", "Ar"]
    assert " ".join(map(customary, stored)) == "NH3 SF6 SiH4 OH H2O HCl WF6 ClF3 SO2 CHF3 Ar"
