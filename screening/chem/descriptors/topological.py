"""RDKit's topological fingerprint: hashed subgraphs, after Daylight's."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from rdkit import Chem
from rdkit.Chem import rdFingerprintGenerator


def topological_fingerprint(
    molecules: Sequence[Chem.Mol], bits: int = 2048, longest_path: int = 7, bits_per_path: int = 2
) -> NDArray[np.float32]:
    generator = rdFingerprintGenerator.GetRDKitFPGenerator(
        maxPath=longest_path, fpSize=bits, numBitsPerFeature=bits_per_path
    )
    return np.array([generator.GetFingerprintAsNumPy(each) for each in molecules], np.float32).reshape(-1, bits)
