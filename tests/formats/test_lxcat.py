import numpy as np
import pytest

from screening.errors import ScreeningError
from screening.formats.lxcat import CrossSectionSet, Ionization

NEW = Ionization("X^+", 12.5, ["1\nIONIZATION\n------ µ"], np.array([12.5, 20]), np.array([0, 1e-20]))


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
    assert users.with_ionization({"X": [NEW]}) == saved(before, NEW.block("X"), between)


def test_a_species_without_ionization_gains_it(tmp_path):
    users = read(tmp_path, ("\ufeff" + block("ELASTIC", "X")).rstrip().encode())
    merged = read(tmp_path, users.with_ionization({"X": [NEW, NEW]}))
    assert [each.kind for each in merged.blocks] == ["ELASTIC", "IONIZATION", "IONIZATION"]


def test_a_comment_stays_one_line():
    assert "\nCOMMENT: 1 IONIZATION - ?\n" in NEW.block("X")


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
