"""The settings of `train cross-sections`. The defaults are those of the shipped model."""

from pydantic import BaseModel, ConfigDict, Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt


class _Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class Labelling(_Settings):
    molecules: int = Field(default=642, ge=50)
    # The share of the molecules that goes to each class of size, keyed by its largest size.
    shares: dict[PositiveInt, PositiveFloat] = Field(
        default={2: 4, 3: 12, 4: 14, 5: 15, 6: 15, 7: 14, 8: 10, 9: 6, 10: 4, 12: 3.5, 15: 1.8, 20: 0.7}, min_length=1
    )


class RoughLabelling(Labelling):
    molecules: int = Field(default=4100, ge=50)
    shares: dict[PositiveInt, PositiveFloat] = Field(
        default={4: 10, 7: 22, 10: 24, 14: 23, 18: 12, 24: 6.5, 34: 2.5}, min_length=1
    )


class NetworkSettings(_Settings):
    width: PositiveInt = 40
    layers: PositiveInt = 3
    epochs: PositiveInt = 45
    batch_size: PositiveInt = 64
    rate: PositiveFloat = 6e-3
    weight_decay: NonNegativeFloat = 0.05


class ThresholdSettings(_Settings):
    teachers: PositiveInt = 6
    width: int = Field(default=32, ge=2)
    steps: PositiveInt = 1200
    rate: PositiveFloat = 0.01
    weight_decay: NonNegativeFloat = 0.03
    dropout: float = Field(default=0.2, ge=0, lt=1)


class Recipe(_Settings):
    seed: NonNegativeInt = 0
    # Each fold of the report costs a training of its own.
    report: bool = True
    ab_initio: Labelling = Labelling()
    rough: RoughLabelling = RoughLabelling()
    network: NetworkSettings = NetworkSettings()
    thresholds: ThresholdSettings = ThresholdSettings()
