"""Morgan's circular fingerprint, as counts."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from rdkit import Chem
from rdkit.Chem import rdFingerprintGenerator

BINS = 2048
_GENERATOR = rdFingerprintGenerator.GetMorganGenerator(radius=2, fpSize=BINS)


def circular_counts(molecules: Sequence[Chem.Mol]) -> NDArray[np.float32]:
    """How often each hashed neighbourhood of up to two bonds occurs."""
    return np.array([_GENERATOR.GetCountFingerprintAsNumPy(each) for each in molecules], np.float32).reshape(-1, BINS)
