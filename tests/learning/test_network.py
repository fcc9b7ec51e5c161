import numpy as np
import pytest
import torch

from screening.chem.graphs import Graphs
from screening.errors import ScreeningError
from screening.learning.batches import BARRED, Batch
from screening.learning.domain import count_features, unfamiliar
from screening.learning.fitting import Schedule, fit, labelled_loss
from screening.learning.folds import fold_of
from screening.learning.network import GraphNetwork, Shape
from screening.learning.operations import as_numpy

SMILES = ["CCO", "C", "c1ccncc1", "[H][H]", "CO[O]", "FS(F)(F)(F)(F)F", "CC(C)N", "OCCO"]
GRAPHS = Graphs.from_smiles(SMILES)


def test_a_molecule_gets_the_same_outputs_in_any_batch():
    network, rows = GraphNetwork(Shape(2)).drawn().map(as_numpy), np.array([5, 1, 5, 2, 0])
    whole = Batch.of(GRAPHS)
    taken = whole.take(rows)
    assert taken.rows.tolist() == rows.tolist()
    torch.testing.assert_close(network(taken), network(whole)[taken.atoms])
    torch.testing.assert_close(network(taken), network(Batch.of(GRAPHS.take(rows))))


@pytest.mark.parametrize("array", [np.asarray, torch.from_numpy])
def test_pooling_keeps_to_the_allowed_atoms(array):
    batch = Batch.of(Graphs.from_smiles(["CCO", "C"])).map(array)
    values, allowed = array(np.float32([900, 2, 2, 5])), array(np.array([False, True, True, False]))
    assert batch.soft_max(values, 0.5, allowed).tolist() == pytest.approx([2 + 0.5 * np.log(2), BARRED])
    assert batch.shares(array(np.float32([-900, 2, 2, 5]))).tolist() == pytest.approx([0, 0.5, 0.5, 1])


def test_it_learns_from_the_labels_that_exist_and_survives_saving(tmp_path):
    truth = torch.tensor(GRAPHS.counts[:, 1], dtype=torch.float32)
    labels = truth.clone()
    labels[1] = torch.nan

    torch.manual_seed(0)
    network = GraphNetwork(Shape(1, 16, 2)).drawn()

    def loss(batch):
        return labelled_loss(batch.sum(network(batch)[:, 0]), labels[batch.rows], 0.1)

    fit(network.weights().values(), GRAPHS, loss, Schedule(120, rate=0.02))
    network.map(as_numpy).save(tmp_path / "network")
    batch = Batch.of(GRAPHS)
    errors = torch.tensor(batch.sum(GraphNetwork.load(tmp_path / "network")(batch))[:, 0]) - truth
    assert errors[~labels.isnan()].abs().max() < 0.2


def test_a_damaged_file_is_refused(tmp_path):
    GraphNetwork(Shape(1)).drawn().map(as_numpy).save(path := tmp_path / "network")
    path.write_bytes(path.read_bytes()[:-9])
    with pytest.raises(ScreeningError, match="damaged"):
        GraphNetwork.load(path)


def test_stereoisomers_share_a_fold():
    assert len(set(fold_of(["C[C@H](N)C(=O)O", "C[C@@H](N)C(=O)O", "CC(N)C(=O)O"], 1000))) == 1


def test_rare_atoms_and_bonds_are_named():
    counts = count_features(Graphs.from_smiles(["CCO", "CCCO", "OCCO", "CC=O"]))
    flags = unfamiliar(Graphs.from_smiles(["CCCCO", "C=O", "C[O]"]), counts)
    assert flags.tolist() == [None, "C=O bond", "O radical of valence 1"]
