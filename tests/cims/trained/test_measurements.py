import pandas as pd
import pytest

from screening.api.training.cims import pairs, sources
from screening.cims.trained.measurements import read_measurements
from screening.errors import ScreeningError

EXPECTED = {("Br-", "CC(=O)O"): 1500.5, ("Br-", "CCN"): 0, ("H3O+", "CCN"): 20}


@pytest.fixture
def read(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def read(files, signals=()):
        for name, text in files.items():
            (tmp_path / name.split("=")[-1]).write_text(text)
        return read_measurements(sources(list(files)), pairs(signals))

    return read


def by_compound(measurements):
    return measurements.signals.set_index(["reagent", "smiles"])["signal"].to_dict()


@pytest.mark.parametrize(
    "text",
    [
        "smiles,Br-,H3O+\nOC(C)=O,1500.5,\nCCN,0,20\n",
        "Campaign 3\n\nName;SMILES;BR⁻;h₃o⁺\nacid;CC(=O)O;1.500,5;NA\n;;;\namine;NCC;n.d.;2e1\n",
        "smiles\tBr- signal (cps)\tintensity_H3O+\nCC(=O)O\t1,500.5\t\nCCN\t<LOD\t20\n",
        ",smiles,MW,RT (min),Br- m/z,vapour pressure,Br,H3O\n0,CC(=O)O,60,0,139,2,1500.5,\n1,CCN,45,2,124,3,0,20\n",
        "smiles,Br-,H3O+\nCC(=O)O,1500.5,\nCC(=O)[O-].[Na+],0,\nCCN,0,10\nNCC,,40\n",
    ],
)
def test_tables_as_people_write_them(read, text):
    assert by_compound(read({"signals.csv": text})) == pytest.approx(EXPECTED)


@pytest.mark.parametrize(
    ("names", "headings"),
    [
        (["br.csv", "H3O+.csv"], ["Intensity", "Peak area"]),
        (["Br-.csv", "h3o.csv"], ["y", "y"]),
        (["Br-=a.csv", "H3O+=b.csv"], ["x", "y"]),
        (["a.csv", "b.csv"], ["Br-", "H3O+"]),
    ],
)
def test_one_table_for_each_reagent(read, names, headings):
    texts = [f"smiles,{headings[0]}\nCC(=O)O,1500.5\nCCN,0\n", f"smiles,{headings[1]}\nCCN,20\n"]
    assert by_compound(read(dict(zip(names, texts, strict=True)))) == pytest.approx(EXPECTED)


def test_tables_of_one_reagent_are_pooled_and_columns_of_one_table_are_not(read):
    assert len(read({"a.csv": "smiles,I-\nCCO,1\n", "b.csv": "smiles,I-\nCCN,0\n"}).of("I-")) == 2
    assert list(read({"c.csv": "smiles,I- area,I- height\nCCO,1,2\n"}).columns) == ["I- area", "I- height"]


def test_tables_of_one_name_are_not_pooled_unasked(read):
    with pytest.raises(ScreeningError, match="REAGENT=FILE"):
        read({"run.1.csv": "smiles,signal\nCCO,1\n", "run.2.csv": "smiles,signal\nCCO,0\n"})


@pytest.mark.parametrize(("row", "signal"), [("1.234;0,5", 1234), ("1,234;0,5", 1.234), ("1,234;0.5", 1234)])
def test_other_columns_tell_thousands_from_decimals(read, row, signal):
    assert by_compound(read({"t.csv": f"smiles;I-;NO3-\nCCO;{row}\n"}))["I-", "CCO"] == signal


def test_named_columns_and_frames(read):
    text = "smiles,a+,a-,mass\nCC(=O)O,,1500.5,7\nCCN,20,0,8\n"
    assert by_compound(read({"t.csv": text}, ["Br-=A-", "H3O+=A+"])) == pytest.approx(EXPECTED)
    frame = pd.DataFrame({"smiles": ["CC(=O)O", "CCN"], "Br-": [1500.5, 0], "H3O+": [None, 20]})
    assert by_compound(read_measurements(sources(frame))) == pytest.approx(EXPECTED)


def test_rejects_are_listed_and_electrospray_is_noticed(read):
    measurements = read({"t.csv": "smiles,ESI+,resin\nCCO,1,0\nC[N+](C)(C)C,1,1\n,1,1\n"})
    assert measurements.left_out["reason"].str.split(":").str[0].tolist() == ["permanent ion", "no structure"]
    assert measurements.electrospray == {"ESI+"}
    assert read({"esi.csv": "smiles,pos,neg\nCCO,1,0\n"}).electrospray == {"pos", "neg"}
    assert read({"cims_and_esi.csv": "smiles,Br-,ESI-\nCCO,1,0\n"}).electrospray == {"ESI-"}


@pytest.mark.parametrize(
    ("text", "signals", "message"),
    [
        ("smiles,I-\nCCO,-1.5\nCCN,2\n", (), "holds -1.5. Give signals, not their logarithms"),
        ("smiles,I-\nCCO,-\nCCN,2\n", (), "holds '-'"),
        ("smiles,I-\nCCO,weak\nCCC,weak\nCCN,2\n", (), "holds 'weak'"),
        ("smiles;I-\nCCO;1,234\nCCN;0\n", (), "decimals or thousands"),
        ("smiles,name\nCCO,ethanol\n", (), "no signal column"),
        ("smiles,I-\nCCO,1\n", ["I+"], "Choose from 'I-'"),
    ],
)
def test_faults_are_named(read, text, signals, message):
    with pytest.raises(ScreeningError, match=message):
        read({"t.csv": text}, signals)
