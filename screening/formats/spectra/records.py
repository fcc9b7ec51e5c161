"""What each format's reader finds: records whose peaks are still text."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Self

from screening.errors import ScreeningError
from screening.formats.spectra.fields import PEAK_COUNT
from screening.formats.text import broken, excerpt

MAX_RECORD = 1 << 24  # characters of peaks: about a million of them

_PEAK_LINE = r"""[ \t(\[{"|,;]*+[-+]?\.?\d[\d.eE+-]*+(?=[\s,;:|"]).*+\n"""
_PIECE = re.compile(rf"((?:{_PEAK_LINE}\n*+)++)|(.*+)\n")


@dataclass(slots=True)
class Record:
    source: str
    line: int
    fields: dict[str, str] = field(default_factory=dict)
    columns: int = 2  # numbers in a peak; those after m/z and intensity are not kept
    scale: tuple[float, float] = (1.0, 1.0)  # factors on m/z and intensity
    peaks_line: int = 0  # where the peaks start; 0 while there are none
    size: int = 0  # their characters
    _runs: list[str] = field(default_factory=list)
    _last_run_line: int = 0

    @property
    def peaks(self) -> str:
        return "".join(self._runs)

    def add_peaks(self, line: int, text: str) -> None:
        if self._runs:  # blank lines stand in for what was between, so that messages name the right line
            self._runs.append("\n" * (line - self._last_run_line - self._runs[-1].count("\n")))
        self._runs.append(text)
        self._last_run_line = line
        self.peaks_line = self.peaks_line or line
        self.size += len(text)
        if self.size > MAX_RECORD:
            raise self.error(f"has over {MAX_RECORD:,} characters of peaks. Export centroided spectra")

    def pop_peak_count(self) -> int:
        """The number of peaks that the record declares, or -1."""
        count = self.fields.pop(PEAK_COUNT, None)
        if count is None:
            return -1
        if not (digits := re.fullmatch(r"(\d{1,9})(?:\.0*)?[\s;,]*", count)):
            raise self.error(f"gives {excerpt(count)} as its number of peaks. Correct it")
        return int(digits[1])

    def with_peaks(self) -> Self:
        """Itself, unless it ended before its peaks or their number."""
        if not self.size and PEAK_COUNT not in self.fields:
            raise self.cut_short("peaks")
        return self

    def cut_short(self, missing: str) -> ScreeningError:
        return self.error(f"has no {missing}. It is cut short or damaged: export it again")

    def not_a_peak(self, text: str, line: int) -> ScreeningError:
        return self.error(f"has {excerpt(text)} among its peaks. Give pairs of m/z and intensity", line)

    def error(self, problem: str, line: int | None = None) -> ScreeningError:
        name = self.fields.get("name") or self.fields.get("id")
        return broken(self.source, line or self.line, f"record {excerpt(name) + ' ' if name else ''}{problem}")


def pieces(text: Iterable[str]) -> Iterator[tuple[int, str, str]]:
    """(line number, peaks, other): a run of lines that start with a number, or one other line, stripped."""
    line = 1
    for block in text:
        for peaks, other in _PIECE.findall(block):
            if peaks:
                yield line, peaks, ""
                line += peaks.count("\n")
            else:
                if other := other.strip():
                    yield line, "", other
                line += 1
