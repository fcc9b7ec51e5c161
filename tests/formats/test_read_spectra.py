import gzip
import io
import subprocess
import sys
import tarfile

import numpy as np
import pytest

from screening.errors import ScreeningError
from screening.formats.spectra import Spectra, not_ei, parse_spectra, read_spectra, unusable

MSP = "Name: a\nNum Peaks: 3\n{}\n"
MASSBANK = """ACCESSION: X1
RECORD_TITLE: Ethanol; GC-EI-Q; MS; 1 TMS
CH$NAME: Ethanol
CH$NAME: Alcohol
CH$SMILES: N/A
CH$LINK: INCHIKEY LFQSCWFLJHTTHZ-UHFFFAOYSA-N
AC$INSTRUMENT_TYPE: GC-EI-Q
AC$MASS_SPECTROMETRY: IONIZATION_ENERGY 70 eV
MS$FOCUSED_ION: DERIVATIVE_TYPE 1 TMS
PK$ANNOTATION: m/z formula
  31 CH3O+
PK$NUM_PEAK: 3
PK$PEAK: m/z int. rel.int.
  31 100 999
  45 51.5 514
  46 22 220
//
"""
JCAMP = "##TITLE=a\n##DATA TYPE=MASS SPECTRUM\n##YFACTOR=0.5\n"
JCAMP += "##PEAK TABLE=(XY..XY)\n31,200 45,103 $$ note\n46,44\n##END=\n"
SDF = "a\n\n\n  0  0  0  0  0  0  0  0  0  0999 V2000\nM  END\n"
SDF += "> <MASS SPECTRAL PEAKS>\n31 100\n45 51.5\n46 22\n\n$$$$\n"


def peaks(spectra, index=0):
    return list(zip(*spectra.peaks(index), strict=True))


def test_synonyms_that_are_fields():
    key, inchi = "LFQSCWFLJHTTHZ-UHFFFAOYSA-N", "InChI=1S/C2H6O/c1-2-3/h3H,2H2,1H3"
    synonyms = "".join(f"Synon: {text}\n" for text in ("Alcohol", f"$:28{key}", inchi, "$:03[M+H]+"))
    spectra = parse_spectra(f"Name: a\n{synonyms}Num Peaks: 1\n31 9\n")
    assert [spectra.fields[name][0].as_py() for name in ("synonyms", "inchikey", "inchi")] == ["Alcohol", key, inchi]
    assert not_ei(spectra) == ["not EI: an adduct ion"]


def fields(text, *names):
    return [parse_spectra(text).fields[name][0].as_py() for name in names]


@pytest.mark.parametrize(
    "text",
    [
        *(
            form.format(pairs)
            for form in (MSP, "Name: a\n{}", "{}")
            for pairs in (
                "31 100\n45 51.5\n46 22",
                "31 100; 45 51.5;\n46 22;",
                "31:100 45:51.5 46:22",
                "( 31 100) ( 45 51.5)\n( 46 22)",
                "31,100 45,51.5\n46,22",
                "46 22\n31 100\n\n45 5.15e1",
                "31 100 46 22 45 51.5",
                '31\t100\t"CH3O+, 1 ppm"\n45  51.5  "a; 4"\n46 22',
                "31 100 CH3O+\n45 51.5\n46 22 M+",
                "31,0\t100,0\n45,0\t51,5\n46,0\t22,0",
                "31;100\n45;51,5\n46;22",
                '"31","100"\n"45","51.5"\n"46","22"',
                "31 100 999\n45 51.5 514\n46 22 220",
                "31 100 999 5\n45 51.5 514 5\n46 22 220 5",
                "31\xa0100\n45\xa051.5\n46\xa022",
            )
        ),
        "\ufeffMy export\r\n\r\nNAME:a\r\nNUM PEAKS:  3 \r\nRT: 5\r\n31 100\r\n45 51.5\r\n46 22",
        "Mass spectrum of ethanol\n\nm/z,Intensity\n31,100\n,\n45,51.5\n46,22\n,\n",
        "#,Abundance,Rel. abund,m/z\n1,100,999,31\n2,51.5,514,45\n3,22,220,46\n",
        "\N{FULLWIDTH DIGIT THREE}1 100\n45 51.5\n46 22",
        "m/z abund. m/z abund.\n31 100 46 22\n45 51.5",
        "m/z,int,m/z,int\n31,100,46,22\n45,51.5,,",
        "45 51.5\n\n31 100\n\n46 22\n\n",
        "Scan 512\n31 100\n45 51.5\n46 22",
        "Sample,7\nm/z,Intensity\n31,100\n45,51.5\n46,22",
        "Mass Intensity\n31 100\n45 51.5\n46 22\n",
        "```\n31 100\n45 51.5\n46 22\n```\n",
        "COM=x\nBEGIN IONS\nTITLE=a\n31 100 1+\n45 51.5 1+\n46 22\nEND IONS\n",
        MASSBANK,
        JCAMP,
        SDF,
    ],
)
def test_one_spectrum_however_it_is_written(text):
    spectra = parse_spectra(text)
    assert len(spectra) == 1
    assert peaks(spectra) == [(31, 100), (45, 51.5), (46, 22)]
    assert not_ei(spectra) == [None]


