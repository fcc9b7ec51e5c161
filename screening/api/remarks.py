"""Warnings about queries or peaks, gathered so that each kind takes one line."""

from collections import defaultdict

_NAMES_SHOWN = 20


class Remarks:
    def __init__(self) -> None:
        self._names: dict[str, list[str]] = defaultdict(list)

    def add(self, remark: str, name: str) -> None:
        self._names[remark].append(name)

    def lines(self) -> list[str]:
        return [
            f"{remark}: {', '.join(map(repr, names[:_NAMES_SHOWN]))}"
            + (f" and {len(names) - _NAMES_SHOWN:,} more" if len(names) > _NAMES_SHOWN else "")
            for remark, names in self._names.items()
        ]
