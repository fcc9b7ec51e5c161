"""How well a model predicts measured spectra, and how well its predictions identify them."""

from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd

from screening.chem.formulas import ELEMENTS, MZ_COLUMNS
from screening.chem.graphs import Graphs
from screening.ei.dataset import Dataset, hash_keys
from screening.ei.paper.features import HEAVIEST
from screening.ei.prediction import SpectrumModel
from screening.ei.ranking import rank_true_structures
from screening.progress import Progress
from screening.search.dense import score_pairs

_ALL_MZ = (1, MZ_COLUMNS - 1)
_BLOCK = 512
_FEWEST_CORRELATED = 20
_MASS_EDGES = (0, 100, 200, 300, 500, 1000)
_SCORES = ["cosine", "cosine_in_range", "dp_1_0.5"]


class Evaluation(NamedTuple):
    summary: pd.DataFrame  # One row for each subset of the records.
    records: pd.DataFrame  # One row for each record.
    # For the paper's model, on the records up to 300 Da: its table, and the cosines behind it. Else empty.
    comparison: pd.DataFrame
    member_cosines: pd.DataFrame


def evaluate_model(
    model: SpectrumModel,
    dataset: Dataset,
    decoys: Iterable[tuple[str, str]],
    training_keys: np.ndarray | None,
    unusable: pd.DataFrame,
    progress: Progress,
) -> Evaluation:
    """Score every record; a reject scores 0.

    `decoys` gives keys and SMILES. `unusable` has the `name` and `reason` of each further record whose structure
    was rejected on reading.
    """
    scored, members = [], []
    for block in dataset.blocks(_BLOCK):
        graphs, measured = Graphs.from_smiles(block.records["smiles"].tolist()), block.dense()
        scored.append(_score(model, block.records, graphs, measured))
        progress("Predicting", min(len(scored) * _BLOCK, len(dataset)), len(dataset))
        if compared := getattr(model, "compared", None):
            cosines = {
                name: score_pairs(measured, spectra, "cosine", _ALL_MZ) for name, spectra in compared(graphs).items()
            }
            members.append(pd.DataFrame(cosines)[block.records["nominal_mass"] <= HEAVIEST])
    records = pd.concat(scored, ignore_index=True).join(rank_true_structures(model, dataset, decoys, progress))
    if training_keys is not None:
        records["seen"] = np.isin(hash_keys(records["key"]), training_keys)
    if len(unusable):
        failed = unusable[["name"]].assign(rejected=unusable["reason"], rank=np.inf, **dict.fromkeys(_SCORES, 0.0))
        records = pd.concat([records, failed], ignore_index=True)

    summary = [{"subset": name, **_measures(records[rows])} for name, rows in _subsets(records).items() if rows.any()]
    member_cosines = pd.concat(members, ignore_index=True) if members else pd.DataFrame()
    return Evaluation(pd.DataFrame(summary), records, _comparison(member_cosines), member_cosines)


def _score(model: SpectrumModel, records: pd.DataFrame, graphs: Graphs, measured: np.ndarray) -> pd.DataFrame:
    prediction = model.predict(graphs)
    mz = np.arange(MZ_COLUMNS)
    scanned = (mz >= records["first_mz"].to_numpy()[:, None]) & (mz <= records["last_mz"].to_numpy()[:, None])
    scores = [
        score_pairs(measured, prediction.spectra, "cosine", _ALL_MZ),
        score_pairs(measured, prediction.spectra * scanned, "cosine", _ALL_MZ),
        score_pairs(measured, prediction.spectra, "dot:1,0.5", _ALL_MZ),
    ]
    return records[["name", "smiles", "key", "nominal_mass"]].assign(
        elements=[" ".join(np.compress(counts, ELEMENTS)) for counts in graphs.counts],
        rejected=prediction.reasons,
        **dict(zip(_SCORES, scores, strict=True)),
        confidence=np.where(pd.isna(prediction.reasons), prediction.confidence, np.nan),
    )


def _subsets(records: pd.DataFrame) -> dict[str, pd.Series]:
    mass, elements = records["nominal_mass"], records["elements"].fillna("")
    subsets = {
        "all": pd.Series(True, records.index),
        f"up to {HEAVIEST} Da": mass <= HEAVIEST,
        f"above {HEAVIEST} Da": mass > HEAVIEST,
    }
    if "seen" in records:
        subsets |= {"seen in training": records["seen"].eq(True), "unseen": records["seen"].eq(False)}
    subsets |= {f"{low + 1} to {high} Da": mass.between(low + 1, high) for low, high in pairwise(_MASS_EDGES)}
    subsets["hydrocarbons"] = elements == "C H"
    return subsets | {f"with {symbol}": elements.str.contains(rf"\b{symbol}\b") for symbol in ELEMENTS[2:]}


def _measures(records: pd.DataFrame) -> dict[str, float]:
    ranks, isomer_ranks = records["rank"].dropna(), records["isomer_rank"].dropna()
    rated = records[["confidence", "cosine"]].dropna()
    return {
        "records": len(records),
        "rejected": int(records["rejected"].notna().sum()),
        "mean_cosine": records["cosine"].mean(),
        "median_cosine": records["cosine"].median(),
        "cosine_in_range": records["cosine_in_range"].mean(),
        "dp_1_0.5": records["dp_1_0.5"].mean(),
        "recall_1": (ranks <= 1).mean(),
        "recall_10": (ranks <= 10).mean(),
        "with_isomers": len(isomer_ranks),
        "isomer_recall_1": (isomer_ranks <= 1).mean(),
        "isomer_recall_10": (isomer_ranks <= 10).mean(),
        "confidence_correlation": rated.corr("spearman", min_periods=_FEWEST_CORRELATED).iloc[0, 1],
    }


def _comparison(cosines: pd.DataFrame) -> pd.DataFrame:
    if cosines.empty:
        return pd.DataFrame()
    table = pd.DataFrame({"records": len(cosines), "mean_cosine": cosines.mean(), "median_cosine": cosines.median()})
    return table.rename_axis("model").reset_index()
