import gzip
import io
import sys

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rdkit import Chem

from screening.errors import ScreeningError
from screening.formats.compounds import read_compounds
from screening.formats.compounds.rows import BATCH_ROWS
from screening.formats.text import MAX_LINE

ETHANOL_INCHI = "InChI=1S/C2H6O/c1-2-3/h3H,2H2,1H3"


def read(source, **options):
    return pa.concat_tables(read_compounds(source, **options))


def rows(source, **options):
    return [tuple(row.values()) for row in read(source, **options).to_pylist()]


@pytest.fixture
def saved(tmp_path):
    def save(name, content):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return save


@pytest.mark.parametrize(
    "text",
    [
        "id,name,smiles\n007,acetic acid,CC(=O)O\n1e5,ethanol,CCO\n",
        "\ufeffID;Name;SMILES\r\n007;acetic acid;CC(=O)O\r\n;;\r\n1e5;ethanol;CCO\r\n;;\r\n",
        "sep=;\nid;name;smiles;\n007;acetic acid;CC(=O)O;\n1e5;ethanol;CCO;",
        'Canonical SMILES\tCompound ID\tCompound name\rCC(=O)O\t007\t"acetic acid"\rCCO\t1e5\tethanol\r',
        "SMILES, names and ids,,\nMade by,CS\n\n# exported today\n"
        "id, name, smiles \n007, acetic acid, CC(=O)O \n1e5, ethanol, CCO\n",
        'Compound,,Structure\n"id","name","smiles" \n"007","acetic acid","CC(=O)O"\n"1e5","ethanol","CCO"\n',
        "id|name|structure\n007|acetic acid|CC(=O)O\n1e5|ethanol|CCO\n",
        "007,acetic acid,CC(=O)O\n1e5,ethanol,CCO\n",
        "CC(=O)O\t007\tacetic acid\nCCO\t1e5\tethanol\n",
        "smiles id name\nCC(=O)O 007 acetic acid\n\n# a remark\nCCO   1e5 ethanol\n",
        "007 CC(=O)O acetic acid\n1e5 CCO ethanol\n",
    ],
)
@pytest.mark.parametrize("name", ["a.csv", "a.smi", "a.TXT"])
def test_one_table_however_it_is_saved(saved, name, text):
    assert rows(saved(name, text)) == [("007", "acetic acid", "CC(=O)O"), ("1e5", "ethanol", "CCO")]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("CCO\nC\n", [(None, "CCO"), (None, "C")]),
        ("Canonical SMILES\nCCO\n", [(None, "CCO")]),
        ("# SMILES from the lab\nCCO a\n", [("a", "CCO")]),
        ("# id smiles\na CCO\n", [("a", "CCO")]),
        ("smiles_1 CCO\nsmiles_2 CCN\n", [("smiles_1", "CCO"), ("smiles_2", "CCN")]),
        ("SMILES\nCCO\n", [(None, "CCO")]),
        ("SMILES\nCCO ethanol\n", [("ethanol", "CCO")]),
        (
            "CC(=O)O acetic acid\nClCCCl\t1,2-DCE\nC\n",
            [("acetic acid", "CC(=O)O"), ("1,2-DCE", "ClCCCl"), (None, "C")],
        ),
        (
            "acetic acid CC(=O)O\nvitamin C OCC(O)C1OC(=O)C(O)=C1O\n",
            [("acetic acid", "CC(=O)O"), ("vitamin C", "OCC(O)C1OC(=O)C(O)=C1O")],
        ),
        ("CO [C-]#[O+]\nNO [N]=O\nC2 CC\n", [("CO", "[C-]#[O+]"), ("NO", "[N]=O"), ("C2", "CC")]),
        ("oops first\nCCO second\n", [("first", "oops"), ("second", "CCO")]),
        ("CCO compound\nCCN name\n", [("compound", "CCO"), ("name", "CCN")]),
        ("CCO |$the end;;$| ethanol\n", [("ethanol", "CCO |$the end;;$|")]),
        ("C[CH2] |^1:1| ethyl radical\n", [("ethyl radical", "C[CH2] |^1:1|")]),
        ("#1 CCO\n#2 oops\n", [("#1", "CCO"), ("#2", "oops")]),
        (f"{ETHANOL_INCHI}\n", [(None, ETHANOL_INCHI)]),
        ("NA\nNULL\nCF4\nCCO\n", [(None, None), (None, None), (None, "CF4"), (None, "CCO")]),
        ("oops\n", [(None, "oops")]),
        ("C\n" * 300 + "CC late id\n", [(None, "C")] * 300 + [("late id", "CC")]),
    ],
)
def test_smiles_lists(saved, text, expected):
    assert rows(saved("a.smi", text)) == [(id_, None, structure) for id_, structure in expected]


