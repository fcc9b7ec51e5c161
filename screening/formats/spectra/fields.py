"""The names that tools give to a spectrum's fields, and ours."""

import re
from functools import lru_cache

from screening.formats.text import letters

# Every batch has these columns, in this order. Synonyms are compared by their letters and digits alone.
SYNONYMS = {
    "name": "compound_name ch$name",
    "id": "db# accession spectrum_id",
    "smiles": "ch$smiles canonical_smiles isomeric_smiles pubchem_smiles computed_smiles",
    "inchi": "ch$iupac std_inchi pubchem_iupac_inchi",
    "inchikey": "std_inchikey pubchem_iupac_inchikey",
    "formula": "ch$formula molform form molecular_formula pubchem_molecular_formula",
    "retention_index": "ri kovats kovats_rti kovats_index kovats_retention_index",
    "retention_time": "rt",
    "nominal_mass": "mw",
    "exact_mass": "ch$exact_mass monoisotopic_mass pubchem_exact_mass",
    "cas": "casno cas_number cas_registry_no",
    "synonyms": "synon synonym",
    "title": "record_title",
    "comment": "comments",
    "license": "licence",
    "instrument": "ac$instrument source_instrument spectrometer/data_system",
    "instrument_type": "ac$instrument_type",
    "ionization": "ionisation ionization_mode ionisation_mode ion_source",
    "ionization_energy": "ionisation_energy ionization_potential ionization_voltage electron_energy",
    "collision_energy": "",
    "ion_mode": "polarity",
    "ms_type": "ms_level",
    "spectrum_type": "",
    "precursor_mz": "pepmass",
    "precursor_type": "adduct",
    "derivative_type": "",
    "derivative_form": "",
    "scan_range": "scan_range_m/z mass_range_m/z scanning_range acquisition_range",
}
PEAK_COUNT = "num_peaks"
_OTHER_SYNONYMS = {
    PEAK_COUNT: "pk$num_peak npoints number_of_peaks",
    # `source` and `line` say where a record was read.
    "record_source": "source",
    "record_line": "line",
}
_FREE_TEXT = {"synonyms", "comment"}
_NUMBERS = {"retention_time", "nominal_mass", "exact_mass", "precursor_mz"}
_PLACEHOLDERS = {"n/a", "na", "nan", "none", "null", "-"}
_DECIMAL_COMMA = re.compile(r"\d+,\d+")
# No index is below 10, so a mark after the first of four digits can only group thousands.
_THOUSANDS = re.compile(r"(\d)[,.'\s](\d{3}(?:[.,]\d+)?)")
# NIST gives an index for each kind of column; most GC-MS is on the semi-standard non-polar kind.
_SEMI_STANDARD_INDEX = re.compile(r"(?:SemiStdNP|\bs)=(\d+(?:\.\d+)?)")
_INDEX = re.compile(r"(?:StdNP=|[nae]=|~)?(\d+(?:\.\d+)?(?:[eE]\+?\d+)?)(?![,\d])")


_COLUMNS = {
    letters(key): column for column, keys in (SYNONYMS | _OTHER_SYNONYMS).items() for key in (column, *keys.split())
}


@lru_cache(maxsize=4096)
def column_for(key: str) -> str:
    """Our name for a field: a standard one, or else its own in snake case."""
    return _COLUMNS.get(letters(key)) or re.sub(r"\W+", "_", key.lower()).strip("_") or "unnamed"


def retention_index(text: str) -> str | None:
    """The plain number in a retention index as tools and people write it."""
    text = text.strip()
    if grouped := _THOUSANDS.fullmatch(text):
        text = grouped[1] + grouped[2]
    if _DECIMAL_COMMA.fullmatch(text):
        text = text.replace(",", ".")
    index = _SEMI_STANDARD_INDEX.search(text) or _INDEX.match(text)
    return index[1] if index and float(index[1]) else None  # tools write 0 or -1 for none


def add_field(fields: dict[str, str], column: str, value: str) -> None:
    """Keep a value. Further names are synonyms; other repeats are joined, unless only one can be true."""
    value = value.strip()
    if not value:
        return
    single = column in SYNONYMS and column not in _FREE_TEXT
    if single and column != "name" and column != "id" and value.lower() in _PLACEHOLDERS:
        return
    if column == "retention_index":
        if (index := retention_index(value)) != value:
            add_field(fields, "retention_index_text", value)
        if index is None:
            return
        value = index
    elif column in _NUMBERS and _DECIMAL_COMMA.fullmatch(value):
        value = value.replace(",", ".")
    if column not in fields:
        fields[column] = value
    elif column == "name":
        add_field(fields, "synonyms", value)
    elif not single:
        fields[column] += "; " + value
