"""Ab initio calculations: one task for each molecule, into the lake's cache, where the stage finds them."""

import json
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import pyarrow as pa

from screening.cross_sections import ab_initio
from screening.errors import Rejected
from screening.lake import cache
from screening.lake.catalog import Catalog
from screening.pipeline.isolation import Failed, Limits, try_isolated

if TYPE_CHECKING:
    from screening.pipeline.stages.cross_sections import CrossSections


class Calculation(NamedTuple):
    smiles: str
    settings: ab_initio.Settings

    def keys(self, limits: Limits) -> tuple[str, str]:
        """Of its result, and of its failure, which a run with other limits tries again."""
        key = ab_initio.cache_key(self.smiles, self.settings)
        return key, f"{key} {limits}"


def calculations(stage: "CrossSections", rows: pa.Table) -> list[Calculation]:
    return list(map(Calculation, rows["smiles"].to_pylist(), stage.calculations(rows)))


def outcomes(catalog: Catalog, limits: Limits, wanted: list[Calculation]) -> list[dict | None]:
    found = cache.get_many(catalog, [key for each in wanted for key in each.keys(limits)])
    return [result or failure for result, failure in zip(found[::2], found[1::2], strict=True)]


def with_outcomes(catalog: Catalog, limits: Limits, stage: "CrossSections", rows: pa.Table) -> pa.Table:
    """Add the column `calculated`. What has been removed from the cache meanwhile is calculated here."""
    wanted = calculations(stage, rows)
    found = zip(wanted, outcomes(catalog, limits, wanted), strict=True)
    texts = [json.dumps(outcome or calculate(catalog, limits, each)) for each, outcome in found]
    return rows.append_column("calculated", pa.array(texts, pa.string()))


def calculate(catalog: Catalog, limits: Limits, calculation: Calculation, again: bool = False) -> dict:
    key, key_of_failure = calculation.keys(limits)
    engine = _Engine()
    try:
        outcome = try_isolated(engine, engine.calculate, (calculation, _Fragments(catalog)), *limits)
    except Failed as failure:
        # A batch system ends a job by signalling all its processes, which is not the molecule's fault.
        if str(failure).startswith("crashed") and not again:
            return calculate(catalog, limits, calculation, again=True)
        key, outcome = key_of_failure, {"rejected": str(failure)}
    cache.put(catalog, key, outcome)
    return outcome


@dataclass(frozen=True)
class _Engine:
    def prepare(self) -> None:
        ab_initio.calculate("[H][H]")

    def calculate(self, calculation: Calculation, fragments: Any) -> dict:
        try:
            return ab_initio.calculate(*calculation, fragments)
        except Rejected as reason:
            return {"rejected": str(reason)}


@dataclass(frozen=True)
class _Fragments:
    """The energies of fragments, which many molecules share."""

    catalog: Catalog

    def get(self, key: str) -> dict | None:
        return cache.get(self.catalog, key)

    def __setitem__(self, key: str, energies: dict) -> None:
        cache.put(self.catalog, key, energies)
