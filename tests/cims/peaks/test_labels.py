import pytest

from screening.cims.peaks.labels import as_formula, read_label


@pytest.mark.parametrize(
    "text",
    [
        "C10H16O3Br-",
        "BrC10H16O3-",
        "C10H16BrO3-",
        "(C10H16O3)Br-",
        "C10H16O3(Br-)",
        "C10H16O3Br(-)",
        "(Br-)C10H16O3",
        "Br-(C10H16O3)",
        "Br-·C10H16O3",
        "C10H16O3·Br-",
        "C10H16O3.Br-",
        "C10H16O3 Br-",
        "C10H16O3 + Br-",
        "C10H16O3_Br-",
        "[C10H16O3+Br]-",
        "[C10H18O4 + Br - H2O]-",
        "[C10H16O3Br]-",
        "C10H12O·2H2O·Br-",
        "C10H12O(H2O)2Br-",
        "C₁₀H₁₆O₃Br⁻",
        "C10H16O3Br−",  # noqa: RUF001
        "C10 H16 O3 Br1 -",
        "c10h16o3br-",
        "C10H16O3BR-",
    ],
)
def test_spellings_of_one_ion(text):
    label = read_label(text)
    assert (as_formula(label.atoms), label.charge) == ("C10H16BrO3", -1)
    assert label.mass == pytest.approx(263.02828, abs=1e-5)


@pytest.mark.parametrize(
    "text", ["C9[13C]H16O3[81Br]-", "j13CC9H16O3j81Br-", "^13CC9H16O3^81Br-", "C9(13C)H16O3(81Br)-", "C9¹³CH16O3⁸¹Br-"]
)
def test_spellings_of_isotopes(text):
    assert read_label(text).mass == pytest.approx(263.02828 + 1.00335 + 1.99795, abs=2e-5)


def test_an_isotope_inside_a_group():
    assert (
        as_formula(read_label("C5H8O([15N]O3)-").atoms)
        == as_formula(read_label("C5H8O(^15NO3)-").atoms)
        == "C5H8[15N]O4"
    )
    assert as_formula(read_label("(H2^18O)H+").atoms) == "H3[18O]"


def test_a_count_before_the_sign_is_no_charge():
    assert (as_formula(read_label("O2-").atoms), read_label("O2-").charge) == ("O2", -1)


def test_an_element_outside_the_models():
    assert read_label("C3H6ONa+").mass == pytest.approx(81.03163, abs=1e-5)


@pytest.mark.parametrize(
    "text",
    [
        "",
        "-",
        "unknown0001",
        "ions",
        "263.0288",
        "C10H16O3)",
        "(C10",
        "C5H9NO4-NO3-",
        "C6H6++",
        "[CH4-O]+",
        "[99C]H4+",
        "((C999)999)999",
    ],
)
def test_what_is_not_a_label(text):
    assert read_label(text) is None
