"""One split's work for one descriptor: search on the training part, then score on the test part."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from screening.cims.trained import forests, ridges
from screening.cims.trained.candidates import Candidate
from screening.cims.trained.descriptors import Matrices
from screening.cims.trained.members import Forest, Member, mean_prediction
from screening.cims.trained.settings import Settings
from screening.cims.trained.targets import DETECTION, Target, detection_scores, half_width, signal_scores

_LEARNERS: dict[str, Any] = {"forest": forests, "ridge": ridges}


@dataclass(frozen=True, eq=False)
class Search:
    """What cross-validation within a training part says. Every choice is made from this alone."""

    losses: list[np.ndarray]  # Of each member's trials.
    best: list[Any]  # Each member's settings.
    loss: float  # Of the members' mean.
    reach: float  # Half of the interval.


@dataclass(frozen=True, eq=False)
class Outcome:
    descriptor: str
    split: int
    search: Search
    test: Target
    predicted: np.ndarray  # For the test part, from the whole training part.
    curve: list[dict[str, float]]  # Scores on the test part, by rising training size.
    importance: np.ndarray | None  # Of a lone forest's features.


def study(
    target: Target, descriptor: str, split: int, candidate: Candidate, matrices: Matrices, settings: Settings
) -> Outcome:
    training, test = target.split(split, settings.seed)
    found = search(training, candidate, matrices, settings)
    curve = []
    for point in range(1, settings.curve_points + 1):
        subset = training.subset(point / settings.curve_points, settings.seed)
        members = fit(subset, found.best, matrices, settings.seed)
        predicted = mean_prediction(members, matrices, test.rows)
        if target.kind == DETECTION:
            scores = detection_scores(test.values, predicted)
        else:
            scores = signal_scores(test.values, predicted, found.reach, float(np.median(subset.values)))
        curve.append({"point": point, "training_size": len(subset.rows), **scores})
    fitted = members[0][1]
    importance = fitted.importance if isinstance(fitted, Forest) else None
    return Outcome(descriptor, split, found, test, predicted, curve, importance)


def search(training: Target, candidate: Candidate, matrices: Matrices, settings: Settings) -> Search:
    fold = training.folds(settings.folds, settings.seed)
    losses, best, outputs = [], [], []
    for trials in candidate:
        learner = _LEARNERS[trials[0].learner]
        predicted = list(learner.cross_validate(trials, matrices, training.rows, training.values, fold, settings.seed))
        losses.append(np.array([training.loss(each) for each in predicted]))
        best.append(trials[losses[-1].argmin()])
        outputs.append(predicted[losses[-1].argmin()])
    mean = np.mean(outputs, axis=0)
    return Search(losses, best, training.loss(mean), half_width(mean - training.values))


def fit(target: Target, members: list[Any], matrices: Matrices, seed: int) -> list[Member]:
    return [(each, _LEARNERS[each.learner].fit(each, matrices, target.rows, target.values, seed)) for each in members]
