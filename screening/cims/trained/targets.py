"""What is learnt for each reagent, how its molecules are divided, and how predictions are scored."""

import hashlib
from dataclasses import dataclass

import numpy as np
import pandas as pd
from sklearn import metrics

from screening.cims.prediction import COVERAGE

DETECTION, SIGNAL = "detection", "signal"
METRICS = ("auc", "accuracy", "precision", "recall", "f1", "mae", "baseline_mae", "coverage")
# Of each kind, so that a test part has two and every fold one.
FEWEST_MOLECULES = 10
_PARTS = 5


@dataclass(frozen=True, eq=False)
class Target:
    reagent: str
    kind: str
    rows: np.ndarray  # Among all compounds of the study.
    values: np.ndarray  # 1 for detected and else 0, or log10 of a detected compound's signal.
    keys: np.ndarray  # Compounds with one key are one molecule, and are never parted.

    def take(self, which: np.ndarray) -> "Target":
        return Target(self.reagent, self.kind, self.rows[which], self.values[which], self.keys[which])

    def split(self, number: int, seed: int) -> tuple["Target", "Target"]:
        """The training part and the test part. Splits 0 to 4 each test on another fifth."""
        test = self._parts(_PARTS, f"{seed}") == number
        return self.take(~test), self.take(test)

    def folds(self, count: int, seed: int) -> np.ndarray:
        return self._parts(count, f"folds {seed}")

    def subset(self, share: float, seed: int) -> "Target":
        """A smaller share is part of a larger one, and has at least two molecules of each class."""
        rank, size = self._ranks(f"subsets {seed}")
        return self.take(rank < np.maximum(share * size, 2))

    def loss(self, predicted: np.ndarray) -> float:
        """What the search lowers."""
        if self.kind == DETECTION:
            return 1 - _auc(self.values, predicted)
        return float(np.abs(predicted - self.values).mean())

    def _parts(self, count: int, salt: str) -> np.ndarray:
        rank, size = self._ranks(salt)
        return rank * count // size

    def _ranks(self, salt: str) -> tuple[np.ndarray, np.ndarray]:
        """Each compound's place in a random order of the molecules of its class, and the size of that class."""
        order = [hashlib.sha256(f"{salt} {key}".encode()).hexdigest() for key in self.keys]
        _, molecule = np.unique(order, return_inverse=True)
        detected = (
            np.bincount(molecule, self.values) > 0 if self.kind == DETECTION else np.ones(molecule.max() + 1, bool)
        )
        rank = np.where(detected, detected.cumsum(), (~detected).cumsum()) - 1
        return rank[molecule], np.where(detected, detected.sum(), (~detected).sum())[molecule]


def targets_of(reagent: str, signals: pd.DataFrame, rows: np.ndarray) -> list[Target]:
    """Those that one reagent's signals are enough for."""
    signal, keys = signals["signal"].to_numpy(), signals["key"].to_numpy(str)
    detected = signal > 0
    seen, unseen = set(keys[detected]), set(keys) - set(keys[detected])
    targets = []
    if min(len(seen), len(unseen)) >= FEWEST_MOLECULES:
        targets.append(Target(reagent, DETECTION, rows, detected.astype(float), keys))
    # A column of 0 and 1 tells detection alone.
    if len(seen) >= FEWEST_MOLECULES and np.ptp(signal[detected]):
        targets.append(Target(reagent, SIGNAL, rows[detected], np.log10(signal[detected]), keys[detected]))
    return targets


def half_width(residuals: np.ndarray) -> float:
    """Of an interval that holds a new residual as often as COVERAGE says."""
    rank = int(np.ceil(COVERAGE * (len(residuals) + 1)))
    return float(np.sort(np.abs(residuals))[min(rank, len(residuals)) - 1])


def detection_scores(detected: np.ndarray, probability: np.ndarray) -> dict[str, float]:
    """A compound is called detected at a probability above one half."""
    called, detected = probability > 0.5, detected > 0
    precision, recall, f1, _ = metrics.precision_recall_fscore_support(
        detected, called, average="binary", zero_division=0
    )
    accuracy = float((called == detected).mean())
    return {
        "auc": _auc(detected, probability),
        "accuracy": accuracy,
        "precision": precision,
        "recall": recall,
        "f1": f1,
    }


def signal_scores(measured: np.ndarray, predicted: np.ndarray, reach: float, median: float) -> dict[str, float]:
    """`reach` is half of the interval. The baseline always answers `median`."""
    errors = np.abs(predicted - measured)
    return {
        "mae": errors.mean(),
        "baseline_mae": np.abs(measured - median).mean(),
        "coverage": (errors <= reach).mean(),
    }


def _auc(detected: np.ndarray, probability: np.ndarray) -> float:
    return float(metrics.roc_auc_score(detected, probability)) if 0 < detected.sum() < len(detected) else np.nan
