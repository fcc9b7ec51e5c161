"""Where each measured spectrum's true structure ranks in a library of predictions."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice

import numpy as np
import pandas as pd

from screening.chem.graphs import Graphs
from screening.ei.dataset import Dataset
from screening.ei.prediction import SpectrumModel
from screening.progress import Progress
from screening.search.dense import score_matrix, score_pairs

# The work is queries times library, so a larger test set is sampled.
MOST_QUERIES = 5_000
# Equal predictions differ by rounding from batch to batch, and must still tie.
_TIE = 1e-6
_BLOCK = 512


def rank_true_structures(
    model: SpectrumModel,
    dataset: Dataset,
    decoys: Iterable[tuple[str, str]],
    progress: Progress,
) -> pd.DataFrame:
    """Each record's `rank` by the default search score, with no mass filter, and its `isomer_rank`.

    The library holds each key of the records and the decoys once. A tie counts against the true structure,
    and a reject ranks at infinity. A rank is NaN outside the sample, and an isomer rank where the library
    holds no isomer.
    """
    sample = np.sort(np.random.default_rng(0).permutation(len(dataset))[:MOST_QUERIES])
    queries = dataset.take(sample)
    measured, keys = queries.dense(), queries.records["key"].to_numpy(str)
    graphs = Graphs.from_smiles(queries.records["smiles"].tolist())
    formulas = _formula_codes(graphs)
    own = model.predict(graphs)
    to_beat = score_pairs(measured, own.spectra) - _TIE

    ahead, isomers, isomers_ahead = np.zeros((3, len(sample)), np.int64)
    entries = _distinct(chain(zip(dataset.records["key"], dataset.records["smiles"], strict=True), decoys))
    size = 0
    while block := list(islice(entries, _BLOCK)):
        progress(f"Searching the library ({size:,} so far)", size, None)
        block_keys, smiles = zip(*block, strict=True)
        graphs = Graphs.from_smiles(smiles)
        prediction = model.predict(graphs)
        held = pd.isna(prediction.reasons)
        rival = keys[:, None] != np.array(block_keys)[held]
        beaten = rival & (score_matrix(measured, prediction.spectra[held]) >= to_beat[:, None])
        isomer = rival & (formulas[:, None] == _formula_codes(graphs)[held])
        ahead += beaten.sum(axis=1)
        isomers += isomer.sum(axis=1)
        isomers_ahead += (beaten & isomer).sum(axis=1)
        size += len(block)

    first = np.where(pd.isna(own.reasons), 1, np.inf)
    ranks = {"rank": first + ahead, "isomer_rank": np.where(isomers > 0, first + isomers_ahead, np.nan)}
    return pd.DataFrame(ranks, index=sample)


def _distinct(entries: Iterable[tuple[str, str]]) -> Iterator[tuple[str, str]]:
    seen = set()
    for key, smiles in entries:
        if key not in seen:
            seen.add(key)
            yield key, smiles


def _formula_codes(graphs: Graphs) -> np.ndarray:
    """Equal for equal formulas."""
    return pd.util.hash_pandas_object(pd.DataFrame(graphs.counts), index=False).to_numpy()