@pytest.mark.parametrize(
    "text",
    [
        "31.0\t1,234,567\n45.0\t2,500\n46.0\t22",
        'm/z,intensity\n31.0,"1,234,567"\n45.0,"2,500"\n46.0,22',
        "31,0;1 234 567,0\n45,0;2\xa0500\n46,0;22",
    ],
)
def test_thousands_separators(text):
    assert peaks(parse_spectra(text)) == [(31, 1234567), (45, 2500), (46, 22)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (MSP.format("31 100\n45 51"), "line 1: record 'a' declares 3 peaks but has 2"),
        (MSP.format("31 100; 32 1\n45 51; 46 1\n50 1; 51 1"), "declares 3 peaks but has 6"),
        (MSP.format("31 100\n\n45\n46 22 1"), "line 5: record 'a' has '45'"),
        (MSP.format("31 100\n45 nan\n46 22"), "line 4: .* '45 nan'"),
        (MSP.format("31 100\n45 -5\n46 22"), "line 4: .* '45 -5'"),
        (MSP.format("31 100\n45 1e999\n46 22"), "line 4"),
        (MSP.format("31 100\n4x 5\n46 22"), "line 4: .* '4x 5'"),
        ("Name: a\nNum Peaks: many\n31 100", "'many' as its number of peaks"),
        ("Name: lost\nMW: 46\n\n" + MSP.format("1 1 2 2 3 3"), "line 1: record 'lost' has no peaks"),
        ("31 100 32 5\n45 51 46\n", "among its peaks"),
        ("31 100\n4x 5\n46 22\n", "line 2: .* '4x 5'"),
        ("m/z,intensity\n#VALUE!,100\n45,51\n", "line 2: .* among its peaks"),
        ("m/z,intensity\n31,02,100\n45,03,51\n", "line 2: .* more values than headings"),
        ("NaN 100\n45 51\n", "line 1: .* among its peaks"),
        ("31\t1,234\n45\t999\n", "decimals or thousands"),
        ("1 31 100\n2 45 51\n3 46 22\n", "row numbers"),
        ("m/z,sample A,sample B\n31,100,5\n", "no single column of intensities"),
        ("31 9\n45 5\n46 2\n" * 2, "repeats its m/z"),
        ("BEGIN IONS\n31 100\nBEGIN IONS\n31 100\nEND IONS", "line 1: record has no END IONS"),
        (JCAMP.removesuffix("##END=\n"), "has no ##END="),
        (JCAMP.replace("MASS SPECTRUM", "INFRARED SPECTRUM"), "not a mass spectrum"),
        (MASSBANK[: MASSBANK.index("PK$NUM")], "'Ethanol' has no peaks"),
        (SDF.replace("45 51.5", "45"), "line 8: .* '45'"),
        ("Just some words\n", "holds no spectra"),
    ],
)
def test_broken_records_are_named(text, message):
    with pytest.raises(ScreeningError, match=message):
        parse_spectra(text)


