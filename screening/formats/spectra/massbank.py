"""MassBank records."""

import re
from collections.abc import Iterable, Iterator

from screening.formats.spectra.fields import add_field, column_for
from screening.formats.spectra.records import Record, pieces

# The first word of these tags' values names the field.
_SUBTAGGED = {"AC$MASS_SPECTROMETRY", "AC$CHROMATOGRAPHY", "MS$FOCUSED_ION", "MS$DATA_PROCESSING", "CH$LINK"}
_TAG = re.compile(r"([\w$]+):(.*)")


def read_massbank(text: Iterable[str], source: str) -> Iterator[Record]:
    record, tag = None, ""
    for line, peaks, other in pieces(text):
        if other == "//":
            if record:
                yield record.with_peaks()
            record, tag = None, ""
            continue
        if match := _TAG.match(other):
            record = record or Record(source, line, columns=3)
            tag, value = match[1].upper(), match[2]
            if tag == "ACCESSION" and "id" in record.fields:
                yield record.with_peaks()
                record = Record(source, line, columns=3)
            key, _, value = value.strip().partition(" ") if tag in _SUBTAGGED else (tag, "", value)
            if tag not in ("PK$PEAK", "PK$ANNOTATION"):
                add_field(record.fields, column_for(key), value)
        elif record and tag == "PK$PEAK" and other != "N/A":
            if other:
                raise record.not_a_peak(other, line)
            record.add_peaks(line, peaks)
    if record:
        yield record.with_peaks()
