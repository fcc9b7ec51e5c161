"""MSP and MSL: "Key: value" lines, then peaks."""

from collections.abc import Iterable, Iterator

from screening.formats.spectra.fields import PEAK_COUNT, add_field, column_for
from screening.formats.spectra.records import Record, pieces


def read_msp(text: Iterable[str], source: str) -> Iterator[Record]:
    record = None
    for line, peaks, other in pieces(text):
        if peaks:
            record = record or Record(source, line)
            record.add_peaks(line, peaks)
            continue
        key, _, value = other.partition(":")
        if record and (record.peaks or PEAK_COUNT in record.fields):
            yield record
            record = None
        record = record or Record(source, line)
        add_field(record.fields, column_for(key), value)
    if record:
        yield record
