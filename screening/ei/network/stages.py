"""The part of training that a GPU speeds up: teachers, their labels, then the network. It needs no RDKit."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray

from screening.chem.formulas import CARBON, HYDROGEN
from screening.chem.graphs import Graphs
from screening.ei.network.batches import Examples
from screening.ei.network.fitting import fit
from screening.ei.network.inference import infer
from screening.ei.network.learner import Learner
from screening.ei.network.network import Network
from screening.ei.network.plan import Plan, Stage
from screening.ei.network.teaching import label
from screening.progress import Progress

_BLOCK = 8192
_GAS_ATOMS = 5
_STANDARD_EV = 50


def is_gas(smiles: Sequence[str]) -> NDArray[np.bool_]:
    """Very small or without carbon. Such a molecule has no relatives to learn from."""
    flags = [np.zeros(0, bool)]
    for first in range(0, len(smiles), _BLOCK):
        counts = Graphs.from_smiles(smiles[first : first + _BLOCK]).counts
        flags.append((counts.sum(1) - counts[:, HYDROGEN] <= _GAS_ATOMS) | (counts[:, CARBON] == 0))
    return np.concatenate(flags)


def train_network(
    measured: Examples,
    unlabelled: list[str],
    plan: Plan,
    parent: Network | None,
    device: torch.device,
    checkpoints: Path,
    progress: Progress,
) -> Network:
    if parent and not plan.teachers:
        measured = _with_judgements_of(parent, measured)
    examples, rows = measured, _showings(measured, plan.network)
    with _training_state(plan.seed, device):
        if plan.teachers:
            teachers = [
                Learner(Network(plan.teacher.shape).drawn().on(device), plan.teacher) for _ in range(plan.teachers)
            ]
            fit(
                teachers,
                measured,
                _showings(measured, plan.teacher),
                plan.seed,
                checkpoints / "teachers.safetensors",
                partial(progress, "Training teachers"),
            )
            structures = list(dict.fromkeys([*measured.smiles, *unlabelled]))
            taught = label([teacher.average for teacher in teachers], structures, partial(progress, "Labelling"))
            del teachers
            standard = np.tile(rows[measured.energy_ev[rows] >= _STANDARD_EV], plan.measured_repeats)
            examples, rows = (
                measured + taught,
                np.concatenate([standard, len(measured) + _showings(taught, plan.network)]),
            )

        if parent is None:
            learner = Learner(Network(plan.network.shape).drawn().on(device), plan.network)
        else:
            parent = parent.on(device)
            parent.instruments.rows[1:] = parent.instruments.rows[0]  # These rows now mean other instruments.
            gentle = replace(plan.network, rate=plan.network.rate * plan.fine_tuning, weight_decay=0)
            learner = Learner(parent, gentle)
        fit([learner], examples, rows, plan.seed, checkpoints / "network.safetensors", partial(progress, "Training"))
    return learner.average


def _with_judgements_of(parent: Network, measured: Examples) -> Examples:
    """Hold a network to what it learnt of its teachers' doubts, or fine-tuning would wear its confidence away."""
    blocks = (Graphs.from_smiles(measured.smiles[at : at + _BLOCK].tolist()) for at in range(0, len(measured), _BLOCK))
    qualities = [infer(parent, block, np.arange(len(block))).qualities[:, 1:] for block in blocks]
    return replace(measured, qualities=np.concatenate(qualities))


def _showings(examples: Examples, stage: Stage) -> NDArray[np.int64]:
    """The rows of one epoch."""
    return np.repeat(np.arange(len(examples)), np.where(is_gas(examples.smiles.tolist()), stage.gas_repeats, 1))


@contextmanager
def _training_state(seed: int, device: torch.device) -> Iterator[None]:
    """Seed torch and allow TF32 products, and leave both as they were."""
    allowed = torch.backends.cuda.matmul.allow_tf32
    with torch.random.fork_rng([device] if device.type == "cuda" else []):
        torch.manual_seed(seed)
        torch.backends.cuda.matmul.allow_tf32 = True
        try:
            yield
        finally:
            torch.backends.cuda.matmul.allow_tf32 = allowed
