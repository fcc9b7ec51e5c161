"""Finished labels, a line each, so that a training goes on where it stopped."""

from pathlib import Path
from typing import Any, Literal

from screening.cims.thermochemical.sampling import digest
from screening.errors import Rejected
from screening.learning.records import append_record, read_records

LABELS = "labels.jsonl"
Level = Literal["xtb", "dft"]


class Labels:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._known = {(record["level"], record["key"]): record for record in read_records(path)}

    def find(self, smiles: str, level: Level) -> dict[str, Any] | None:
        return self._known.get((level, digest(smiles)))

    def get(self, smiles: str, level: Level) -> dict[str, Any]:
        """Computed if need be. A molecule without a label has only `rejected`, the reason."""
        if (record := self.find(smiles, level)) is None:
            record = self._known[level, digest(smiles)] = {"level": level, "key": digest(smiles)} | _new(smiles, level)
            append_record(self.path, record)
        return record


def _new(smiles: str, level: Level) -> dict[str, Any]:
    from screening.cims.thermochemical.labels import EFFORTS, label

    try:
        if level == "xtb":
            return label(smiles, EFFORTS["quick"]).values
        from screening.cims.thermochemical.reference import dft_label

        return dft_label(smiles)
    except Rejected as reason:
        return {"rejected": str(reason)}