def test_massbank_fields():
    names = ("id", "name", "synonyms", "smiles", "ionization_energy", "derivative_type", "instrument_type")
    assert fields(MASSBANK, *names) == ["X1", "Ethanol", "Alcohol", None, "70 eV", "1 TMS", "GC-EI-Q"]


@pytest.mark.parametrize(
    ("line", "field", "value"),
    [
        ("CAS#: 64-17-5;  NIST#: 118507", "cas", "64-17-5"),
        ("CAS#: 64-17-5;  NIST#: 118507", "nist", "118507"),
        ('Comments: "computed SMILES=CC=O" "author=X"', "smiles", "CC=O"),
        ('Comments: "SMILES=CC=O"\nSMILES: CCO', "smiles", "CCO"),
        ("Synon: RI: 986,12", "retention_index", "986.12"),
        ("Synon: METB InChI: InChI=1S/CH4/h1H4", "inchi", None),  # Golm gives the underivatised parent
        ("COMMENT: RI=1586.2,  9.6 min", "retention_index", "1586.2"),
        ("Retention_index: StdNP=440/9/87 SemiStdNP=427/19/36", "retention_index", "427"),
        ("Retention_index: StdPolar=932/8/181", "retention_index", None),
        ("RI: 1,234", "retention_index", "1234"),
        ("RETENTIONINDEX: -1", "retention_index", None),
        ("SOURCE: C:\\a.msl", "record_source", "C:\\a.msl"),
        ("1st Dimension Time: 5", "1st_dimension_time", "5"),
    ],
)
def test_msp_dialects(line, field, value):
    assert fields(f"Name: a\n{line}\nNum Peaks: 1\n31 100\n", field) == [value]


def test_records_without_blank_lines_or_peaks():
    spectra = parse_spectra("ID: 1\nName: a\nNum Peaks: 0\nID: 2\nName: b\nNum Peaks: 1\n31 9\nID: 3\n45 1\n")
    assert spectra.fields.select(["id", "line"]).to_pydict() == {"id": ["1", "2", "3"], "line": [1, 4, 8]}
    assert unusable(spectra) == ["no peaks", None, None]


def test_several_pasted_lists():
    spectra = parse_spectra("ethanol\n31 100\n45 50\nwater\n17 20\n18 100\n\n15 80\n16 100\n")
    assert spectra.fields["name"].to_pylist() == ["ethanol", "water", "pasted text, line 8"]
    assert peaks(spectra, 1) == [(17, 20), (18, 100)]


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ("Instrument_type: LC-ESI-QTOF", "not EI: ESI"),
        ("Ionization: CI+", "not EI: CI"),
        ("Spectrum_type: MS2", "not EI: a tandem spectrum"),
        ("IONMODE: Negative", "not EI: negative ions"),
        ("PRECURSORTYPE: [M+H]+", "not EI: an adduct ion"),
        ("SPECTRUMTYPE: Profile", "a profile spectrum"),
        ("PRECURSORTYPE: [M]+\nInstrument: Orbitrap GC-MS/MS\nComment: from the NCI", None),
    ],
)
def test_other_methods_are_recognised(line, reason):
    assert not_ei(parse_spectra(f"Name: a\n{line}\n31 100\n")) == [reason]


def test_a_profile_is_known_by_its_shape():
    mz = np.arange(30, 50, 0.1)
    shapes = (np.cos(np.pi * mz) ** 2, np.random.default_rng(0).random(len(mz)))
    texts = ["\n".join(f"{x:.1f} {y:.4f}" for x, y in zip(mz, shape, strict=True)) for shape in shapes]
    assert [unusable(parse_spectra(text))[0] for text in texts] == ["a profile spectrum", None]


