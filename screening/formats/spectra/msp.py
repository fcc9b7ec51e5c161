"""MSP and MSL: "Key: value" lines, then peaks."""

import re
from collections.abc import Iterable, Iterator

from screening.formats.spectra.fields import PEAK_COUNT, SYNONYMS, add_field, column_for
from screening.formats.spectra.records import Record, pieces

MAX_HEADER_LINES = 10_000

_FURTHER_KEY = re.compile(r";? (?=[A-Za-z]+#:)")  # NIST: "CAS#: 71-43-2; NIST#: 114388"
_GOLM_SYNONYM = re.compile(r" *((?:RI|MST|METB|GMD)[\w ]*):(.*)")
# Lib2NIST keeps fields as tagged synonyms, and people put identifiers there.
_SYNONYM_TAGS = {"$:03": "precursor_type", "$:11": "ion_mode", "$:28": "inchikey", "InChIKey=": "inchikey"}
_TAGGED_SYNONYM = re.compile(rf" *({'|'.join(map(re.escape, _SYNONYM_TAGS))}|(?=InChI=))(.*)")
# MoNA writes "key=value", NIST key="value", and AMDIS RI=1586.2.
_TAG = re.compile(r'"([^"=]+)=([^"]*)"|\b(\w+)="([^"]*)"|\b(RI)[=:](\d[\d.]*)')


def read_msp(text: Iterable[str], source: str) -> Iterator[Record]:
    record, name_key = None, None
    for line, peaks, other in pieces(text):
        key, colon, value = other.partition(":")
        if other.startswith(("#", ";", "//")):
            continue
        if peaks:
            record = record or Record(source, line)
            record.add_peaks(line, peaks)
        elif colon:
            column = column_for(key)
            if record is None or record.size or key == name_key or record.fields.get(PEAK_COUNT) == "0":
                if record:
                    yield _finished(record)
                record, name_key = Record(source, line), None
            if column == "name":
                name_key = name_key or key
            if column == "synonyms" and (tagged := _TAGGED_SYNONYM.match(value)):
                add_field(record.fields, _SYNONYM_TAGS.get(tagged[1], "inchi"), tagged[2])
            elif ":" in value:
                _add_nested(record.fields, column, value)
            else:
                add_field(record.fields, column, value)
        elif record and not record.size and PEAK_COUNT not in record.fields:
            if line > record.line + MAX_HEADER_LINES:
                raise record.cut_short(f"peaks in {MAX_HEADER_LINES:,} lines")
            add_field(record.fields, "comment", other)  # a wrapped line
        elif record and re.search(r"\d", other):
            raise record.not_a_peak(other, line)
    if record:
        yield _finished(record)


def _add_nested(fields: dict[str, str], column: str, value: str) -> None:
    if column == "synonyms" and (golm := _GOLM_SYNONYM.match(value)):
        column, value = column_for(golm[1]), golm[2]
    elif column not in ("name", "comment"):
        value, *others = _FURTHER_KEY.split(value)
        for other in others:
            key, _, other_value = other.partition(":")
            add_field(fields, column_for(key), other_value)
    add_field(fields, column, value.rstrip("; "))


def _finished(record: Record) -> Record:
    """Tags in the comment fill the standard fields that have no line of their own."""
    fields = record.fields
    comment = fields.get("comment", "")
    if "=" in comment or "RI:" in comment:
        for tag in _TAG.findall(comment):
            key, value = tag[0] or tag[2] or tag[4], tag[1] or tag[3] or tag[5]
            if (column := column_for(key)) in SYNONYMS and column not in fields:
                add_field(fields, column, value)
    return record.with_peaks()
