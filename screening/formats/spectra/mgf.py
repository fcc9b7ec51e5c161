"""MGF: "KEY=value" lines and peaks between BEGIN IONS and END IONS."""

from collections.abc import Iterable, Iterator

from screening.formats.spectra.fields import add_field, column_for
from screening.formats.spectra.records import Record, pieces
from screening.formats.text import broken


def read_mgf(text: Iterable[str], source: str) -> Iterator[Record]:
    record = None
    shared: dict[str, str] = {}  # settings outside any record hold for those below
    for line, peaks, other in pieces(text):
        key, equals, value = other.partition("=")
        if other.startswith(("#", ";", "!", "/")):
            continue
        if other.upper() == "BEGIN IONS":
            if record:
                raise record.cut_short("END IONS")
            record = Record(source, line)
        elif equals:
            add_field(record.fields if record else shared, column_for(key), value)
        elif record is None:
            if peaks:
                raise broken(source, line, "these peaks are in no record. Put BEGIN IONS above them")
        elif peaks:
            record.add_peaks(line, peaks)
        elif other.upper() == "END IONS":
            record.fields = shared | record.fields
            add_field(record.fields, "name", "" if "name" in record.fields else record.fields.get("title", ""))
            yield record
            record = None
        else:
            raise record.not_a_peak(other, line)
    if record:
        raise record.cut_short("END IONS")
