"""What a lake records of each stage, and the stages that follow from it."""

from collections.abc import Callable
from os import PathLike

from screening.cims import models as cims
from screening.cross_sections.fast import models as cross_sections
from screening.cross_sections.species import FAST, recorded
from screening.ei import models as ei
from screening.errors import ScreeningError
from screening.lake.records import MEASURED, PARSE
from screening.model_folders import Pinned
from screening.pipeline.job import Job
from screening.pipeline.stages.base import Stage
from screening.pipeline.stages.cims import PredictCims
from screening.pipeline.stages.cross_sections import CrossSections
from screening.pipeline.stages.ei import PredictSpectra
from screening.pipeline.stages.measured import DescribeRecords, StoreSpectra
from screening.pipeline.stages.parse import Parse

Settings = dict[str, dict[str, str]]
FAMILIES = {family.stage: family for family in (ei.MODELS, cims.MODELS, cross_sections.MODELS)}


def settled(job: Job, stored: Settings, created_by: str = "") -> Settings:
    """The settings of a lake's stages and of those that the job adds. A difference between the two is refused."""
    if stored and job.measured != (measured := stored.get("ei", {}).get("model") == MEASURED):
        kind, remedy = ("measured", "add --measured") if measured else ("predicted", "drop --measured")
        raise refusal(job, f"holds {kind} spectra", remedy)
    if job.measured:
        return {"ei": {"model": MEASURED}}
    settings = {
        stage: _model(job, stage, stored.get(stage), created_by)
        for stage in FAMILIES
        if stage in stored or stage in job.chosen_stages
    }
    if "cross-sections" in settings:
        settings["cross-sections"] |= _cross_sections(job, stored.get("cross-sections"))
    return settings


def stages_of(settings: Settings, locate: Callable[[str], str | PathLike[str] | None]) -> dict[str, Stage]:
    """In the order in which they run. `locate` gives the folder of a stage's model, unless it is shipped."""
    if settings.get("ei", {}).get("model") == MEASURED:
        return {PARSE: DescribeRecords(), "ei": StoreSpectra()}
    models = {stage: Pinned(locate(stage) or each["model"], each["digest"]) for stage, each in settings.items()}
    stages: list[Stage] = [Parse()]
    if "ei" in models:
        stages.append(PredictSpectra(models["ei"]))
    if "cims" in models:
        stages.append(PredictCims(models["cims"]))
    if chosen := settings.get("cross-sections"):
        stages.append(CrossSections(models["cross-sections"], chosen["method"], chosen["species"]))
    return {stage.name: stage for stage in stages}


def refusal(job: Job, difference: str, remedy: str) -> ScreeningError:
    return ScreeningError(f"{job.out} {difference}: {remedy}, or give --out a new folder.")


def _model(job: Job, stage: str, stored: dict[str, str] | None, created_by: str) -> dict[str, str]:
    family, asked = FAMILIES[stage], job.model(stage)
    if stored is None:
        return family.identity(asked or "default")
    # A lake keeps a copy of a user's model, but a shipped one may have changed with the version.
    model = asked or (stored["model"] if stored["model"] in family.shipped else None)
    if model and (wanted := family.identity(model))["digest"] != stored["digest"]:
        raise refusal(
            job,
            f"was built with the {stage} model {stored['model']} ({stored['digest'][:8]}), "
            f"not {wanted['model']} ({wanted['digest'][:8]})",
            f"leave --{stage}-model out" if asked else f"use {created_by}",
        )
    return dict(stored)


def _cross_sections(job: Job, stored: dict[str, str] | None) -> dict[str, str]:
    method = job.method or (stored["method"] if stored else FAST)
    if stored and method != stored["method"]:
        raise refusal(job, f"holds cross sections by the {stored['method']} method", "leave --method out")
    if job.species is None:
        return {"method": method, "species": stored["species"] if stored else ""}
    species = recorded(job.species, method)
    if stored and species != stored["species"]:
        raise refusal(job, "was built with other data of yours on its species", "leave --species out")
    return {"method": method, "species": species}
