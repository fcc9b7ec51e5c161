"""Fit the network to ab initio orbitals and to ionization energies of three kinds."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from screening.chem.graphs import Graphs
from screening.cross_sections import ab_initio
from screening.cross_sections.fast import orbitals
from screening.learning.batches import Batch
from screening.learning.fitting import Schedule, fit, labelled_loss
from screening.learning.network import GraphNetwork, Shape

ENERGIES_EV = np.array([10.0, 11, 12, 13, 14, 15, 17, 20, 24, 30, 40, 55, 70, 100, 160, 300, 1000])
# Near threshold, errors count against this share of the curve's peak rather than against nothing.
_FLOOR = 0.03
_CURVE_WEIGHT = 15.0
_WEIGHTS = {"computed": 1.0, "vertical": 1.5, "adiabatic": 0.7, "rough": 1.0}
_OFFSET_PENALTY = 0.3
# How often an epoch shows a molecule that has better labels than rough ones.
_REPEATS = 3


@dataclass(frozen=True)
class Labels:
    energies: pd.DataFrame  # By SMILES, an ionization energy of each kind of _WEIGHTS, or NaN.
    curves: NDArray[np.float64]  # On ENERGIES_EV; NaN without an ab initio result.

    @classmethod
    def of(cls, results: Mapping[str, dict[str, Any]], measured: pd.DataFrame, rough: pd.Series) -> "Labels":
        by_kind = {
            "computed": pd.Series({smiles: result["ionization_energy_ev"] for smiles, result in results.items()}),
            "vertical": measured[~measured["adiabatic"]].groupby("smiles")["energy"].median(),
            "adiabatic": measured[measured["adiabatic"]].groupby("smiles")["energy"].median(),
            "rough": rough,
        }
        energies = pd.DataFrame(by_kind, dtype=float).sort_index()
        curves = np.full((len(energies), len(ENERGIES_EV)), np.nan)
        for smiles, result in results.items():
            curves[energies.index.get_loc(smiles)] = ab_initio.total(result, ENERGIES_EV)
        return cls(energies, curves)

    @cached_property
    def graphs(self) -> Graphs:
        return Graphs.from_smiles(self.energies.index.tolist())


def calibrated(rough: pd.DataFrame, results: Mapping[str, dict[str, Any]]) -> pd.Series:
    """The mix of the two rough energies that best gives these results' ionization energies.

    The energy difference falls too fast with a molecule's size, and the orbital's energy too slowly.
    """
    from sklearn.linear_model import HuberRegressor

    paired = rough[rough.index.isin(list(results))]
    line = HuberRegressor().fit(paired, [results[smiles]["ionization_energy_ev"] for smiles in paired.index])
    return pd.Series(line.predict(rough), rough.index)


def fit_network(
    labels: Labels, usable: NDArray[np.bool_], shape: Shape, schedule: Schedule, progress: Callable[[int, int], None]
) -> GraphNetwork:
    """On the molecules of `labels` that are `usable`."""
    energies = {kind: torch.tensor(labels.energies[kind].to_numpy(), dtype=torch.float32) for kind in _WEIGHTS}
    well_labelled = labels.energies.drop(columns="rough").notna().any(axis=1).to_numpy()
    energies["rough"][torch.tensor(well_labelled)] = torch.nan

    # A curve is learnt from its own threshold, so that it need not make up for an error in the predicted one.
    thresholds = energies["computed"].nan_to_num(10)
    electrons, bands = orbitals.Electrons.of(labels.graphs), orbitals.band_curves(ENERGIES_EV)
    outer = orbitals.outer_curves(ENERGIES_EV, thresholds.numpy())
    curves = torch.tensor(labels.curves, dtype=torch.float32)
    floors = _FLOOR * curves.nan_to_num(1).amax(1, keepdim=True)
    log_curves = (curves + floors).log()
    targets, weights = torch.stack(list(energies.values()), 1), torch.tensor(list(_WEIGHTS.values()))

    def loss(outputs: Tensor, batch: Batch) -> Tensor:
        rows, vertical = batch.rows, orbitals.ionization_energies(outputs, batch)
        shares = batch.weights(-orbitals.site_energies(outputs).detach() / orbitals.SOFTNESS_EV)
        offset = batch.sum(shares * outputs[:, orbitals.ROUGH_OFFSET])
        relaxation = batch.sum(shares * 0.4 * functional.softplus(outputs[:, orbitals.RELAXATION]))
        predicted = torch.stack([vertical, vertical, vertical - relaxation, vertical + offset], 1)
        curve = orbitals.totals(outputs, batch, electrons, thresholds[rows], bands, outer[rows])
        return (
            len(weights) * labelled_loss(predicted, targets[rows], 0.15, weights)
            + _OFFSET_PENALTY * offset.square().mean()
            + _CURVE_WEIGHT * labelled_loss((curve + floors[rows]).log(), log_curves[rows], 0.01)
        )

    rows = np.repeat(np.arange(len(usable)), usable * np.where(well_labelled, _REPEATS, 1))
    return fit(GraphNetwork(shape, schedule.seed), labels.graphs, loss, schedule, rows, progress)
