"""SD files whose records carry peaks, as NIST's tools and NEIMS write them."""

from collections.abc import Iterable, Iterator

from screening.formats.sdf import sdf_records
from screening.formats.spectra.fields import add_field, column_for
from screening.formats.spectra.records import Record
from screening.formats.text import letters

_PEAK_FIELDS = ("massspectralpeaks", "predictedspectrum", "spectrum", "massspectrum", "peaks")


def read_sdf_spectra(text: Iterable[str], source: str) -> Iterator[Record]:
    for entry in sdf_records(text, source):
        record = Record(source, entry.line)
        for name, value in entry.fields():
            if letters(name) in _PEAK_FIELDS and value and not record.size:
                above = entry.molblock.count("\n") + entry.data.count("\n", 0, entry.data.index(value))
                record.add_peaks(entry.line + above - 1, value + "\n")
            else:
                add_field(record.fields, column_for(name), value)
        if entry.title:
            record.fields.setdefault("name", entry.title)
        if entry.has_atoms:
            record.fields["molblock"] = entry.molblock
        if not record.size:
            raise record.error("has no spectrum. Give it in a field named MASS SPECTRAL PEAKS")
        yield record
