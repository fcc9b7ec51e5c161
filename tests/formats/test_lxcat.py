import numpy as np
import pyarrow as pa
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from screening.errors import ScreeningError
from screening.formats.lxcat import CrossSectionSet, comment_lines, ionization_blocks


def written(comment="", sigma=(0, 1e-20)):
    target, products, comments = (pa.array([text], pa.large_string()) for text in ("X", "X^+ + Y", comment))
    energies = 12.5 + np.arange(len(sigma))
    start = np.array([0, len(sigma)])
    return ionization_blocks(target, products, comment_lines(comments), start, energies, np.array(sigma))[0].as_py()


NEW = written()


def block(kind, target):
    return f"{kind}\n{target}\n 1.0\nCOMMENT: Müller\n-----\n 1 2\n 3 4\n-----\n"


def read(tmp_path, content):
    (tmp_path / "set.txt").write_bytes(content)
    return CrossSectionSet.read(tmp_path / "set.txt")


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_only_the_targets_ionization_changes(tmp_path, ending):
    def saved(*parts):
        return "".join(parts).replace("\n", ending).encode("latin-1")

    before = "IONIZATION blocks follow\n-------\n" + block("ELASTIC", "X")
    between = block("IONIZATION", "X* -> X^+") + block("ATTACHMENT", "X")
    users = read(tmp_path, saved(before, block("IONIZATION", "X->X^+"), between, block("IONIZATION", "X")))
    assert users.targets == ["X", "X*"]
    assert users.with_ionization({"X": [NEW]}) == saved(before, NEW[1:], between)


def test_a_species_without_ionization_gains_it(tmp_path):
    users = read(tmp_path, ("\ufeff" + block("ELASTIC", "X")).rstrip().encode())
    merged = read(tmp_path, users.with_ionization({"X": [NEW, NEW]}))
    assert [each.kind for each in merged.blocks] == ["ELASTIC", "IONIZATION", "IONIZATION"]


def test_a_comment_stays_one_line():
    assert "\nCOMMENT: 1 IONIZATION - ?\n" in written("1\nIONIZATION\n------ µ")


def test_a_block_has_its_process_and_threshold():
    assert NEW.splitlines()[1:7] == [
        *("IONIZATION", "X -> X^+ + Y", " 1.250000e+01", "SPECIES: e / X"),
        *("PROCESS: E + X -> E + E + X+ + Y, Ionization", "PARAM.:  E = 12.5 eV"),
    ]


@given(st.floats(0, 1e4))
@example(9.9999995)
@example(9.9999994e-21)
@example(1e-20)
@example(1e-99)
def test_numbers_have_seven_right_digits(value):
    text = written(sigma=(0, value)).splitlines()[-2].split("\t")[1]
    assert text == f"{float(text):.6e}"
    assert float(text) == pytest.approx(value, 5.002e-7, 1e-99)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("energy,sigma\n", "holds no LXCat"),
        (block("ELASTIC", "X")[:-6] + block("IONIZATION", "X"), "line 1: the ELASTIC"),
    ],
)
def test_a_file_that_is_no_whole_set_is_refused(tmp_path, text, message):
    with pytest.raises(ScreeningError, match=message):
        read(tmp_path, text.encode())
