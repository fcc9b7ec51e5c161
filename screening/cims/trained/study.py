"""One split's work for one descriptor: search on the training part, then score on the test part."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np

from screening.cims.trained import forests, ridges
from screening.cims.trained.candidates import Candidate
from screening.cims.trained.descriptors import Matrices
from screening.cims.trained.members import Forest, Member, mean_prediction
from screening.cims.trained.settings import AVERAGE, Settings
from screening.cims.trained.targets import DETECTION, Target, detection_scores, half_width, signal_scores

_LEARNERS: dict[str, Any] = {"forest": forests, "ridge": ridges}


@dataclass(frozen=True, eq=False)
class Search:
    """What cross-validation within a training part says. Every choice is made from this alone."""

    training: Target
    losses: list[np.ndarray]  # Of each member's trials; for an average, of each pair of descriptors.
    best: list[Any]  # Each member's settings.
    predicted: np.ndarray  # The members' mean, out of fold.

    @cached_property
    def loss(self) -> float:
        return self.training.loss(self.predicted)

    @property
    def reach(self) -> float:
        """Half of the interval."""
        return half_width(self.predicted - self.training.values)


@dataclass(frozen=True, eq=False)
class Outcome:
    descriptor: str
    split: int
    search: Search
    test: Target
    subsets: list[Target]  # Of the training part, by rising size. The last is all of it.
    predicted: np.ndarray  # For the test part, with one line for each subset.
    importance: np.ndarray | None = None  # Of a lone forest's features.

    def curve(self) -> Iterator[dict[str, float]]:
        for point, (subset, predicted) in enumerate(zip(self.subsets, self.predicted, strict=True), 1):
            if self.test.kind == DETECTION:
                scores = detection_scores(self.test.values, predicted)
            else:
                scores = signal_scores(self.test.values, predicted, self.search.reach, float(np.median(subset.values)))
            yield {"point": point, "training_size": len(subset.rows), **scores}


def study(
    target: Target, descriptor: str, split: int, candidate: Candidate, matrices: Matrices, settings: Settings
) -> Outcome:
    training, test = target.split(split, settings.seed)
    found, points = search(training, candidate, matrices, settings), settings.curve_points
    subsets, predicted = [training.subset((point + 1) / points, settings.seed) for point in range(points)], []
    for subset in subsets:
        members = fit(subset, found.best, matrices, settings.seed)
        predicted.append(mean_prediction(members, matrices, test.rows))
    fitted = members[0][1]
    importance = fitted.importance if isinstance(fitted, Forest) else None
    return Outcome(descriptor, split, found, test, subsets, np.array(predicted), importance)


def best_average(outcomes: list[Outcome]) -> Outcome:
    """Of one split: the mean of all members of two descriptors, for the pair that cross-validates best."""
    first, pairs = outcomes[0], list(combinations(outcomes, 2))

    def mean(pair: tuple[Outcome, ...], values: list[np.ndarray]) -> np.ndarray:
        return np.average(values, axis=0, weights=[len(each.search.best) for each in pair])

    out_of_fold = [mean(pair, [each.search.predicted for each in pair]) for pair in pairs]
    losses = np.array([first.search.training.loss(each) for each in out_of_fold])
    pair = pairs[losses.argmin()]
    members = [member for each in pair for member in each.search.best]
    found = Search(first.search.training, [losses], members, out_of_fold[losses.argmin()])
    return Outcome(
        AVERAGE, first.split, found, first.test, first.subsets, mean(pair, [each.predicted for each in pair])
    )


def search(training: Target, candidate: Candidate, matrices: Matrices, settings: Settings) -> Search:
    fold = training.folds(settings.folds, settings.seed)
    losses, best, outputs = [], [], []
    for trials in candidate:
        learner = _LEARNERS[trials[0].learner]
        predicted = list(learner.cross_validate(trials, matrices, training.rows, training.values, fold, settings.seed))
        losses.append(np.array([training.loss(each) for each in predicted]))
        best.append(trials[losses[-1].argmin()])
        outputs.append(predicted[losses[-1].argmin()])
    return Search(training, losses, best, np.mean(outputs, axis=0))


def fit(target: Target, members: list[Any], matrices: Matrices, seed: int) -> list[Member]:
    return [(each, _LEARNERS[each.learner].fit(each, matrices, target.rows, target.values, seed)) for each in members]
