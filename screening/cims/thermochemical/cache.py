"""Finished labels, a line each, so that a training goes on where it stopped."""

import json
from pathlib import Path
from typing import Any, Literal

from screening.cims.thermochemical.sampling import digest
from screening.errors import Rejected

LABELS = "labels.jsonl"
Level = Literal["xtb", "dft"]


class Labels:
    def __init__(self, path: Path) -> None:
        self.path = path
        # The last piece is empty, or a line that was cut short.
        *lines, rest = path.read_bytes().split(b"\n") if path.exists() else [b""]
        self._cut = sum(len(line) + 1 for line in lines) if rest else None
        self._known = {(record["level"], record["key"]): record for record in map(json.loads, lines)}

    def find(self, smiles: str, level: Level) -> dict[str, Any] | None:
        return self._known.get((level, digest(smiles)))

    def get(self, smiles: str, level: Level) -> dict[str, Any]:
        """Computed if need be. A molecule without a label has only `rejected`, the reason."""
        if (record := self.find(smiles, level)) is None:
            record = self._known[level, digest(smiles)] = {"level": level, "key": digest(smiles)} | _new(smiles, level)
            with self.path.open("a") as file:
                if self._cut is not None:
                    file.truncate(self._cut)
                    self._cut = None
                file.write(json.dumps(record, separators=(",", ":")) + "\n")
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
