"""What a trained model's manifest.json holds."""

from typing import Literal

from pydantic import BaseModel, Field

from screening.cims.trained.members import AnySettings


class Part(BaseModel):
    """The model of one reagent's detection or signal: the mean of its members."""

    descriptor: str
    members: dict[str, AnySettings] = Field(min_length=1)  # By file.
    compounds: int


class SignalPart(Part):
    reach: float = Field(ge=0, allow_inf_nan=False)  # Half of the interval.
    median: float


class ReagentEntry(BaseModel):
    name: str
    ion: str | None
    basis: str = Field(pattern="^trained")
    detection: Part | None = None
    signal: SignalPart | None = None
    domain: str  # A file.
    trained_on: dict[str, int]  # The number of compounds with each kind of atom and bond.

    @property
    def parts(self) -> list[Part]:
        return [part for part in (self.detection, self.signal) if part]

    @property
    def files(self) -> list[str]:
        return [self.domain, *(file for part in self.parts for file in part.members)]


class Manifest(BaseModel):
    kind: Literal["trained"] = "trained"
    files: list[str]
    descriptors: int  # Their version.
    rdkit: str
    reagents: list[ReagentEntry] = Field(min_length=1)
