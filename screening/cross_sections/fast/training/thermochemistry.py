"""Fit the enthalpies of formulas and of molecules to a table of them."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from screening.chem.formulas import ELEMENTS, HYDROGEN
from screening.chem.graphs import Graphs
from screening.cross_sections.fast.thermochemistry import (
    BOUNDED,
    GRAPH_TERMS,
    Thermochemistry,
    formula_keys,
    formula_terms,
    graph_keys,
    graph_terms,
    unsaturation,
)
from screening.cross_sections.fast.training.tables import stacked
from screening.learning.regression import huber_fit

_HALOGENS = [ELEMENTS.index(symbol) for symbol in ("F", "Cl", "Br", "I")]


def fit_thermochemistry(enthalpies: pd.DataFrame) -> Thermochemistry:
    neutrals, cations = (_lowest(enthalpies[enthalpies["charge"] == charge]) for charge in (0, 1))
    trends = np.tile(_robust_fit(formula_terms(stacked(neutrals["counts"])), neutrals["energy"].to_numpy()), (2, 1))
    terms = formula_terms(stacked(cations["counts"]))
    trends[1, BOUNDED:] += _robust_fit(terms[:, BOUNDED:], cations["energy"].to_numpy() - terms @ trends[0])
    by_graph, corrections = _fit_graphs(enthalpies)
    for charge, table in enumerate([_or_in_pieces(_or_in_pieces(neutrals)), cations]):
        counts = stacked(table["counts"])
        residuals = table["energy"].to_numpy() - formula_terms(counts) @ trends[charge]
        # Pieces give only an upper limit, unless the atoms cannot be held together.
        telling = (
            table["counts"].isin(enthalpies["counts"])
            | (residuals < 0)
            | (np.array(list(map(unsaturation, counts))) < -0.5)
        )
        corrections = pd.concat([corrections, pd.Series(residuals, formula_keys(counts, charge))[telling.to_numpy()]])
    by_key = corrections.groupby(level=0).median()
    return Thermochemistry(
        by_graph.astype(np.float32), trends.astype(np.float32), by_key.index.to_numpy(), by_key.to_numpy(np.float32)
    )


def _lowest(enthalpies: pd.DataFrame) -> pd.DataFrame:
    return enthalpies.groupby("counts", as_index=False)["energy"].min()


def _or_in_pieces(lowest: pd.DataFrame) -> pd.DataFrame:
    """A small loss may leave as two neutrals, one of them of hydrogen and halogens alone, as H3 or CF5 must."""
    counts = stacked(lowest["counts"])
    skeleton = np.delete(counts, [HYDROGEN, *_HALOGENS], axis=1).sum(axis=1)
    small = (skeleton <= 1) & (counts[:, _HALOGENS].sum(axis=1) <= 4) & (counts[:, HYDROGEN] <= 4)
    piece = (skeleton == 0) & (counts.sum(axis=1) <= 2)
    energies = lowest["energy"].to_numpy()
    pairs = pd.DataFrame(
        {
            "counts": list(map(tuple, (counts[small, None] + counts[piece]).reshape(-1, len(ELEMENTS)).tolist())),
            "energy": (energies[small, None] + energies[piece]).ravel(),
        }
    )
    return _lowest(pd.concat([lowest, pairs]))


def _fit_graphs(enthalpies: pd.DataFrame) -> tuple[NDArray[np.float64], pd.Series]:
    """The coefficients, and the residuals by key."""
    lowest = enthalpies[enthalpies["charge"] == 0].groupby("smiles")["energy"].min()
    molecule, term, amount = graph_terms(Graphs.from_smiles(lowest.index.tolist()))
    terms = np.zeros((len(lowest), GRAPH_TERMS))
    np.add.at(terms, (molecule, term), amount)
    used, coefficients = terms.any(axis=0), np.zeros(GRAPH_TERMS)
    coefficients[used] = _robust_fit(terms[:, used], lowest.to_numpy())
    keys = graph_keys(molecule, term, amount, len(lowest))
    return coefficients, pd.Series(lowest.to_numpy() - terms @ coefficients, keys)


def _robust_fit(terms: NDArray[np.floating], energies: NDArray[np.floating]) -> NDArray[np.float64]:
    """The table's many exotic isomers count little."""
    return huber_fit(terms, energies, ridge=0.05, outlier=0.3, rounds=10)
