"""MassBank records."""

import re
from collections.abc import Iterable, Iterator

from screening.formats.spectra.fields import add_field, column_for
from screening.formats.spectra.records import Record, pieces
from screening.formats.text import excerpt

# The first word of these tags' values names the field.
_SUBTAGGED = {"AC$MASS_SPECTROMETRY", "AC$CHROMATOGRAPHY", "MS$FOCUSED_ION", "MS$DATA_PROCESSING", "CH$LINK"}
_TAG = re.compile(r"([\w$]+):(.*)")


def read_massbank(text: Iterable[str], source: str) -> Iterator[Record]:
    record, tag = None, ""
    for line, peaks, other in pieces(text):
        if other == "//":
            if record:
                yield record
            record, tag = None, ""
            continue
        record = record or Record(source, line)
        if match := _TAG.match(other):
            tag, value = match[1].upper(), match[2]
            if tag == "ACCESSION" and "id" in record.fields:
                yield record
                record = Record(source, line)
            key, _, value = value.strip().partition(" ") if tag in _SUBTAGGED else (tag, "", value)
            if tag not in ("PK$PEAK", "PK$ANNOTATION"):
                add_field(record.fields, column_for(key), value)
        elif tag == "PK$PEAK" and other != "N/A":
            if other:
                raise record.error(f"has {excerpt(other)} among its peaks. Correct or remove the line", line)
            record.add_peaks(line, peaks)
    if record:
        yield record
