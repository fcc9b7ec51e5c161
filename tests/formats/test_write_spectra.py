import io

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from screening.errors import ScreeningError
from screening.formats.spectra import Spectra, parse_spectra, read_spectra, write_spectra

FORMATS = ["msp", "msl", "mgf", "jdx"]


@pytest.fixture
def library():
    matrix = np.zeros((2, 1024), np.uint16)
    matrix[0, [31, 45, 46]] = 9999, 5100, 2200
    matrix[1, [17, 18]] = 2100, 9999
    fields = {
        "name": ["ethanol", None],
        "id": ["007", "w1"],
        "formula": ["C2H6O", "H2O"],
        "nominal_mass": [46, 18],
        "exact_mass": [46.041864812, 18.010565],
        "inchikey": ["LFQSCWFLJHTTHZ-UHFFFAOYSA-N", None],
        "smiles": ["CCO", "O"],
        "retention_index": [440.5, float("nan")],
        "comment": ["Predicted by a model", None],
    }
    return Spectra.from_dense(pa.table(fields), matrix)


def written(spectra, kind):
    stream = io.BytesIO()
    write_spectra([spectra], stream, format=kind)
    return stream.getvalue().decode("ascii")


def test_msp_text(library):
    assert written(library, "msp") == (
        "Name: ethanol\nDB#: 007\nFormula: C2H6O\nMW: 46\nExactMass: 46.041865\n"
        "InChIKey: LFQSCWFLJHTTHZ-UHFFFAOYSA-N\nSMILES: CCO\nRI: 440.5\nComments: Predicted by a model\n"
        "Num Peaks: 3\n31 9999\n45 5100\n46 2200\n\n"
        "Name: w1\nDB#: w1\nFormula: H2O\nMW: 18\nExactMass: 18.010565\nSMILES: O\n"
        "Num Peaks: 2\n17 2100\n18 9999\n\n"
    )


@pytest.mark.parametrize("kind", [*FORMATS, "MSP.gz"])
def test_exports_read_back(library, tmp_path, kind):
    path = tmp_path / f"library.{kind}"
    assert write_spectra([library.take([0]), library.take([]), library.take([1])], path) == 2
    back = Spectra.concat(read_spectra(path))
    assert back.fields.select(["name", "id", "smiles", "formula", "retention_index"]).to_pydict() == {
        "name": ["ethanol", "w1"],
        "id": ["007", "w1"],
        "smiles": ["CCO", "O"],
        "formula": ["C2H6O", "H2O"],
        "retention_index": ["440.5", None],
    }
    assert back.start.tolist() == [0, 3, 5]
    assert back.mz.tolist() == [31, 45, 46, 17, 18]
    assert back.intensity.tolist() == [9999, 5100, 2200, 2100, 9999]


@pytest.mark.parametrize("kind", ["msp", "msl", "mgf"])
def test_matchms_reads_exports(library, tmp_path, kind):
    from matchms.importing import load_from_mgf, load_from_msp

    path = tmp_path / f"library.{kind}"
    write_spectra([library], path)
    ethanol, water = (load_from_mgf if kind == "mgf" else load_from_msp)(str(path))
    assert ethanol.get("compound_name") == "ethanol"
    assert float(ethanol.get("retention_index")) == 440.5
    assert kind == "msl" or ethanol.get("smiles") == "CCO"
    assert ethanol.mz.tolist() == [31, 45, 46]
    assert water.intensities.tolist() == [2100, 9999]


def test_numbers_have_no_exponent_and_no_mass_is_below_one():
    mz = np.array([0.5, 31.01784129, 45.03349, 46])
    intensity = np.array([5, 1e-7, np.float32(0.1), 1.3e21])
    text = written(Spectra(pa.table({"id": ["a"]}), np.array([0, 4]), mz, intensity), "msp")
    assert text.endswith("Num Peaks: 3\n31.017841 0.0000001\n45.03349 0.1\n46 1300000000000000000000\n\n")


@pytest.mark.parametrize(
    ("name", "plain"),
    [
        ("(±)-\N{GREEK SMALL LETTER ALPHA}-pinène", "(+/-)-alpha-pinene"),
        ("a\nNum Peaks: 0\r\nb", "a Num Peaks: 0  b"),
        ("Δ9\N{EN DASH}THC", "Delta9-THC"),
        (" ", "unknown"),
    ],
)
def test_names_are_one_line_of_ascii(name, plain):
    spectra = Spectra.from_dense(pa.table({"name": [name]}), np.array([[0, 1]]))
    assert written(spectra, "msp") == f"Name: {plain}\nNum Peaks: 1\n1 1\n\n"


peaks = st.dictionaries(st.integers(10**6, 10**9), st.floats(0, 1e12), max_size=8)


@given(st.lists(st.tuples(st.text(max_size=12), peaks), min_size=1, max_size=4), st.sampled_from(FORMATS))
def test_any_spectra_survive_a_round_trip(records, kind):
    pairs = np.array([pair for _, found in records for pair in sorted(found.items())]).reshape(-1, 2)
    start = np.cumsum([0, *(len(found) for _, found in records)])
    names = pa.table({"name": [name for name, _ in records]})
    back = parse_spectra(written(Spectra(names, start, pairs[:, 0] / 1e6, pairs[:, 1]), kind))
    assert back.start.tolist() == start.tolist()
    np.testing.assert_allclose(back.mz, pairs[:, 0] / 1e6, rtol=1e-7)
    np.testing.assert_allclose(back.intensity, pairs[:, 1], rtol=1e-7)


def test_unknown_extension_is_refused(library, tmp_path):
    with pytest.raises(ScreeningError, match=r"\.msp, \.msl"):
        write_spectra([library], tmp_path / "library.doc")
    assert not list(tmp_path.iterdir())
