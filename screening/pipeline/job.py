"""The settings of a run, from a job file, flags or keyword arguments."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from screening.errors import ScreeningError
from screening.formats.recipes import read_toml
from screening.lake.records import STAGES

PARTITION_SIZE = 8192
_MODEL_SETTINGS = {stage: f"{stage.replace('-', '_')}_model" for stage in STAGES}
STAGE_OF_SETTING = {setting: stage for stage, setting in _MODEL_SETTINGS.items()}
STAGE_OF_SETTING |= {"derivatize": "ei", "method": "cross-sections", "species": "cross-sections"}


def _listed(value: Any) -> Any:
    names = value.split(",") if isinstance(value, str) else value
    return list(map(_name, names)) if isinstance(names, list | tuple) else value


def _name(value: Any) -> str:
    return "-".join(str(value).lower().replace("_", " ").split())


class Job(BaseModel):
    """A job file for `screening run`. Its paths are relative to the file, and flags override it."""

    model_config = ConfigDict(
        extra="forbid",
        alias_generator=lambda name: name.replace("_", "-"),
        populate_by_name=True,
        use_attribute_docstrings=True,
        coerce_numbers_to_str=True,
    )

    inputs: Annotated[list[str], BeforeValidator(lambda value: [value] if isinstance(value, str) else value)] = []
    """Compound files, or spectrum files with `measured`."""
    out: Annotated[str, Field(min_length=1)] | None = None
    """The lake's folder."""
    stages: (
        Annotated[list[Literal["ei", "cims", "cross-sections"]], BeforeValidator(_listed), Field(min_length=1)] | None
    ) = None
    """What to compute, besides the stages that the lake has. Unset: all three."""
    ei_model: str | None = None
    """default, paper, or a trained model's folder. Unset: the lake's own, or default for a new lake."""
    cims_model: str | None = None
    """default, or a trained model's folder. Unset: likewise."""
    cross_sections_model: str | None = None
    """default, or a trained model's folder. Unset: likewise."""
    method: Annotated[Literal["fast", "ab-initio", "ab-initio-totals"], BeforeValidator(_name)] | None = None
    """How cross sections are computed. Unset: as the lake does, or fast for a new lake."""
    species: str | list[dict[str, Any]] | None = None
    """Your own data for cross sections: a TOML file of [[species]] tables, or those tables. Unset: the lake's own."""
    derivatize: Annotated[Literal["tms", "meox-tms", "tbdms"], BeforeValidator(_name)] | None = None
    """Also predict these derivatives. Unset: as the lake does."""
    measured: bool = False
    """Store the inputs' measured spectra instead of predicting."""
    append: bool = False
    """Allow new inputs in an existing lake."""
    structure_column: str | None = None
    """The column of SMILES or InChI, if it has no usual name."""
    id_column: str | None = None
    """The column of ids, likewise."""
    name_column: str | None = None
    """The column of names, likewise."""
    workers: Annotated[int, Field(ge=1, le=1024)] | None = None
    """Processes in a local cluster. Unset: one for each core."""
    scheduler: str | None = None
    """The address of a running Dask scheduler, instead of a local cluster."""
    device: Literal["cpu", "cuda"] | None = None
    """Where the spectrum network runs. Unset: on the cluster's GPU workers, if it has any."""
    partition_size: Annotated[int, Field(ge=16, le=65_536, multiple_of=16)] | None = None
    """Rows in a partition. Unset: the lake's own, or 8192 for a new lake."""
    time_limit: Annotated[float, Field(gt=0, le=1_000_000)] | None = None
    """Seconds that one molecule may take in one stage before it is rejected. Unset: 60, or 3600 ab initio."""
    memory_limit: Annotated[float, Field(ge=0.25, le=10_000)] | None = None
    """Gigabytes that it may take, likewise. Unset: 2, or 8 ab initio."""

    @property
    def chosen_stages(self) -> list[str]:
        asked = set(self.stages or (["ei"] if self.measured else STAGES))
        if "cross-sections" in asked:  # Partial cross sections rest on the predicted ions.
            asked.add("ei")
        return [stage for stage in STAGES if stage in asked]

    def model(self, stage: str) -> str | None:
        return getattr(self, _MODEL_SETTINGS[stage])

    def limits(self, ab_initio: bool = False) -> tuple[float, float]:
        seconds, gigabytes = (3600, 8) if ab_initio else (60, 2)
        return float(self.time_limit or seconds), float(self.memory_limit or gigabytes)

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.workers and self.scheduler:
            raise ValueError("give workers or a scheduler, not both")
        if self.measured and (self.ei_model or self.derivatize):
            raise ValueError("measured spectra need no ei-model and cannot be derivatized")
        if self.measured and self.chosen_stages != ["ei"]:
            raise ValueError("a lake of measured spectra has no stage but ei")
        for setting, stage in STAGE_OF_SETTING.items():
            if getattr(self, setting) and stage not in self.chosen_stages:
                raise ValueError(f"{setting.replace('_', '-')} needs {stage} among the stages")
        return self


def make_job(file: Path | None = None, **settings: Any) -> Job:
    """Settings that are not None override the file's."""
    given = {name: value for name, value in settings.items() if value is not None}
    given |= {name: str(value.expanduser().absolute()) for name, value in given.items() if isinstance(value, Path)}
    if file is None:
        return _validated(given, "")
    stored = _read(file).model_dump(exclude_unset=True)
    if "workers" in given or "scheduler" in given:
        stored = {name: value for name, value in stored.items() if name not in ("workers", "scheduler")}
    return _validated(stored | given, "")


def _read(file: Path) -> Job:
    job = _validated(read_toml(file), f" in {file}")

    def beside(path: str) -> str:
        return (
            path if path == "-" or "://" in path else str(file.expanduser().absolute().parent / Path(path).expanduser())
        )

    job.inputs = list(map(beside, job.inputs))
    if job.out:
        job.out = beside(job.out)
    for setting in _MODEL_SETTINGS.values():
        if (model := getattr(job, setting)) not in (None, "default", "paper"):
            setattr(job, setting, beside(model))
    if isinstance(job.species, str):
        job.species = beside(job.species)
    for species in job.species if isinstance(job.species, list) else ():
        if isinstance(species.get("spectrum"), str):
            species["spectrum"] = beside(species["spectrum"])
    return job


def _validated(settings: dict[str, Any], where: str) -> Job:
    try:
        return Job.model_validate(settings)
    except ValidationError as error:
        first = error.errors()[0]
        name = f" {str(first['loc'][0]).replace('_', '-')}" if first["loc"] else "s"
        if first["type"] == "extra_forbidden":
            known = ", ".join(field.replace("_", "-") for field in Job.model_fields)
            raise ScreeningError(f"Unknown setting{name}{where}: the settings are {known}.") from None
        cause = first["msg"].removeprefix("Value error, ").replace("Input should", "it should")
        raise ScreeningError(f"Bad setting{name}{where}: {cause}.") from None
