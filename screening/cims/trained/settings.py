"""What a recipe can set."""

from typing import Annotated, Any, Literal, TypeVar

from pydantic import BaseModel, ConfigDict, Field, PositiveInt, field_validator

from screening.cims.trained.descriptors import Descriptor, ManyBody, Topological

PAPER_DESCRIPTORS = ("RDKitPROP", "TopFP", "MACCS", "CM", "MBTR")
COMBINED, AVERAGE = "combined", "average"
DESCRIPTORS = (*PAPER_DESCRIPTORS, COMBINED)

_Value = TypeVar("_Value")
_Choices = Annotated[list[_Value], Field(min_length=1)]
_Positive = Annotated[float, Field(ge=1e-6, le=1e6)]


class _Table(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class ForestSearch(_Table):
    draws: PositiveInt = 2  # Of a descriptor's settings and a leaf size. Each is tried with all of the rest.
    min_samples_leaf: _Choices[PositiveInt] = [1, 2, 3]
    trees: _Choices[Annotated[int, Field(ge=1, le=5_000)]] = [100]
    max_depth: _Choices[PositiveInt] = [6, 12, 24, 100]
    min_samples_split: _Choices[Annotated[int, Field(ge=2)]] = [2, 5, 10]


class RidgeSearch(_Table):
    draws: PositiveInt = 12  # Of a descriptor's settings and a sigma. Each is tried with every regularisation.
    sigma: _Choices[_Positive] = [0.5, 0.8, 1.2, 2.5]
    regularisation: _Choices[_Positive] = [0.01, 0.03, 0.1, 0.3, 1, 3]


class DescriptorSearch(_Table):
    draws: PositiveInt = 3  # Of each descriptor's settings.
    TopFP: dict[str, _Choices[Any]] = {"bits": [1024, 2048, 4096], "longest_path": [3, 5, 7], "bits_per_path": [1, 2]}
    MBTR: dict[str, _Choices[Any]] = {
        "sigma_2": [0.02, 0.05, 0.1],
        "sigma_3": [0.05, 0.1, 0.2],
        "weight_2": [0.2, 0.5, 1.0],
        "weight_3": [0.6, 0.8, 1.0],
    }
    fingerprint_weight: _Choices[_Positive] = [0.3, 1.5, 6]  # In `combined`, whose other three parts weigh 1 each.

    @field_validator("TopFP", "MBTR")
    @classmethod
    def _check(cls, choices: dict[str, list[Any]], field: Any) -> dict[str, list[Any]]:
        kind: type[Descriptor] = Topological if field.field_name == "TopFP" else ManyBody
        fixed = {"elements": (1,)} if kind is ManyBody else {}
        for key, values in choices.items():
            if key in ("name", *fixed):
                raise ValueError(f"{key} cannot be set")
            for value in values:
                kind.model_validate(fixed | {key: value})
        return choices


class Settings(_Table):
    descriptors: _Choices[Literal["RDKitPROP", "TopFP", "MACCS", "CM", "MBTR", "combined"]] = list(DESCRIPTORS)  # type: ignore[arg-type]
    average: bool = True  # Also try the mean of each two descriptors' models.
    min_mass: float = Field(default=0, ge=0)
    max_mass: float = Field(default=float("inf"), gt=0)
    splits: int = Field(default=5, ge=1, le=5)  # Each tests on another fifth.
    folds: int = Field(default=5, ge=2, le=8)
    curve_points: int = Field(default=6, ge=1, le=20)
    tsne_iterations: int = Field(default=1_000, ge=300, le=20_000)
    seed: int = Field(default=0, ge=0, lt=2**32)
    descriptor_search: DescriptorSearch = DescriptorSearch()
    forest: ForestSearch = ForestSearch()
    ridge: RidgeSearch = RidgeSearch()


class Recipe(_Table):
    model: Literal["trained"] = "trained"
    settings: Settings = Settings()


BUILT_IN: dict[str, dict[str, Any]] = {
    "default": {},
    "paper": {
        "settings": {
            "descriptors": list(PAPER_DESCRIPTORS),
            "average": False,
            "min_mass": 120,
            "max_mass": 600,
            "tsne_iterations": 5_000,
            "descriptor_search": {"draws": 5},
            "forest": {"draws": 5, "trees": [100, 200, 300]},
            "ridge": {"draws": 20},
        }
    },
}
