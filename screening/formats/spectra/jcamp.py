"""JCAMP-DX: single blocks, series of them, LINK files and the pages of NTUPLES."""

import math
import re
from collections.abc import Iterable, Iterator

from screening.formats.spectra.fields import PEAK_COUNT, add_field, column_for
from screening.formats.spectra.records import Record, pieces
from screening.formats.text import broken, excerpt, letters

_DATA_LABELS = ("peaktable", "xydata", "xypoints", "datatable")
_MAX_DEPTH = 8
_COMMENT = re.compile(r"\$\$.*")
_ENERGY = re.compile(r"\$\$ *([\d.]+ *eV)")


def read_jcamp(text: Iterable[str], source: str) -> Iterator[Record]:
    blocks: list[Record] = []  # those that are open, the innermost last
    label = ""
    has_data = False
    for line, peaks, other in pieces(text):
        if not other.startswith("##"):
            if blocks and label in _DATA_LABELS and "spectrum_type" not in blocks[-1].fields:
                if other := _COMMENT.sub("", other):
                    raise blocks[-1].not_a_peak(other, line)
                blocks[-1].add_peaks(line, _COMMENT.sub("", peaks))
            continue
        key, _, value = other[2:].partition("=")
        if not key.strip():  # "##=" starts a comment
            continue
        label = letters(key)
        if has_data and label == "title":
            raise blocks[-1].cut_short("##END=")
        if label in ("end", "endntuples", "page") and blocks:
            if has_data:
                yield _finished(blocks)
            elif label == "end" and PEAK_COUNT in blocks[-1].fields:
                raise blocks[-1].cut_short("peaks")
            has_data = False
            if label == "end" or "page" in blocks[-1].fields:
                blocks.pop()
        if label in ("title", "page"):
            blocks.append(Record(source, line))
            if len(blocks) > _MAX_DEPTH:
                raise blocks[0].cut_short("##END=")
        if label in _DATA_LABELS:
            if not blocks:
                raise broken(source, line, "these peaks are in no block. Put ##TITLE= above them")
            has_data = True
            if "++" in value:  # ordinates at even steps: a profile, whose points are not peaks
                blocks[-1].fields["spectrum_type"] = "profile"
        elif blocks and not label.startswith("end"):
            _add_label(blocks[-1].fields, key, value)
    if blocks:
        raise blocks[-1].cut_short("##END=")


def _add_label(fields: dict[str, str], key: str, value: str) -> None:
    column = "name" if letters(key) == "title" else column_for(key)
    if column == "ionization" and (energy := _ENERGY.search(value)):
        add_field(fields, "ionization_energy", energy[1])
    if column != "smiles":
        value = _COMMENT.sub("", value)
    if column in ("formula", "cas"):
        value = value.replace(" ", "").replace("0-00-0", "", value.strip().startswith("0"))
    add_field(fields, "jcamp_" + column if column == "spectrum_type" else column, value)


def _finished(blocks: list[Record]) -> Record:
    """The innermost block, with the fields of those around it."""
    record = blocks[-1]
    fields = record.fields = {key: value for block in blocks for key, value in block.fields.items()}
    kind = fields.get("data_type", "mass").lower()
    if "mass" not in kind and kind not in ("ms", "link"):
        raise record.error(f"is {excerpt(fields['data_type'])}, not a mass spectrum. Give mass spectra only")
    if not record.size and "spectrum_type" in fields:
        fields.pop(PEAK_COUNT, None)
    elif "continuous" in kind:
        fields["spectrum_type"] = "profile"
    if fields.get("name", "0").isdecimal() and "cas_name" in fields:  # Shimadzu numbers its titles
        fields |= {"title": fields.get("name", ""), "name": fields["cas_name"]}
    if page := fields.get("page"):
        fields["name"] = f"{fields.get('name', '')} ({page.replace(' ', '')})".lstrip()

    factors = [*fields.get("factor", "").split(","), ""]
    try:
        mz, intensity = (float(fields.get(f"{axis}factor") or factors[i].strip() or 1) for i, axis in enumerate("xy"))
    except ValueError:
        mz = intensity = math.nan
    if not (0 < mz < math.inf and 0 < intensity < math.inf):
        raise record.error("has a scale factor that is not a positive number. Correct it")
    record.scale = (mz, intensity)
    return record
