"""Spectra out: MSP, MSL, MGF and JCAMP-DX, built a column at a time."""

import unicodedata
from collections.abc import Iterable
from functools import lru_cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from screening.formats.output import Target, format_of, output
from screening.formats.spectra.batch import Spectra
from screening.formats.spectra.layouts import LAYOUTS, MSL, Layout
from screening.formats.strings import TEXT, characters, concatenated, grouped, without_nan
from screening.threads import overlapped

_MASS_DECIMALS = 6
_SMALL_WHOLE = 10_000  # nominal masses and stored intensities are below this
_FIELDS = (
    "name",
    "id",
    "formula",
    "nominal_mass",
    "exact_mass",
    "inchikey",
    "smiles",
    "retention_index",
    "comment",
)
_TAGS = {"id": "DB#", "inchikey": "InChIKey", "smiles": "SMILES"}


def write_spectra(
    batches: Iterable[Spectra], target: Target, *, overwrite: bool = False, format: str | None = None
) -> int:
    """Stream spectra to an ASCII file, in the format of its extension. Returns their number.

    Peaks are written as given, at unit or exact mass, but none below m/z 1, which other tools refuse. Any
    of the fields that the layouts name may be absent or null.
    """
    layout = LAYOUTS[format_of(target, LAYOUTS, format)]
    count = 0
    with output(target, overwrite) as stream:
        for records in overlapped(lambda spectra: _records(spectra, layout), filter(len, batches)):
            stream.write(characters(records))
            count += len(records)
    return count


def _records(spectra: Spectra, layout: Layout) -> pa.Array:
    start, mz, intensity = spectra.start, spectra.mz, spectra.intensity
    if len(mz) and mz.min() < 1:
        kept = np.flatnonzero(mz >= 1)
        start, mz, intensity = np.searchsorted(kept, start), mz[kept], intensity[kept]

    values = {name: _field(spectra.fields, name) for name in _FIELDS}
    values["name"] = pc.coalesce(values["name"], values["id"], values["smiles"]).fill_null("unknown")
    values["num_peaks"] = pa.array(np.diff(start)).cast(TEXT)
    if layout is MSL:
        tags = (concatenated(f' "{tag}=', values[name], '"') for name, tag in _TAGS.items())
        values["tagged_comment"] = pc.ascii_ltrim_whitespace(concatenated(values["comment"], *tags, nulls="replace"))

    lines = []
    for line in layout.lines:
        prefix, _, field = line.removesuffix("}").partition("{")
        lines.append(concatenated(prefix, values[field], "\n") if field else prefix + "\n")
    return concatenated(*lines, _peaks(start, mz, intensity, layout), layout.end, nulls="replace")


def _peaks(start: np.ndarray, mz: np.ndarray, intensity: np.ndarray, layout: Layout) -> pa.Array:
    """Numbers recur, so each is spelt once, and the text is gathered from those spellings."""
    before, between, after = layout.peak
    masses, mass_codes = _spellings(mz, _MASS_DECIMALS)
    heights, height_codes = _spellings(intensity)
    words = pa.concat_arrays([concatenated(before, masses, between), concatenated(heights, after)])
    codes = np.stack([mass_codes, height_codes + np.int32(len(masses))], axis=1).ravel()
    return grouped(words.take(codes), 2 * start)


def _spellings(numbers: np.ndarray, decimals: int | None = None) -> tuple[pa.Array, np.ndarray]:
    if len(numbers) and numbers.min() >= 0 and numbers.max() < _SMALL_WHOLE:
        whole = numbers.astype(np.int16, copy=False)
        if numbers.dtype.kind != "f" or (whole == numbers).all():
            return pa.array(np.arange(whole.max() + 1)).cast(TEXT), whole
    encoded = pa.array(numbers if decimals is None else numbers.round(decimals)).dictionary_encode()
    return _plain_numbers(encoded.dictionary), encoded.indices.to_numpy()


def _plain_numbers(numbers: pa.Array) -> pa.Array:
    """The shortest spelling without an exponent, which NIST's tools do not read."""
    text = numbers.cast(TEXT)
    if pa.types.is_floating(numbers.type):
        single = numbers.cast(pa.float32())
        was_single = pc.and_(pc.equal(single, numbers), pc.less(numbers, 1 << 12))
        text = pc.if_else(was_single, single.cast(TEXT), text)
    exponent = pc.match_substring(text, "e").fill_null(False)
    plain = [np.format_float_positional(float(word), trim="-") for word in text.filter(exponent).to_pylist()]
    return pc.replace_with_mask(text, exponent, pa.array(plain, TEXT))


def _field(fields: pa.Table, name: str) -> pa.Array:
    """One line of ASCII, or null."""
    if name not in fields.column_names:
        return pa.nulls(len(fields), TEXT)
    column = fields[name].combine_chunks()
    if pa.types.is_floating(column.type):
        return _plain_numbers(pc.round(without_nan(column), _MASS_DECIMALS))
    text = column.cast(TEXT)
    odd = pc.invert(pc.ascii_is_printable(text)).fill_null(False)
    plain = ["".join(map(_ascii, value)) for value in text.filter(odd).to_pylist()]
    text = pc.ascii_trim_whitespace(pc.replace_with_mask(text, odd, pa.array(plain, TEXT)))
    return pc.if_else(pc.equal(text, ""), None, text)


_SIGNS = {
    "±": "+/-",
    "\u2212": "-",
    "\u2032": "'",
    "\u2018": "'",
    "\u2019": "'",
    "ß": "ss",
    "→": "->",
    "×": "x",
}


@lru_cache(maxsize=1024)
def _ascii(character: str) -> str:
    """The nearest ASCII: Greek letters by name, others without their accents."""
    if character in _SIGNS:
        return _SIGNS[character]
    parts = unicodedata.normalize("NFKD", character)
    if parts != character:
        return "".join(_ascii(part) for part in parts if not unicodedata.combining(part))
    if not character.isprintable():
        return " "
    if character.isascii():
        return character
    name = unicodedata.name(character, "")
    if name.startswith("GREEK"):
        word = name.split()[-1].replace("LAMDA", "LAMBDA")
        return word.title() if character.isupper() else word.lower()
    return "-" if unicodedata.category(character) == "Pd" else "?"
