import pytest

from screening.cims.adducts import REAGENT_IONS
from screening.cims.peaks.channels import Channel, channels_of

STORED = {name: Channel.of(adduct) for name, adduct in REAGENT_IONS.items()}


@pytest.mark.parametrize(
    ("name", "spellings"),
    [
        ("Br-", ["br", "Br(-)", "Bromide", "[M+Br]-"]),
        ("O2-", ["O2•-", "O2.-", "O₂⁻", "02-", "superoxide"]),
        ("H3O+", ["H30+", "(H2O)H+", "hydronium"]),
        ("AceH+", ["aceh", "(CH3)2COH+", "C3H7O+"]),
    ],
)
def test_spellings_of_a_reagent_with_predictions(name, spellings):
    assert channels_of([name, *spellings], [], STORED) == [STORED[name]._replace(reagent=name, predicted=True)]


def test_a_trained_reagent_is_found_by_its_usual_name():
    (channel,) = channels_of(["Br-"], [], {"Br": STORED["Br-"]})
    assert (channel.reagent, channel.predicted) == ("Br", True)


def test_an_adduct_of_a_reagent_s_own_atoms_is_written_in_full():
    (channel,) = channels_of(["[M+C3H7O]+"], [], STORED)
    assert (channel.notation, channel.predicted) == ("[M+C3H7O]+", False)


@pytest.mark.parametrize(
    ("spellings", "products"),
    [
        (["acetate", "CH3C(O)O-", "C2H3O2-"], ["[M-H]-", "[M+CH3COO]-"]),
        (["NO+", "no+"], ["[M]+", "[M-H]+", "[M+NO]+"]),
        (["O2+", "O2•+"], ["[M]+"]),
        (["benzene", "C6H6+"], ["[M]+", "[M+C6H6]+"]),
        (["H3O+(H2O)", "H5O2+"], ["[M+H]+", "[M+H3O]+"]),
        (["uronium"], ["[M+CH5N2O]+"]),
        (["[M+O2]+"], ["[M+O2]+"]),
    ],
)
def test_reagents_that_do_more_than_attach(spellings, products):
    assert [channel.notation for channel in channels_of(spellings, [], STORED)] == products
