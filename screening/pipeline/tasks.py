"""What workers run. Each task reads only the lake, and may run twice."""

from dataclasses import dataclass
from typing import NamedTuple, cast

import numpy as np
import pyarrow as pa

from screening.errors import ScreeningError
from screening.lake.catalog import Catalog, Partition
from screening.lake.reader import Reader
from screening.lake.results import commit_results, placed
from screening.lake.schema import Columns
from screening.pipeline import calculations
from screening.pipeline.addresses import addressed
from screening.pipeline.derivation import Derive
from screening.pipeline.isolation import Limits, call_isolated, compute_isolated
from screening.pipeline.stages.base import Stage, with_ions
from screening.pipeline.stages.cross_sections import CrossSections
from screening.search.index import build_index
from screening.search.structures import structure_keys
from screening.version import __version__


@dataclass(frozen=True)
class Work:
    catalog: Catalog
    stages: dict[str, Stage]
    limits: Limits  # In each stage.
    ab_initio_limits: Limits | None  # None unless the cross sections are ab initio.
    version: str = __version__  # The client's.


class Share(NamedTuple):
    """One of several equal pieces of a partition."""

    partition: Partition
    piece: int = 0
    pieces: int = 1

    def of(self, rows: pa.Table) -> pa.Table:
        return rows[len(rows) * self.piece // self.pieces : len(rows) * (self.piece + 1) // self.pieces]


def run_partition(work: Work, partition: Partition, stages: list[str]) -> None:
    for stage in stages:
        commit_stage(work, partition, stage, compute_piece(work, Share(partition), stage))


def compute_piece(work: Work, share: Share, name: str, after: None = None) -> Columns:
    """`after` makes Dask wait for the commit of the stage before."""
    stage, rows = work.stages[name], rows_of(work, share, name)
    if isinstance(stage, CrossSections) and work.ab_initio_limits:
        rows = calculations.with_outcomes(work.catalog, work.ab_initio_limits, stage, rows)
    return Columns.concat(name, list(compute_isolated(stage, rows, *work.limits)))


def rows_of(work: Work, share: Share, name: str) -> pa.Table:
    """A stage's input, as the stages before it stored it."""
    if work.version != __version__:  # The workers were checked at the start, but this one may have joined since.
        from distributed import get_worker

        raise ScreeningError(
            f"Worker {get_worker().address} has screening {__version__}: install version {work.version} there."
        )
    stage, reader, partition = work.stages[name], Reader(work.catalog), share.partition
    if stage.reads_input:
        return share.of(addressed(reader.raw_input(partition), partition))
    rows = share.of(reader.table("compounds", partition.number, ["id", "input", "smiles"]))
    if stage.reads_ions:
        return with_ions(rows, reader.table("ions", partition.number, ["formula", "branching_ratio"]))
    return rows


def commit_stage(work: Work, partition: Partition, stage: str, *pieces: Columns) -> None:
    columns = pieces[0] if len(pieces) == 1 else Columns.concat(stage, list(pieces))
    index = _search_index(work, partition, columns) if "spectra" in columns.arrays else None
    commit_results(work.catalog, stage, partition, columns, index)


def list_derivatives(work: Work, scheme: str, partition: Partition) -> list[pa.Table]:
    compounds = Reader(work.catalog).table("compounds", partition.number, ["id", "name", "smiles"])
    return list(compute_isolated(Derive(scheme), compounds, *work.limits))


def list_calculations(work: Work, limits: Limits, partition: Partition) -> list[calculations.Calculation]:
    """Those that the cache lacks."""
    stage = cast(CrossSections, work.stages[CrossSections.name])
    wanted = calculations.calculations(stage, rows_of(work, Share(partition), stage.name))
    found = calculations.outcomes(work.catalog, limits, wanted)
    return [each for each, outcome in zip(wanted, found, strict=True) if outcome is None]


def _search_index(work: Work, partition: Partition, columns: Columns) -> bytes:
    compounds = Reader(work.catalog).table("compounds", partition.number, ["inchikey", "exact_mass"])
    spectra = placed("spectra", partition, columns)
    keys = np.zeros(len(spectra), np.uint64)
    keys[compounds["row"].to_numpy() - partition.first_row] = structure_keys(
        compounds["inchikey"].to_pylist(), compounds["exact_mass"].to_numpy()
    )
    # The subprocess has numba loaded already, which would cost this process a second and 100 MB.
    return call_isolated(build_index, spectra, keys)
