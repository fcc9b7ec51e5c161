import numpy as np
import pandas as pd
import pytest

from screening.chem.formulas import MZ_COLUMNS
from screening.ei.dataset import Dataset, hash_keys
from screening.ei.evaluation import evaluate_model
from screening.ei.prediction import Prediction
from screening.progress import unreported


def dense(spectra):
    matrix = np.zeros((len(spectra), MZ_COLUMNS), np.float32)
    for row, peaks in zip(matrix, spectra, strict=True):
        row[list(peaks)] = list(peaks.values())
    return matrix


class Lookup:
    """A model with known answers. It rejects what it does not hold."""

    def __init__(self, spectra):
        self.spectra = spectra

    def predict(self, graphs):
        reasons = np.array([None if smiles in self.spectra else "unknown" for smiles in graphs.smiles], object)
        spectra = dense([self.spectra.get(smiles, {}) for smiles in graphs.smiles])
        return Prediction(reasons, spectra, None, spectra[:, 31], None)


@pytest.fixture(scope="module")
def result():
    measured = {"CCO": {31: 1}, "CCCO": {40: 1, 60: 1}, "CCCCO": {74: 1}}
    records = pd.DataFrame(
        {"smiles": list(measured), "nominal_mass": [46, 60, 374], "first_mz": [31, 40, 74], "last_mz": 1023}
    )
    dataset = Dataset.from_dense(records.assign(name="", key=records["smiles"]), dense(measured.values()))
    model = Lookup(
        {
            "CCO": {31: 1},
            "COC": {31: 1},
            "CO": {31: 1},
            "OCC": {31: 1},
            "CCCO": {20: 1, 40: 1, 60: 1},
            "CC(C)O": {45: 1},
        }
    )
    decoys = [("COC", "COC"), ("COC", "COC"), ("CO", "CO"), ("CCO", "OCC"), ("CC(C)O", "CC(C)O"), ("N", "N")]
    unusable = pd.DataFrame({"name": ["choline"], "reason": "permanent ion"})
    return evaluate_model(model, dataset, decoys, hash_keys(["CCO"]), unusable, unreported)


def test_a_reject_scores_nothing_and_still_counts(result):
    assert result.records["cosine"].tolist() == pytest.approx([1, (2 / 3) ** 0.5, 0, 0])
    assert result.records.loc[3, ["name", "rejected"]].tolist() == ["choline", "permanent ion"]
    everything = result.summary.set_index("subset").loc["all"]
    assert everything[["records", "rejected", "recall_1", "recall_10"]].tolist() == [4, 2, 0.25, 0.5]
    assert everything["mean_cosine"] == pytest.approx((1 + (2 / 3) ** 0.5) / 4)


def test_peaks_below_the_scan_count_only_over_all_masses(result):
    assert result.records.loc[1, "cosine_in_range"] == pytest.approx(1)
    assert result.records.loc[1, "dp_1_0.5"] == pytest.approx((5200 / 5600) ** 0.5)


def test_ties_count_against_the_truth_and_each_molecule_competes_once(result):
    assert result.records["rank"].tolist() == [3, 1, np.inf, np.inf]
    assert result.records["isomer_rank"].fillna(0).tolist() == [2, 1, 0, 0]


def test_subsets(result):
    sizes = result.summary.set_index("subset")["records"]
    assert sizes[["up to 300 Da", "above 300 Da", "seen in training", "unseen", "with O"]].tolist() == [
        2,
        1,
        1,
        2,
        3,
    ]
    assert "with N" not in sizes


def test_a_few_records_give_no_correlation(result):
    assert result.summary["confidence_correlation"].isna().all()  # Of two records, it would be 1 by chance.


def test_confidence_is_ranked_against_the_true_cosine():
    chains = ["C" * size for size in range(1, 21)]
    records = pd.DataFrame({"smiles": chains, "key": chains, "name": "", "nominal_mass": 99})
    dataset = Dataset.from_dense(records.assign(first_mz=1, last_mz=99), dense([{31: 1}] * 20))
    model = Lookup({chain: {31: len(chain) / 20, 43: 1} for chain in chains})
    result = evaluate_model(model, dataset, [], None, pd.DataFrame(), unreported)
    assert result.summary.loc[0, "confidence_correlation"] == pytest.approx(1)
