import pytest

from screening.cross_sections.fast.training.molecules import labelling_order
from screening.cross_sections.fast.training.rough_labels import rough_labels


def test_any_beginning_of_the_order_keeps_the_shares():
    small, large = ["C", "N", "O", "F", "CC", "CO", "CN", "CF"], ["CCCCC", "CCCCO", "CCCCl", "CCCCN"]
    order = labelling_order([small + large[:2], [*large, "C" * 20]], {2: 3, 5: 1}, seed=0)
    assert sorted(order) == sorted(small + large)
    assert [sum(smiles in large for smiles in order[:count]) for count in (4, 8)] == [1, 2]


def test_rough_labels_are_calculated_once_and_failures_too(tmp_path):
    pytest.importorskip("tblite")
    calls, impossible = [], "c1ccccc#1"
    first = rough_labels(["CN", "CF", impossible], tmp_path / "rough.csv", lambda *step: calls.append(step))
    again = rough_labels(["CN", "CF", impossible], tmp_path / "rough.csv", lambda *step: calls.append(step))
    assert len(calls) == 3
    assert again.equals(first)
    assert first.index.tolist() == ["CN", "CF"]
    assert (first.loc["CF"] - first.loc["CN"]).between(2, 5).all()
