"""The 166 public MACCS keys (Durant et al. 2002), as RDKit defines them. Column 0 is key 1."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from rdkit import Chem
from rdkit.Chem import MACCSkeys, rdMolDescriptors

KEYS = 166


def maccs_keys(molecules: Sequence[Chem.Mol]) -> NDArray[np.float32]:
    text = "".join(rdMolDescriptors.GetMACCSKeysFingerprint(each).ToBitString()[1:] for each in molecules)
    return (np.frombuffer(text.encode(), np.uint8) == ord("1")).astype(np.float32).reshape(-1, KEYS)


def maccs_counts(molecules: Sequence[Chem.Mol]) -> NDArray[np.float32]:
    """How often each key's group occurs. The three keys that are not substructures count once."""
    counts = maccs_keys(molecules)
    for key, (smarts, _) in MACCSkeys.smartsPatts.items():
        if smarts != "?":
            pattern = Chem.MolFromSmarts(smarts)
            counts[:, key - 1] = [len(molecule.GetSubstructMatches(pattern)) for molecule in molecules]
    return counts
