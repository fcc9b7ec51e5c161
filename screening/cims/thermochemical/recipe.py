"""The settings of a thermochemical model: which molecules are labelled, and how the networks are fitted."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt


class _Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class Sample(_Settings):
    """The first `count` structures of a file that fit, in the order of their hashes."""

    file: str
    count: NonNegativeInt
    atoms: tuple[PositiveInt, PositiveInt]  # The fewest and the most, without hydrogens.
    smarts: str = "*"  # What each must contain.
    without: str = "[#0]"  # What none may.
    radicals: bool = False  # Take radicals too, as their closed-shell analogues.
    substituent: str | None = None  # SMILES of a group to put in the place of one hydrogen.


class Fitting(_Settings):
    networks: int = Field(default=5, ge=2)
    width: PositiveInt = 32
    layers: PositiveInt = 2
    epochs: PositiveInt = 130
    batch_size: PositiveInt = 64
    rate: PositiveFloat = 0.006
    weight_decay: NonNegativeFloat = 0.3
    site_weight: NonNegativeFloat = 0.7
    measured_weight: PositiveFloat = 2.5
    restraint: NonNegativeFloat = 0.3  # On how far a site may depart from its corrected xTB energy.


class Recipe(_Settings):
    model: Literal["thermochemical"]
    seed: int = 0
    proton_affinities: str
    acidities: str
    formation_enthalpies: str
    held_out: Sample
    reported: PositiveInt  # How many of `held_out` get a DFT label.
    dft: list[Sample]
    xtb: list[Sample]
    fitting: Fitting = Fitting()

    @property
    def files(self) -> list[str]:
        samples = (self.held_out, *self.dft, *self.xtb)
        return [self.proton_affinities, self.acidities, self.formation_enthalpies, *(each.file for each in samples)]
