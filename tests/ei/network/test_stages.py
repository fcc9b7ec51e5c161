"""Needs neither RDKit nor pydantic, so that it runs on a bare GPU node."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from screening.chem.graphs import Graphs
from screening.ei.models import load_model
from screening.ei.network import fitting
from screening.ei.network.batches import balanced_batches, level_sizes, pad
from screening.ei.network.inference import infer
from screening.ei.network.network import Network
from screening.ei.network.objective import loss_of
from screening.ei.network.plan import Plan, Shape, Stage
from screening.ei.network.stages import train_network
from screening.ei.network.teaching import label
from screening.learning.operations import as_numpy

CPU = torch.device("cpu")
needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
DEVICES = ["cpu", pytest.param("cuda", marks=needs_gpu)]
SMILES = ["C" * length + end for length in range(5, 9) for end in ("O", "N", "Cl", "C(C)=O", "c1ccccc1", "OC")]
SMALL = {"atom_width": 16, "atom_hidden": 16, "atom_layers": 1, "molecule_width": 16, "width": 16}
SHAPE = Shape(**SMALL, attention_heads=1, fingerprint_rows=64, dropout=0, fingerprint_dropout=0)


def quiet(*_):
    pass


@pytest.fixture(scope="module")
def examples():
    return label([load_model().network.on(CPU)], SMILES, quiet)


def mean_cosine(network, examples):
    predicted = infer(network, Graphs.from_smiles(SMILES), np.arange(len(SMILES))).spectra
    wanted = examples.spectra(np.arange(len(SMILES)))
    return torch.cosine_similarity(torch.tensor(predicted), torch.tensor(wanted)).mean()


def test_training_and_prediction_draw_the_same_spectrum(examples):
    assert mean_cosine(load_model().network, examples) > 0.9999


@pytest.mark.parametrize(
    "shape", [SHAPE, Shape(**SMALL | {"width": 13, "atom_width": 9}, joint=True, environment_rows=7, formula_rows=9)]
)
def test_arrays_and_tensors_give_the_same_prediction(shape):
    torch.manual_seed(0)
    network = Network(shape).drawn().map(lambda weights: weights + 0.05 * torch.randn_like(weights))
    graphs = Graphs.from_smiles([*SMILES, "[H][H]", "C" * 60])
    by_tensors, by_arrays = (infer(each, graphs, np.arange(len(graphs))) for each in (network, network.map(as_numpy)))
    np.testing.assert_allclose(by_arrays.spectra, by_tensors.spectra, atol=1e-4)
    np.testing.assert_allclose(by_arrays.qualities, by_tensors.qualities, atol=1e-4)


def gradient(network, features):
    network = network.map(torch.Tensor.requires_grad_)
    batch = network.batch_of(features)
    loss = loss_of(network(batch, 200), batch, Stage()) * len(batch["molecule_size"])
    return torch.cat([part.flatten() for part in torch.autograd.grad(loss, list(network.weights().values()))])


def test_the_way_that_a_gpu_takes_gives_the_same_gradient_and_stays_on_its_device(examples, monkeypatch):
    network, rows = Network(replace(SHAPE, environment_rows=2000, formula_rows=9)).drawn(), np.arange(8)
    features = examples.features(rows, SHAPE, rows > 0)
    expected = gradient(network, features)
    monkeypatch.setattr(torch.Tensor, "is_cuda", True)
    torch.testing.assert_close(gradient(network, features), expected, atol=1e-4, rtol=1e-3)
    assert gradient(network.on("meta"), features).is_meta


def test_padding_changes_no_gradient(examples):
    network, rows = Network(SHAPE).drawn(), np.arange(8)
    features = examples.features(rows, SHAPE, rows > 0)
    sizes = level_sizes(features)
    assert pad(features, sizes) is None
    padded = pad(features, {level: size + 60 for level, size in sizes.items()})
    torch.testing.assert_close(gradient(network, padded), gradient(network, features), atol=1e-4, rtol=1e-3)


def test_peaks_that_a_record_could_not_list_do_not_count(examples):
    network, rows = load_model().network.on(CPU), np.array([20])
    features = examples.features(rows, network.shape, rows > 0)
    spectrum = features["molecule_spectrum"]

    def excess(**changes):
        batches = [network.batch_of(arrays) for arrays in (features, features | changes)]
        whole, changed = (loss_of(network(batch, 200), batch, Stage(loss_power=1)) for batch in batches)
        return float(changed - whole)

    strongest = spectrum * (spectrum > 0.2)
    assert excess(molecule_spectrum=strongest) > 0.05
    assert excess(molecule_spectrum=strongest, molecule_floor=np.float32([0.2])) == pytest.approx(0, abs=0.01)
    lightest = spectrum * (np.arange(1024) <= 60)
    assert excess(molecule_spectrum=lightest) > 0.05
    assert excess(molecule_spectrum=lightest, molecule_scan=np.int32([[1, 60]])) == pytest.approx(0, abs=0.01)


def test_batches_use_each_row_once_and_cost_about_the_same():
    sizes = np.arange(1000) ** 2
    batches = balanced_batches(np.arange(1000), sizes, 50, np.random.default_rng(0))
    assert sorted(batches.ravel()) == list(range(1000))
    assert np.ptp(sizes[batches].sum(axis=1)) < 0.03 * sizes.sum() / len(batches)


@pytest.mark.parametrize("device", DEVICES)
def test_a_student_learns_from_its_teachers_alone(examples, tmp_path, device):
    stage = Stage(SHAPE, epochs=25, batch_size=8, rate=0.02)
    plan = Plan(stage, stage, teachers=2, measured_repeats=0)
    student = train_network(examples, ["CCCCCCCCCO"], plan, None, torch.device(device), tmp_path, quiet)
    assert mean_cosine(student, examples) > 0.8 > 0.6 > mean_cosine(Network(SHAPE).drawn(), examples)


@pytest.mark.parametrize("device", DEVICES)
def test_an_interrupted_training_goes_on_to_the_same_network(examples, tmp_path, monkeypatch, device):
    def train(name, progress):
        (tmp_path / name).mkdir(exist_ok=True)
        plan = Plan(Stage(SHAPE, epochs=4, batch_size=8))
        return train_network(examples, [], plan, None, torch.device(device), tmp_path / name, progress)

    def interrupt(step, done, total):
        if done == 5:
            raise KeyboardInterrupt

    monkeypatch.setattr(fitting, "CHECKPOINT_SECONDS", 0)
    with pytest.raises(KeyboardInterrupt):
        train("interrupted", interrupt)
    steps = []
    resumed = train("interrupted", lambda step, done, total: steps.append(done))
    assert steps == list(range(6, 13))
    # A GPU adds in no fixed order.
    tolerance = 0 if device == "cpu" else 2e-3
    assert abs(mean_cosine(resumed, examples) - mean_cosine(train("whole", quiet), examples)) <= tolerance


@needs_gpu
def test_a_gpu_predicts_what_a_cpu_does():
    graphs = Graphs.from_smiles([*SMILES, "[H][H]", "C" * 71, "CC[Hg]C"])
    on_cpu, on_gpu = (load_model(device=device).predict(graphs) for device in ("cpu", "cuda"))
    assert np.abs(on_cpu.spectra - on_gpu.spectra).max() < 1e-4
    np.testing.assert_allclose(on_cpu.confidence, on_gpu.confidence, atol=1e-4)
