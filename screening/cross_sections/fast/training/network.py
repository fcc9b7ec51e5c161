"""Fit the network to ab initio curves and to ionization energies of several kinds."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from screening.chem.graphs import Graphs
from screening.cross_sections import ab_initio
from screening.cross_sections.fast import orbitals
from screening.cross_sections.fast.training import spreading
from screening.learning.batches import Batch
from screening.learning.fitting import Schedule, fit, labelled_loss
from screening.learning.network import GraphNetwork, Shape
from screening.learning.operations import as_numpy

ENERGIES_EV = np.array([10.0, 11, 12, 13, 14, 15, 17, 20, 24, 30, 40, 55, 70, 100, 160, 300, 1000])
# Near threshold, errors count against this share of the curve's peak rather than against nothing.
_FLOOR = 0.03
_CURVE_WEIGHT, _SPREAD_CURVE_WEIGHT = 15.0, 10.0
# Of ionization energies: computed, measured vertical, measured adiabatic, and spread.
_WEIGHTS = torch.tensor([1.0, 1.5, 0.7, 1.0])
_OFFSET_PENALTY = 0.3
# How often an epoch shows a molecule that has better labels than rough ones.
_REPEATS = 2


@dataclass(frozen=True)
class Labels:
    """A row for each molecule, with NaN for what it lacks."""

    energies: pd.DataFrame  # By SMILES, the ionization energies `computed`, `vertical` and `adiabatic`.
    rough: pd.DataFrame
    curves: NDArray[np.float64]  # On ENERGIES_EV.

    @classmethod
    def of(cls, results: Mapping[str, ab_initio.Result], measured: pd.DataFrame, rough: pd.DataFrame) -> "Labels":
        by_kind = {
            "computed": pd.Series({smiles: result["ionization_energy_ev"] for smiles, result in results.items()}),
            "vertical": measured[~measured["adiabatic"]].groupby("smiles")["energy"].median(),
            "adiabatic": measured[measured["adiabatic"]].groupby("smiles")["energy"].median(),
        }
        molecules = sorted({*results, *measured["smiles"], *rough.index})
        energies = pd.DataFrame(by_kind, molecules, dtype=float)
        curves = np.full((len(energies), len(ENERGIES_EV)), np.nan)
        for smiles, result in results.items():
            curves[energies.index.get_loc(smiles)] = ab_initio.total(result, ENERGIES_EV)
        return cls(energies, rough.reindex(molecules), curves)

    @cached_property
    def graphs(self) -> Graphs:
        return Graphs.from_smiles(self.energies.index.tolist())

    @cached_property
    def computed(self) -> NDArray[np.bool_]:
        return self.energies["computed"].notna().to_numpy()

    @cached_property
    def _likeness(self) -> NDArray[np.float64]:
        return spreading.likeness(self.graphs, self.graphs.take(self.computed))

    def spread(self, usable: NDArray[np.bool_]) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """The ionization energies and curves that the `usable` molecules' ab initio labels suggest for all."""
        computed = self.energies["computed"].where(usable).to_numpy()
        return (
            spreading.spread_energies(self.graphs, self.rough, computed),
            spreading.spread_curves(self._likeness[:, usable[self.computed]], usable & self.computed, self.curves),
        )


def fit_network(
    labels: Labels, usable: NDArray[np.bool_], shape: Shape, schedule: Schedule, progress: Callable[[int, int], None]
) -> GraphNetwork:
    """On the molecules of `labels` that are `usable`."""
    spread_energies, spread_curves = labels.spread(usable)
    well_labelled = labels.energies.notna().any(axis=1).to_numpy()
    energies = labels.energies.assign(spread=np.where(well_labelled, np.nan, spread_energies))
    targets = torch.tensor(energies.to_numpy(), dtype=torch.float32)

    # A curve is learnt from its own threshold, so that it need not make up for an error in the predicted one.
    thresholds = torch.tensor(energies.bfill(axis=1).iloc[:, 0].to_numpy(), dtype=torch.float32)
    electrons = orbitals.Electrons(*map(torch.from_numpy, orbitals.Electrons.of(labels.graphs)))
    bands = torch.from_numpy(orbitals.band_curves(ENERGIES_EV))
    outer = torch.from_numpy(orbitals.outer_curves(ENERGIES_EV, thresholds.numpy()))
    curves = torch.tensor(np.where(labels.computed[:, None], labels.curves, spread_curves), dtype=torch.float32)
    floors = _FLOOR * curves.amax(1, keepdim=True) + 1e-3
    log_curves = (curves + floors).log()
    curve_weights = torch.where(torch.tensor(labels.computed), _CURVE_WEIGHT, _SPREAD_CURVE_WEIGHT)[:, None]

    with torch.random.fork_rng([]):
        torch.manual_seed(schedule.seed)
        network = GraphNetwork(shape).drawn()

    def loss(batch: Batch) -> Tensor:
        outputs = network(batch)
        rows, vertical = batch.rows, orbitals.ionization_energies(outputs, batch)
        shares = batch.shares(-orbitals.site_energies(outputs).detach() / orbitals.SOFTNESS_EV)
        offset = batch.sum(shares * outputs[:, orbitals.ROUGH_OFFSET])
        relaxation = batch.sum(shares * 0.4 * functional.softplus(outputs[:, orbitals.RELAXATION]))
        predicted = torch.stack([vertical, vertical, vertical - relaxation, vertical + offset], 1)
        curve = orbitals.totals(outputs, batch, electrons, thresholds[rows], bands, outer[rows])
        return (
            len(_WEIGHTS) * labelled_loss(predicted, targets[rows], 0.15, _WEIGHTS)
            + _OFFSET_PENALTY * offset.square().mean()
            + labelled_loss((curve + floors[rows]).log(), log_curves[rows], 0.01, curve_weights[rows])
        )

    rows = np.repeat(np.arange(len(usable)), usable * np.where(well_labelled, _REPEATS, 1))
    fit(network.weights().values(), labels.graphs, loss, schedule, rows, progress)
    return network.map(as_numpy)
