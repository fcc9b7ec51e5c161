"""DScribe's many-body tensor representation (Huo and Rupp 2022): inverse distances (k = 2) and cosines (k = 3)."""

import warnings
from collections.abc import Sequence

import numpy as np
from dscribe.descriptors import MBTR
from numpy.typing import NDArray

from screening.chem.conformers import Geometry
from screening.chem.descriptors.atoms import ase_atoms

_LEAST_WEIGHT = 1e-3


def many_body_tensor(
    geometries: Sequence[Geometry],
    elements: Sequence[int],
    points: int = 12,
    sigma_2: float = 0.05,
    sigma_3: float = 0.1,
    weight_2: float = 0.5,
    weight_3: float = 0.6,
) -> NDArray[np.float32]:
    """Both terms side by side, each of unit length unless it is empty. Atoms of other elements are left out.

    Sigma is a term's broadening, and weight the rate at which it falls with distance, in 1/Å.
    """
    terms = [
        _term(geometries, elements, "inverse_distance", (0, 1.1), points, sigma_2, weight_2),
        _term(geometries, elements, "cosine", (-1, 1), points, sigma_3, weight_3),
    ]
    return np.hstack(terms)


def _term(
    geometries: Sequence[Geometry],
    elements: Sequence[int],
    function: str,
    span: tuple[float, float],
    points: int,
    sigma: float,
    weight: float,
) -> NDArray[np.float32]:
    term = MBTR(
        species=list(elements),
        geometry={"function": function},
        grid={"min": span[0], "max": span[1], "n": points, "sigma": sigma},
        weighting={"function": "exp", "scale": weight, "threshold": _LEAST_WEIGHT},
    )
    values = np.zeros((len(geometries), term.get_number_of_features()), np.float32)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="dscribe")  # It calls deprecated parts of ASE.
        for row, (numbers, positions) in zip(values, geometries, strict=True):
            listed = np.isin(numbers, elements)
            if listed.sum() >= term.k:
                row[:] = term.create_single(ase_atoms(numbers[listed], positions[listed]))
    # DScribe's own norm gives NaN for an empty term.
    lengths = np.linalg.norm(values, axis=1, keepdims=True)
    return np.divide(values, lengths, values, where=lengths > 0)
