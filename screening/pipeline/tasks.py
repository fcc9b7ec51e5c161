"""What workers run. Each task reads only the lake, and may run twice."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from screening.lake.catalog import Catalog, Partition
from screening.lake.reader import Reader
from screening.lake.results import commit_results, placed
from screening.lake.schema import Columns
from screening.pipeline.addresses import addressed
from screening.pipeline.derivation import Derive
from screening.pipeline.isolation import call_isolated, compute_isolated
from screening.pipeline.stages.base import Stage
from screening.search.index import build_index
from screening.search.structures import structure_keys


@dataclass(frozen=True)
class Work:
    catalog: Catalog  # Freshly opened, so that no listing travels with each task.
    stages: dict[str, Stage]
    time_limit: float


def run_partition(work: Work, partition: Partition, stages: list[str]) -> None:
    for stage in stages:
        commit_stage(work, partition, stage, compute_piece(work, partition, stage))


def compute_piece(
    work: Work, partition: Partition, name: str, piece: int = 0, pieces: int = 1, after: None = None
) -> Columns:
    """One of several equal pieces of a stage. `after` makes Dask wait for the commit of the stage before."""
    stage, reader = work.stages[name], Reader(work.catalog)
    if stage.reads_input:
        rows = addressed(reader.raw_input(partition), partition)
    else:
        rows = reader.table("compounds", partition.number, ["id", "input", "smiles"])
    rows = rows[len(rows) * piece // pieces : len(rows) * (piece + 1) // pieces]
    return Columns.concat(name, list(compute_isolated(stage, rows, work.time_limit)))


def commit_stage(work: Work, partition: Partition, stage: str, *pieces: Columns) -> None:
    columns = pieces[0] if len(pieces) == 1 else Columns.concat(stage, list(pieces))
    index = _search_index(work, partition, columns) if "spectra" in columns.arrays else None
    commit_results(work.catalog, stage, partition, columns, index)


def list_derivatives(work: Work, partition: Partition, scheme: str) -> list[pa.Table]:
    compounds = Reader(work.catalog).table("compounds", partition.number, ["id", "name", "smiles"])
    return list(compute_isolated(Derive(scheme), compounds, work.time_limit))


def _search_index(work: Work, partition: Partition, columns: Columns) -> bytes:
    compounds = Reader(work.catalog).table("compounds", partition.number, ["inchikey", "exact_mass"])
    spectra = placed("spectra", partition, columns)
    keys = np.zeros(len(spectra), np.uint64)
    keys[compounds["row"].to_numpy() - partition.first_row] = structure_keys(
        compounds["inchikey"].to_pylist(), compounds["exact_mass"].to_numpy()
    )
    # The subprocess has numba loaded already, which would cost this process a second and 100 MB.
    return call_isolated(build_index, spectra, keys)
