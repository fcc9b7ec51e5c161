from screening.chem.structures import standardise
from screening.ei import parallel


def test_processes_keep_the_order_and_the_places_of_rejects(monkeypatch):
    monkeypatch.setattr(parallel, "FEWEST_TO_SPREAD", 0)
    smiles = ["OCC", "not a molecule", "C"] * 200
    assert list(parallel.spread(standardise, smiles)) == [standardise("CCO"), None, standardise("C")] * 200
