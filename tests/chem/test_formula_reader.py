import numpy as np

from screening.chem.formula_reader import formula_counts
from screening.chem.formulas import ELEMENTS, formula_text


def test_what_was_written_is_read_back():
    random = np.random.default_rng(0)
    counts = random.choice([0, 0, 1, 2, 10, 255], (500, len(ELEMENTS)))
    counts[0] = 0
    assert (formula_counts(formula_text(counts).to_pylist()) == counts).all()


def test_other_elements_are_left_out():
    assert formula_text(formula_counts(["Cs2F", "CH3Hg", "C300"])).to_pylist() == ["F", "CH3", "C255"]
