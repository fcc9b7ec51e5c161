import numpy as np
import pandas as pd
import pytest

import screening
from screening import ScreeningError

COMPOUNDS = pd.DataFrame(
    [
        ("acid", "CC(=O)O", "600", "Acme", "2,5"),
        ("ester", "COC=O", "380", "Bolt", "10"),
        ("amine", "CCN", None, "Acme ", "n/a"),
        ("chloride", "ClCCO", "690", None, "0.5"),
        ("benzene", "c1ccccc1", "654", "Core", None),
    ],
    columns=["id", "smiles", "RI", "Vendor", "price"],
).assign(stocked=["TRUE", "true", "FALSE", "false", "unknown"])


@pytest.fixture(scope="module")
def lake(scheduler, tmp_path_factory):
    out = tmp_path_factory.mktemp("filters")
    return screening.run(COMPOUNDS, out, ei_model="paper", scheduler=scheduler, progress=False)


@pytest.mark.parametrize(
    ("filters", "expected"),
    [
        ({"mass": (60, 79)}, "acid ester benzene"),
        ({"mass": "60 - 79"}, "acid ester benzene"),
        ({"mass": ":50"}, "amine"),
        ({"mass": "60"}, "acid ester"),
        ({"formula": "CH3COOH"}, "acid ester"),
        ({"formula": ["c2h5clo", "C₆H₆"]}, "chloride benzene"),
        ({"elements": "CHO"}, "acid ester benzene"),
        ({"elements": "c, h, n"}, "amine benzene"),
        ({"require": "CL"}, "chloride"),
        ({"require": ["O"], "elements": "C H"}, "acid ester"),
        ({"retention_index": "600:660"}, "acid benzene"),
        ({"where": "vendor=Acme"}, "acid amine"),
        ({"where": {"Vendor": ["Bolt", "Core"]}}, "ester benzene"),
        ({"where": "vendor != 'Acme'"}, "ester chloride benzene"),
        ({"where": "vendor="}, "chloride"),
        ({"where": {"stocked": False}}, "amine chloride"),
        ({"where": "stocked!=true"}, "amine chloride benzene"),
        ({"where": ["price>1", "price<=9"]}, "acid"),
        ({"where": "retention_index=654"}, "benzene"),
        ({"where": "price<5", "mass": "70:"}, "chloride"),
        ({"mass": 500}, ""),
    ],
)
def test_search_and_export_take_the_same_compounds(lake, filters, expected):
    assert lake.table("compounds", **filters)["id"].tolist() == expected.split()
    assert set(lake.table("ions", **filters)["id"]) == set(expected.split())
    assert sorted(lake.search(np.arange(100), **filters)["id"]) == sorted(expected.split())


@pytest.mark.parametrize(
    ("filters", "message"),
    [
        ({"mass": "heavy"}, "like 180:200"),
        ({"mass": "60,5:70"}, "like 180:200"),
        ({"formula": "C2(OH)2"}, "as elements"),
        ({"elements": "C,Xx"}, "'Xx'"),
        ({"where": "colour=red"}, "no column 'colour'"),
        ({"where": "vendor"}, "like use=drug"),
        ({"where": "price<low"}, "compares numbers"),
        ({"min_confidence": 80}, "from 0 to 1"),
        ({"min_confidence": 0.5}, "gives no confidence"),
    ],
)
def test_a_filter_that_cannot_be_applied_is_refused(lake, filters, message):
    with pytest.raises(ScreeningError, match=message):
        lake.table("compounds", **filters)


def test_min_confidence_keeps_the_more_confident_predictions(scheduler, tmp_path):
    lake = screening.run(COMPOUNDS, tmp_path, scheduler=scheduler, progress=False)
    ranked = lake.table("spectra").sort_values("confidence")
    lowest = ranked["confidence"].iloc[2]
    expected = set(ranked["id"][ranked["confidence"] >= lowest])
    assert len(expected) < len(ranked)
    assert set(lake.search(np.arange(100), min_confidence=lowest)["id"]) == expected
