"""`screening.run`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from screening.api.lake import Lake
from screening.api.progress import progress_bar
from screening.errors import ScreeningError
from screening.pipeline.inputs import as_sources
from screening.pipeline.job import make_job
from screening.pipeline.run import run_job


def run(
    inputs: Any,
    out: str | Path | None = None,
    *,
    stages: str | Sequence[str] | None = None,
    ei_model: str | Path | None = None,
    cims_model: str | Path | None = None,
    cross_sections_model: str | Path | None = None,
    method: str | None = None,
    species: str | Path | list[dict[str, Any]] | None = None,
    derivatize: str | None = None,
    measured: bool | None = None,
    append: bool | None = None,
    structure_column: str | None = None,
    id_column: str | None = None,
    name_column: str | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    device: str | None = None,
    partition_size: int | None = None,
    time_limit: float | None = None,
    memory_limit: float | None = None,
    progress: bool = True,
) -> Lake:
    """Turn compounds into a lake, or finish one that was interrupted, and open it.

    `inputs` is a file, several files, a list of SMILES or InChI, a pandas or Dask frame, or a TOML job file,
    whose settings the arguments override. Rows that cannot be used become rejects and do not raise.
    """
    settings = {name: value for name, value in locals().items() if name not in ("inputs", "progress")}
    sources = as_sources(inputs)
    files = [Path(each) for each in sources if isinstance(each, str | Path) and Path(each).suffix.lower() == ".toml"]
    if len(files) > 1:
        raise ScreeningError("A run takes one job file: list all the inputs in it.")
    job = make_job(*files, **settings)
    sources = [each for each in sources if not (isinstance(each, str | Path) and Path(each) in files)]
    with progress_bar(progress) as update:
        return Lake(run_job(job, sources or job.inputs, update))
