"""The descriptors that a model can use, each with its settings, and a set of compounds that remembers them."""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import Annotated, Any, ClassVar, Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, Field
from rdkit import Chem

from screening.chem.conformers import Geometry, geometry
from screening.chem.descriptors import charges, circular, maccs, properties, sites, topological
from screening.errors import Rejected

# Raise it whenever a descriptor's values change.
VERSION = 1
# Embedding takes seconds beyond this.
MOST_EMBEDDED_ATOMS = 150
MOST_MATRIX_ATOMS = 150
MOST_TENSOR_ELEMENTS = 12

_Positive = Annotated[float, Field(gt=0, le=10)]


class Descriptor(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    name: str
    NEEDS_GEOMETRY: ClassVar = False
    # For a kernel: counts and sizes are compressed, and columns in different units are standardised as well.
    COMPRESSED: ClassVar = False
    STANDARDISED: ClassVar = False
    FUNCTION: ClassVar[Callable[..., np.ndarray]]

    def compute(self, compounds: "Compounds") -> np.ndarray:
        return type(self).FUNCTION(compounds.molecules, **self.settings)

    @property
    def settings(self) -> dict[str, Any]:
        return self.model_dump(exclude={"name"})


class Properties(Descriptor):
    name: Literal["RDKitPROP"] = "RDKitPROP"
    FUNCTION = properties.properties
    COMPRESSED = STANDARDISED = True


class Topological(Descriptor):
    name: Literal["TopFP"] = "TopFP"
    bits: int = Field(2048, ge=64, le=16_384)
    longest_path: int = Field(7, ge=1, le=10)
    bits_per_path: int = Field(2, ge=1, le=16)
    FUNCTION = topological.topological_fingerprint


class Maccs(Descriptor):
    name: Literal["MACCS"] = "MACCS"
    FUNCTION = maccs.maccs_keys


class Coulomb(Descriptor):
    name: Literal["CM"] = "CM"
    atoms: int = Field(ge=1, le=MOST_MATRIX_ATOMS)
    NEEDS_GEOMETRY = True

    def compute(self, compounds: "Compounds") -> np.ndarray:
        from screening.chem.descriptors.coulomb import coulomb_matrix

        return coulomb_matrix(compounds.geometries, self.atoms)


class ManyBody(Descriptor):
    name: Literal["MBTR"] = "MBTR"
    elements: tuple[Annotated[int, Field(ge=1, le=118)], ...] = Field(min_length=1, max_length=MOST_TENSOR_ELEMENTS)
    points: int = Field(12, ge=2, le=100)
    sigma_2: _Positive = 0.05
    sigma_3: _Positive = 0.1
    weight_2: _Positive = 0.5
    weight_3: _Positive = 0.6
    NEEDS_GEOMETRY = True

    def compute(self, compounds: "Compounds") -> np.ndarray:
        from screening.chem.descriptors.mbtr import many_body_tensor

        return many_body_tensor(compounds.geometries, **self.settings)


class Circular(Descriptor):
    name: Literal["Morgan"] = "Morgan"
    FUNCTION = circular.circular_counts
    COMPRESSED = True


class Charges(Descriptor):
    name: Literal["charges"] = "charges"
    FUNCTION = charges.charge_extremes
    COMPRESSED = STANDARDISED = True


class Sites(Descriptor):
    name: Literal["sites"] = "sites"
    FUNCTION = sites.site_counts
    COMPRESSED = True


AnyDescriptor = Annotated[
    Properties | Topological | Maccs | Coulomb | ManyBody | Circular | Charges | Sites, Field(discriminator="name")
]
# A descriptor's matrix for some compounds.
Matrices = dict[Descriptor, np.ndarray]


class Compounds:
    """Canonical SMILES, for which each descriptor is computed once."""

    def __init__(self, smiles: Sequence[str], geometries: Sequence[Geometry] = ()) -> None:
        self.smiles, self.geometries = list(smiles), list(geometries)
        self._matrices: Matrices = {}

    @cached_property
    def molecules(self) -> list[Chem.Mol]:
        return [Chem.MolFromSmiles(smiles) for smiles in self.smiles]

    def matrices(self, descriptors: Iterable[Descriptor]) -> Matrices:
        descriptors = list(descriptors)
        for descriptor in descriptors:
            if descriptor not in self._matrices:
                self._matrices[descriptor] = descriptor.compute(self)
        return {descriptor: self._matrices[descriptor] for descriptor in descriptors}

    def matrix(self, descriptor: Descriptor) -> np.ndarray:
        return self.matrices([descriptor])[descriptor]


def prepared(smiles: str, embed: bool) -> Geometry | str | None:
    """The reason if a compound cannot be described; else its UFF geometry, if that is asked for."""
    molecule = Chem.MolFromSmiles(smiles)
    if molecule is None:
        return "no descriptors: RDKit does not accept its valences"
    if not embed:
        return None
    if molecule.GetNumAtoms() > MOST_EMBEDDED_ATOMS:
        return f"no 3D structure: over {MOST_EMBEDDED_ATOMS} heavy atoms"
    try:
        return geometry(smiles, uff=True)
    except Rejected as reason:
        return str(reason)


def describable(smiles: Sequence[str], outcomes: Sequence[Geometry | str | None]) -> tuple[Compounds, np.ndarray]:
    """From the outcomes of `prepared`: the compounds that can be described, and for all a reason or None."""
    reasons = np.array([outcome if isinstance(outcome, str) else None for outcome in outcomes], object)
    kept = [each for each, reason in zip(smiles, reasons, strict=True) if not reason]
    return Compounds(kept, [outcome for outcome in outcomes if isinstance(outcome, Geometry)]), reasons
