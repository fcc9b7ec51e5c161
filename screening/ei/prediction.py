"""What every spectrum model takes and gives."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from screening.chem.graphs import Graphs

# Ions with a smaller branching ratio add to the spectrum but are not listed.
ION_CUTOFF = 0.001


@dataclass(frozen=True)
class Ions:
    """Singly charged fragment ions, ordered by molecule. Isotopologues are one ion."""

    molecule: NDArray[np.int32]  # The index in the batch.
    counts: NDArray[np.uint8]  # The formula, over `chem.formulas.ELEMENTS`.
    branching_ratio: NDArray[np.float32]  # The share of the molecule's ion current, at least ION_CUTOFF.


@dataclass(frozen=True)
class Prediction:
    """One entry for each molecule of the batch, rejected or not."""

    reasons: NDArray[np.object_]  # Why there is no spectrum, as `kind` or `kind: detail`; else None.
    spectra: NDArray[np.float32]  # Column m is nominal m/z m; the base peak is 1. Zeros for a reject.
    ions: Ions
    confidence: NDArray[np.float32]  # The cosine to expect against a measurement; NaN if unknown.
    outside_domain: NDArray[np.object_]  # Chemistry that training lacked, such as "peroxide"; else None.


class SpectrumModel(Protocol):
    def predict(self, graphs: Graphs) -> Prediction: ...
