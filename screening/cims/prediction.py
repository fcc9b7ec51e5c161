"""What every CIMS model takes and gives."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from screening.cims.adducts import Adduct

if TYPE_CHECKING:
    from screening.chem.graphs import Graphs

# The share of signals that an interval is meant to hold.
COVERAGE = 0.9


class Reagent(NamedTuple):
    name: str
    adduct: Adduct | None  # None if the user did not say which ion it forms.
    basis: str  # `thermochemical`, or text that begins with `trained`.


@dataclass(frozen=True)
class Prediction:
    """One line for each molecule, rejected or not, and one column for each reagent. NaN is no value."""

    reasons: NDArray[np.object_]  # One for each molecule: why it has no result, as `kind: detail`; else None.
    p_detect: NDArray[np.floating]
    log_signal: NDArray[np.floating]  # To base 10.
    log_signal_low: NDArray[np.floating]
    log_signal_high: NDArray[np.floating]
    outside_domain: NDArray[np.object_]  # How the molecule is unlike the training set; else None.
    # One value for each molecule, by the name of the stored column.
    energetics: Mapping[str, NDArray[np.floating]] = field(default_factory=dict)


class CimsModel(Protocol):
    @property
    def reagents(self) -> tuple[Reagent, ...]: ...

    def predict(self, graphs: "Graphs") -> Prediction: ...
