from screening.chem.graphs import Graphs
from screening.ei.domain import FEWEST_MOLECULES, classes_of, outside_domain


def test_classes_are_told_from_their_lookalikes():
    smiles = ["CO[N+](=O)[O-]", "C[N+](=O)[O-]", "CON=O", "COOC", "COCOC", "O=O", "[CH3]", "C"]
    classes = classes_of(Graphs.from_smiles(smiles))
    members = {name: [text for text, member in zip(smiles, classes[name], strict=True) if member] for name in classes}
    assert members["nitrate"] == ["CO[N+](=O)[O-]"]
    assert members["peroxide"] == ["COOC"]
    assert members["radical"] == ["[CH3]"]


def test_enough_training_molecules_lift_a_flag():
    graphs = Graphs.from_smiles(["OO", "[O]O", "O"])
    trained_on = dict.fromkeys(classes_of(graphs), FEWEST_MOLECULES) | {"radical": FEWEST_MOLECULES - 1}
    assert outside_domain(graphs, trained_on).tolist() == [None, "radical", None]