def test_inchi_fills_in_and_a_row_without_a_structure_is_kept(saved):
    text = f'smiles,InChI,Batch,input\nCCN,,01,\nN/A,"{ETHANOL_INCHI}",,\n,,03,x\n,,,\nN/A,,,\n'
    assert read(saved("a.csv", text)).to_pydict() == {
        "id": [None] * 4,
        "name": [None] * 4,
        "input": ["CCN", ETHANOL_INCHI, None, None],
        "InChI": [None, ETHANOL_INCHI, None, None],
        "Batch": ["01", None, "03", None],
        "input_2": [None, None, "x", None],
    }


@pytest.mark.parametrize("heading", ["SMILES", "Parent SMILES", "Structure"])
def test_headings_that_spell_structures(saved, heading):
    assert read(saved("a.csv", f"No,CCS,Conc,{heading}\n1,150,5,CO\n")).to_pylist() == [
        {"id": None, "name": None, "input": "CO", "No": "1", "CCS": "150", "Conc": "5"}
    ]


def test_columns_chosen_by_name_or_number(saved):
    path = saved("a.csv", "Key,Label,Parent,Product\n1,a,CCO,CC=O\n")
    assert rows(path, structure_column="product", id_column="1", name_column="Label") == [("1", "a", "CC=O", "CCO")]
    with pytest.raises(ScreeningError, match="no column 'nope'"):
        read(path, id_column="nope")


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv", "id,parent,product\n1,CCO,CC=O\n", "'parent', 'product'. Choose one"),
        ("a.csv", "id,name\n1,ethanol\n", "no SMILES or InChI"),
        ("a.csv", "id,name,smiles\n1,1,2-dichloroethane,ClCCCl\n", "quote values"),
        ("a.csv", 'smiles,name\nCCO,"ethanol\nCCN,ethylamine\n', "line 2: a quote"),
        ("a.csv", "id,smiles\n", "no compounds"),
        ("a.txt", "CO\nCF4\nO2\nAr\nNO\n", "formulas such as 'CF4'"),
        ("a.csv", "id,formula\n1,CO\n2,NO\n3,CF\n4,O2\n5,Ar\n", "formulas such as 'O2'"),
        ("a.smi", "", "no compounds"),
        ("a.txt", "CCO, CCN, CCC", "on one line"),
        ("a.csv", "name,smiles\nèther,COC\n".encode("latin-1"), "not UTF-8"),
        ("a.smi", "CCO\n".encode("utf-16-le"), "not UTF-8"),
        ("a.smi.gz", gzip.compress(b"CCO\n" * 1000)[:-12], "cut short"),
        ("a.smi", b"C\n" + b"C" * (MAX_LINE + 1) + b"\n", "line 2: the line is over"),
        ("a.xlsx", "id,smiles", "not a sound Excel"),
        ("a.parquet", "id,smiles", "not a sound Parquet"),
        ("a.xls", "", "are not read"),
    ],
    ids=lambda value: repr(value)[:20],
)
def test_refusals_name_the_file_and_the_cause(saved, name, content, cause):
    with pytest.raises(ScreeningError, match=cause) as refusal:
        read(saved(name, content))
    assert name in str(refusal.value)
    assert "\n" not in str(refusal.value)


def test_long_lists_come_in_batches(saved):
    count = 2 * BATCH_ROWS + 1
    text = "".join(f"{'C' * 70} {index}\n" for index in range(count))
    tables = list(read_compounds(saved("a.smi.gz", gzip.compress(text.encode()))))
    assert max(map(len, tables)) <= BATCH_ROWS
    assert pa.concat_tables(tables)["id"].to_pylist() == list(map(str, range(count)))


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    for title, cells in sheets.items():
        sheet = book.create_sheet(title)
        for row in cells:
            sheet.append(row)
    return book, path


def test_excel(tmp_path):
    cells = [
        ["Standards"],
        [],
        [None, "No", "ID", "SMILES", "mg"],
        [None, 1, 7, "CCO", 0.1 + 0.2],
        [None, 2, 1e12, "C"],
    ]
    book, path = workbook(tmp_path / "a.xlsx", notes=[["Made in May"]], compounds=cells)
    book["compounds"]["C4"].number_format = "000"
    book.save(path)
    assert rows(path) == [
        ("007", None, "CCO", None, "1", "0.3"),
        ("1000000000000", None, "C", None, "2", None),
    ]


