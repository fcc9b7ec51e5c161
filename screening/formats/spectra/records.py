"""What each format's reader finds: records whose peaks are still text."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from screening.errors import ScreeningError
from screening.formats.spectra.fields import PEAK_COUNT
from screening.formats.text import broken, excerpt

MAX_RECORD = 1 << 24  # characters of peaks: about a million of them

_PEAK_LINE = r"""[ \t(\[{"]*+[-+]?\.?\d[\d.eE+-]*+(?=[\s,;:|"]).*+\n"""
_PIECE = re.compile(rf"((?:{_PEAK_LINE}\n*+)++)|(.*+)\n")


@dataclass(slots=True)
class Record:
    source: str
    line: int
    fields: dict[str, str] = field(default_factory=dict)
    peaks: str = ""
    peaks_line: int = 0
    scale: tuple[float, float] = (1.0, 1.0)  # factors on m/z and intensity

    def add_peaks(self, line: int, text: str) -> None:
        if not self.peaks:
            self.peaks_line = line
        else:  # blank lines stand in for what was between, so that messages name the right line
            text = "\n" * (line - self.peaks_line - self.peaks.count("\n")) + text
        self.peaks += text
        if len(self.peaks) > MAX_RECORD:
            raise self.error(f"has over {MAX_RECORD:,} characters of peaks. Export centroided spectra")

    def pop_peak_count(self) -> int:
        """The number of peaks that the record declares, or -1."""
        count = self.fields.pop(PEAK_COUNT, None)
        if count is None:
            return -1
        if not (count.isdecimal() and len(count) < 10):
            raise self.error(f"gives {excerpt(count)} as its number of peaks. Correct it")
        return int(count)

    def error(self, problem: str, line: int | None = None) -> ScreeningError:
        name = self.fields.get("name") or self.fields.get("id")
        return broken(
            self.source, line or self.line, f"record {excerpt(name) + ' ' if name else ''}{problem}"
        )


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
