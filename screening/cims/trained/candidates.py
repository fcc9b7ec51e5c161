"""The random search: the settings that are tried for each descriptor. Every split tries the same."""

from collections import Counter
from itertools import cycle, islice, product
from typing import Any

import numpy as np
from sklearn.model_selection import ParameterGrid, ParameterSampler

from screening.cims.trained import descriptors as kinds
from screening.cims.trained.descriptors import Compounds, Descriptor
from screening.cims.trained.members import ForestSettings, RidgeSettings
from screening.cims.trained.settings import COMBINED, Settings
from screening.cims.trained.targets import DETECTION

# The trials for each member of a model, which averages the best of each.
Candidate = list[list[Any]]
_Inputs = dict[str, Any]

_SUMMARIES = (kinds.Properties(), kinds.Charges(), kinds.Sites())


def needs_geometry(settings: Settings) -> bool:
    return bool({"CM", "MBTR"} & set(settings.descriptors))


def candidate(name: str, target: str, compounds: Compounds, settings: Settings) -> Candidate:
    inputs: list[_Inputs]
    if name != COMBINED:
        inputs = [{"descriptors": (descriptor,)} for descriptor in _variants(name, compounds, settings)]
        return [_forests(inputs, settings) if target == DETECTION else _ridges(inputs, settings)]
    inputs = [
        {"descriptors": (*_SUMMARIES, kinds.Circular()), "weights": (1, 1, 1, weight), "logistic": target == DETECTION}
        for weight in settings.descriptor_search.fingerprint_weight
    ]
    forests = _forests([{"descriptors": _SUMMARIES, "extra_random": True}], settings)
    return [_ridges(inputs, settings), forests] if target == DETECTION else [_ridges(inputs, settings)]


def descriptors_of(members: Candidate) -> list[Descriptor]:
    return list(dict.fromkeys(each for trials in members for trial in trials for each in trial.descriptors))


def _variants(name: str, compounds: Compounds, settings: Settings) -> list[Descriptor]:
    search = settings.descriptor_search
    if name == "TopFP":
        return [kinds.Topological(**drawn) for drawn in _drawn(search.TopFP, search.draws, settings.seed)]
    if name == "MBTR":
        counts = Counter(number for each in compounds.geometries for number in np.unique(each.numbers).tolist())
        elements = tuple(sorted(number for number, _ in counts.most_common(kinds.MOST_TENSOR_ELEMENTS)))
        return [
            kinds.ManyBody(elements=elements, **drawn) for drawn in _drawn(search.MBTR, search.draws, settings.seed)
        ]
    if name == "CM":
        largest = max(len(each.numbers) for each in compounds.geometries)
        return [kinds.Coulomb(atoms=min(largest, kinds.MOST_MATRIX_ATOMS))]
    return [kinds.Maccs() if name == "MACCS" else kinds.Properties()]


def _forests(inputs: list[_Inputs], settings: Settings) -> list[ForestSettings]:
    search = settings.forest
    return [
        ForestSettings(**each, min_samples_leaf=leaf, trees=trees, max_depth=depth, min_samples_split=split)
        for each, leaf in _pairs(inputs, search.min_samples_leaf, search.draws, settings.seed)
        for trees, depth, split in product(search.trees, search.max_depth, search.min_samples_split)
    ]


def _ridges(inputs: list[_Inputs], settings: Settings) -> list[RidgeSettings]:
    search = settings.ridge
    return [
        RidgeSettings(**each, sigma=sigma, regularisation=regularisation)
        for each, sigma in _pairs(inputs, search.sigma, search.draws, settings.seed)
        for regularisation in search.regularisation
    ]


def _pairs(inputs: list[_Inputs], values: list[Any], draws: int, seed: int) -> list[tuple[_Inputs, Any]]:
    """Random pairs, which use the inputs in turn, so that even two draws compare two of them."""
    random, values = np.random.default_rng(seed), list(dict.fromkeys(values))
    shares = Counter(islice(cycle(range(len(inputs))), draws))
    return [
        (inputs[at], values[drawn]) for at, share in shares.items() for drawn in random.permutation(len(values))[:share]
    ]


def _drawn(choices: dict[str, list[Any]], draws: int, seed: int) -> list[dict[str, Any]]:
    return list(ParameterSampler(choices, min(draws, len(ParameterGrid(choices))), random_state=seed))