def test_excel_with_two_lists_is_refused(tmp_path):
    book, path = workbook(tmp_path / "a.xlsx", old=[["smiles"], ["CC"]], new=[["smiles"], ["CCO"]])
    book.save(path)
    with pytest.raises(ScreeningError, match="'old' and 'new'"):
        read(path)


def test_parquet_and_frames_keep_types(tmp_path):
    frame = pd.DataFrame({"ID": [1.0, None], "SMILES": pd.Categorical(["CCO", "C"]), "logp": [0.5, 1.0]})
    pq.write_table(pa.Table.from_pandas(frame), tmp_path / "a.parquet")
    for source in (tmp_path / "a.parquet", frame, iter([frame[:0], frame[:1], frame[1:]])):
        assert rows(source) == [("1", None, "CCO", 0.5), (None, None, "C", 1.0)]


def test_lists_series_and_mappings():
    assert rows(["CCO", None, Chem.MolFromSmiles("C"), " N "]) == [(None, None, s) for s in ("CCO", None, "C", "N")]
    for source in ({"a": "CCO"}, pd.Series({"a": "CCO"}), [{"id": "a", "smiles": "CCO"}]):
        assert rows(source) == [("a", None, "CCO")]


def molblock(smiles, title=""):
    return title + Chem.MolToMolBlock(Chem.MolFromSmiles(smiles))


@pytest.mark.parametrize("piped", [False, True])
def test_sdf_has_one_schema_though_a_field_comes_late(saved, monkeypatch, piped):
    plain = molblock("CCO", "007") + "$$$$\n"
    text = plain * 2100 + "\n" + molblock("CN") + "> <Name>\namine\n\n>  <Note>  (1)\na\nb\n\n$$$$\n\n"
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(text.encode())))
    found = rows("-" if piped else saved("a.sdf", text.replace("\n", "\r\n")))
    assert len(found) == 2101
    assert found[0] == ("007", None, molblock("CCO", "007"), None)
    assert found[-1] == (None, "amine", molblock("CN"), "a\nb")


def test_sdf_without_a_drawing_uses_its_smiles(saved):
    text = molblock("", "ethanol") + "> <ID>\n1\n\n> <SMILES>\nCCO\n\n$$$$\n" + molblock("")
    assert rows(saved("a.sdf", text)) == [("1", "ethanol", "CCO", "CCO"), (None, None, molblock(""), None)]


label = st.text(st.characters(categories=["L", "N", "P", "Zs"]), min_size=1, max_size=8).map(str.strip).filter(bool)


@given(
    st.lists(st.tuples(label, label, st.sampled_from(["C", "CCO", "c1ccccc1", "oops"])), min_size=1),
    st.sampled_from(",;\t"),
)
def test_any_ids_and_names_survive(tmp_path_factory, records, separator):
    path = tmp_path_factory.getbasetemp() / "any.csv"
    pd.DataFrame(records, columns=["id", "name", "smiles"]).to_csv(path, sep=separator, index=False)
    assert rows(path) == records


@pytest.mark.parametrize(
    ("name", "count"),
    [
        ("compounds/mcm_v331.csv", 5830),
        ("compounds/geckoq.csv", 31637),
        ("compounds/epa_speciate.csv", 2885),
        ("compounds/pesticides_apistox.csv", 1035),
        ("compounds/greenhouse_ods_gases.csv", 213),
        ("compounds/plasma_gases.csv", 63),
        ("compounds/pubchem.smi.gz", 76064),
        ("compounds/qm9.smi.gz", 133885),
        ("compounds/nci_hiv.smi.gz", 41126),
        ("formats/galaxytools__input.smi", 15),
        ("formats/galaxytools__input_all_table.smi", 1000),
        ("formats/neims__pentachlorobenzene.sdf", 1),
        ("formats/recetox__schreckenbach_db.sdf", 32),
    ],
)
def test_public_lists(data, name, count):
    structures = read(data / name)["input"]
    assert (len(structures), structures.null_count) == (count, 0)
    parse = Chem.MolFromMolBlock if name.endswith(".sdf") else Chem.MolFromSmiles
    assert parse(structures[-1].as_py(), sanitize=False).GetNumAtoms() > 0


def test_an_sdf_field_without_a_name_stays_out_of_the_one_before(tmp_path):
    fields = "> <ID>\nE1\n\n> DT12 55\n78.4\n\n> <purity>\n>99%\n\n$$$$\n"
    (path := tmp_path / "one.sdf").write_text(Chem.MolToMolBlock(Chem.MolFromSmiles("CCO")) + fields)
    assert read(path).select(["id", "purity"]).to_pylist() == [{"id": "E1", "purity": ">99%"}]
