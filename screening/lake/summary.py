"""A lake's counts, from its markers."""

from collections import Counter
from dataclasses import dataclass
from functools import partial

from screening.lake.catalog import Catalog


@dataclass(frozen=True)
class StageSummary:
    partitions: int
    partitions_to_do: int
    results: int
    rejects: dict[str, int]  # By kind, the commonest first.
    bytes: int
    settings: dict[str, str]


@dataclass(frozen=True)
class Summary:
    path: str
    format: int
    complete: bool
    rows: int
    partitions: int
    inputs: list[tuple[str, int]]  # Each one's label and rows.
    stages: dict[str, StageSummary]


def summarise(catalog: Catalog) -> Summary:
    stages = {}
    for stage, numbers in catalog.committed.items():
        markers = list(catalog.store.map(partial(catalog.marker, stage), numbers))
        rejects = sum((Counter(marker.rejects) for marker in markers), Counter[str]())
        stages[stage] = StageSummary(
            len(markers),
            sum(stage in lacking for lacking in catalog.missing.values()),
            sum(marker.results for marker in markers),
            dict(rejects.most_common()),
            sum(marker.bytes for marker in markers),
            catalog.manifest.stages.get(stage, {}),
        )
    return Summary(
        str(catalog.store.root),
        catalog.manifest.format,
        catalog.complete,
        sum(batch.rows for batch in catalog.batches),
        len(catalog.partitions),
        [(batch.label, batch.rows) for batch in catalog.batches],
        stages,
    )