def test_large_files_come_in_batches(tmp_path):
    rows = "".join(f"{mz} {mz}.5\n" for mz in range(40, 80))
    text = "".join(f"Name: {index}\nNum Peaks: 40\n{rows}\n" for index in range(5000))
    (tmp_path / "a.msp.gz").write_bytes(gzip.compress(text.encode(), 1))
    batches = list(read_spectra(tmp_path / "a.msp.gz"))
    spectra = Spectra.concat(batches)
    assert len(batches) > 1
    assert spectra.fields["line"].to_pylist() == list(range(1, 5000 * 43, 43))
    assert (spectra.intensity.reshape(5000, 40) == np.arange(40, 80) + 0.5).all()


def test_folders_archives_and_standard_input(tmp_path, monkeypatch):
    folder = tmp_path / "records"
    (folder / "lab").mkdir(parents=True)
    files = {"a.txt": MASSBANK, "lab/b.JDX": JCAMP, "lab/._b.JDX": "\0", "README.md": "Name: me"}
    for name, text in files.items():
        (folder / name).write_text(text)
    with tarfile.open(tmp_path / "records.tar.gz", "w:gz") as archive:
        archive.add(folder, "./records")
    for source in (folder, tmp_path / "records.tar.gz"):
        assert Spectra.concat(read_spectra(source)).fields["name"].to_pylist() == ["Ethanol", "a"]
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"Name: \xe9\n31 100")))
    assert peaks(next(read_spectra("-"))) == [(31, 100)]


def test_a_look_up_imports_nothing_slow():
    script = """
import sys
from screening.formats.spectra import not_ei, parse_spectra
spectra = parse_spectra("31 100")
not_ei(spectra)
print("pyarrow.compute" in sys.modules)
from screening.formats.tables import write_table
write_table([spectra.take([0]).fields.select(["line", "name"])], "-")
print("pandas" in sys.modules)
"""
    printed = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert printed == "False\nline,name\n1,pasted text\nFalse\n"


@pytest.mark.parametrize(
    ("name", "records", "peak_count", "flagged"),
    [
        ("ei/massbank_train.tar.gz", 10741, 650737, 57),
        ("ei/massbank_test.msp", 789, 40456, 0),
        ("formats/chemclipse__Peaks2.MSP", 3, 141, 0),
        ("formats/chemclipse__Peaks7.MSP", 3, 78, 0),
        ("formats/fastei__10compounds_measured_spectra.mgf", 10, 1559, 0),
        ("formats/jcamp__1-propanol_ms.jdx", 6, 301, 0),
        ("formats/jcamp__CH4_CI.jdx", 145, 7235, 145),
        ("formats/jcamp__ISAS_MS1.DX", 1, 26, 0),
        ("formats/jcamp__ISAS_MS2.DX", 1, 0, 1),
        ("formats/jcamp__ISAS_MS3.DX", 3, 70, 0),
        ("formats/massbank__MSBNK-NILU-NL0001.txt", 1, 55, 0),
        ("formats/matchms__JL_2021_V2.msl", 1, 30, 0),
        ("formats/matchms__MoNA-export-GC-MS-first10.msp", 10, 494, 0),
        ("formats/matchms__edge_golm.msp", 1, 26, 0),
        ("formats/matchms__golm.msp", 3, 287, 0),
        ("formats/matchms__multiline_semicolon.msp", 2, 25, 0),
        ("formats/matchms__pesticides.mgf", 76, 4721, 76),
        ("formats/matchms__rcx_gc-ei_ms_20201028_perylene.msp", 1, 19, 0),
        ("formats/matchms__riken_style_five_spectra.msp", 5, 41, 5),
        ("formats/mssearchr__delimiters.msp", 10, 230, 0),
    ],
)
def test_public_files(data, name, records, peak_count, flagged):
    spectra = Spectra.concat(read_spectra(data / name))
    assert (len(spectra), len(spectra.mz), sum(map(bool, not_ei(spectra)))) == (records, peak_count, flagged)


def test_the_public_file_that_is_cut_short(data):
    with pytest.raises(ScreeningError, match=r"pynist__c1\.msp, line 1: record '1-NITROPYRENE' .* cut short"):
        list(read_spectra(data / "formats/pynist__c1.msp"))
