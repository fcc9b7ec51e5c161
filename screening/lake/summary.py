"""A lake's counts, from its markers."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial

from screening.lake import layout, records
from screening.lake.catalog import Catalog
from screening.lake.records import Counts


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
    counts = stored_counts(catalog) or count_markers(catalog, catalog.committed)
    stages = {
        stage: StageSummary(
            counts.partitions[stage],
            sum(stage in lacking for lacking in catalog.missing.values()),
            counts.results[stage],
            dict(Counter(counts.rejects[stage]).most_common()),
            counts.bytes[stage],
            catalog.manifest.stages.get(stage, {}),
        )
        for stage in catalog.stages
    }
    return Summary(
        str(catalog.store.root),
        catalog.manifest.format,
        catalog.complete,
        sum(batch.rows for batch in catalog.batches),
        len(catalog.partitions),
        [(batch.label, batch.rows) for batch in catalog.batches],
        stages,
    )


def stored_counts(catalog: Catalog) -> Counts | None:
    """None unless a run has left them, and they are of the partitions that are committed now."""
    if not catalog.store.exists(layout.COUNTS):
        return None
    counts = records.load(Counts, catalog.store, layout.COUNTS)
    return counts if counts.partitions == {stage: len(done) for stage, done in catalog.committed.items()} else None


def count_markers(catalog: Catalog, partitions: dict[str, list[int]]) -> Counts:
    counts = Counts({}, {}, {}, {})
    for stage, numbers in partitions.items():
        markers = list(catalog.store.map(partial(catalog.marker, stage), numbers))
        counts.partitions[stage] = len(markers)
        counts.results[stage] = sum(marker.results for marker in markers)
        counts.rejects[stage] = _added(marker.rejects for marker in markers)
        counts.bytes[stage] = sum(marker.bytes for marker in markers)
    return counts


def joined(parts: list[Counts]) -> Counts:
    """Of several shares of the same stages."""
    return Counts(
        _added(part.partitions for part in parts),
        _added(part.results for part in parts),
        {stage: _added(part.rejects[stage] for part in parts) for stage in parts[0].rejects},
        _added(part.bytes for part in parts),
    )


def _added(tallies: Iterable[dict[str, int]]) -> dict[str, int]:
    total = Counter[str]()
    for tally in tallies:
        total.update(tally)
    return dict(total)
