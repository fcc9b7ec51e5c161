"""Results kept as JSON lines: the shipped species, and the labels that the fast estimator learns from."""

from collections.abc import Iterable
from functools import cache
from pathlib import Path

from screening.cross_sections.ab_initio.calculation import Result, calculate
from screening.cross_sections.ab_initio.settings import USUAL, Settings
from screening.errors import Rejected
from screening.learning.records import append_record, read_records

SHIPPED = Path(__file__).parents[2] / "weights" / "ab-initio" / "species.jsonl"


class Results:
    """A line for each molecule: its result, or its SMILES and why it was rejected."""

    def __init__(self, path: str | Path) -> None:
        self.path = Path(path)
        self._lines: dict[str, Result] = {line["smiles"]: line for line in read_records(self.path)}

    def results(self) -> dict[str, Result]:
        return {smiles: line for smiles, line in self._lines.items() if "rejected" not in line}

    def fill(self, smiles: Iterable[str], settings: Settings = USUAL, species: dict[str, dict] | None = None) -> None:
        """Calculate the molecules that have no line yet."""
        for text in smiles:
            if text not in self._lines:
                try:
                    self._add(calculate(text, settings, species))
                except Rejected as reason:
                    self._add({"smiles": text, "rejected": str(reason)})

    def _add(self, line: Result) -> None:
        append_record(self.path, line)
        self._lines[line["smiles"]] = line


@cache
def shipped() -> dict[str, Result]:
    """The results for common plasma species, by canonical SMILES."""
    return Results(SHIPPED).results()
