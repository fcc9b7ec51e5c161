"""Results as users see them: tables joined to their compounds, and spectra with their fields.

A lake's partitions and `predict`'s blocks go through the same code, so both give the same files.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from screening.chem.formulas import BASE_PEAK, mass_of
from screening.chem.isotopologues import cation_peaks
from screening.errors import ScreeningError
from screening.formats.lxcat import LXCAT_FORMATS
from screening.formats.output import format_of
from screening.formats.spectra import SPECTRUM_FORMATS, Spectra, write_spectra
from screening.formats.strings import TEXT, concatenated, grouped
from screening.formats.tables import TABLE_FORMATS, write_table
from screening.lake.records import MEASURED
from screening.lake.schema import TABLES
from screening.threads import overlapped

# What an exported spectrum's comment says after its origin.
_REMARKS = {
    "confidence": "; confidence ",
    "outside_domain": "; outside the training domain: ",
    "derivative": "; derivative ",
    "cas": "; CAS ",
    "comment": "; ",
}


@dataclass(frozen=True)
class Results:
    """Some compounds, in row order, and the way to their results."""

    compounds: pa.Table
    table: Callable[[str], pa.Table]  # A stored table, which may cover further compounds. Empty without its stage.
    array: Callable[[str, NDArray[np.int64]], NDArray]  # A stored array at these rows.
    settings: dict[str, dict[str, str]]  # Of each stage that was run.

    def spectra(self, rows: NDArray[np.int64]) -> NDArray[np.uint16]:
        return self.array("spectra", rows)

    def view(self, name: str, exact_mass: bool = False) -> pa.Table:
        if name == "compounds":
            return self.compounds
        if name == "rejects":
            return self.table(name)
        if name != "spectra":
            joined = self.joined(name, ["row", "id", "name", "smiles"])
            if name == "ions" and "cross-sections" in self.settings:
                return _with_appearance_energies(joined, self.table("channels"))
            return joined
        spectra = self._spectra(exact_mass)
        intensity = spectra.intensity.astype(np.int32)
        table = spectra.fields.append_column("mz", pa.ListArray.from_arrays(spectra.start, spectra.mz))
        return table.append_column("intensity", pa.ListArray.from_arrays(spectra.start, intensity))

    def records(self, exact_mass: bool) -> Spectra:
        """Spectra with the fields that library files carry."""
        spectra = self._spectra(exact_mass)
        fields = spectra.fields
        shown = fields.set_column(
            fields.column_names.index("confidence"), "confidence", pc.round(fields["confidence"].cast("f8"), 2)
        )
        remarks = [
            concatenated(words, shown[name].combine_chunks().cast(TEXT))
            for name, words in _REMARKS.items()
            if name in fields.column_names
        ]
        masses = _nominal_masses(fields["formula"]).cast(TEXT)
        if "nominal_mass" in fields.column_names:  # As a measured record stated it.
            masses = pc.coalesce(masses, fields["nominal_mass"].cast(TEXT))
        fields = fields.select(["name", "id", "formula", "exact_mass", "inchikey", "smiles", "retention_index"])
        fields = fields.append_column("nominal_mass", masses)
        fields = fields.append_column("comment", concatenated(_origin(self.settings["ei"]), *remarks, nulls="replace"))
        return Spectra(fields, spectra.start, spectra.mz, spectra.intensity)

    def joined(self, name: str, columns: list[str]) -> pa.Table:
        table = self.table(name)
        place = pc.index_in(table["row"], self.compounds["row"])
        if place.null_count:
            table, place = table.filter(place.is_valid()), place.drop_null()
        joined = self.compounds.select(columns).take(place)
        for column in table.column_names[1:]:
            joined = joined.append_column(table.field(column), table[column])
        return joined

    def _spectra(self, exact_mass: bool) -> Spectra:
        fields = self.joined("spectra", self.compounds.column_names)
        if exact_mass:
            return _at_exact_mass(fields, self.joined("ions", ["row"]))
        return Spectra.from_dense(fields, self.spectra(fields["row"].to_numpy()))


def _with_appearance_energies(ions: pa.Table, channels: pa.Table) -> pa.Table:
    """Null where the ion is no channel, as when the user's own spectrum lacks it."""
    formulas = pc.unique(channels["formula"])

    def keys(table: pa.Table) -> NDArray[np.int64]:
        which = pc.index_in(table["formula"], formulas).fill_null(len(formulas))
        return table["row"].to_numpy() * (len(formulas) + 1) + which.to_numpy()

    # Both tables are in row order, so sorting and searching stay in the cache, as a hash table would not.
    wanted, known = keys(ions), np.append(keys(channels), np.iinfo(np.int64).max)
    order = known.argsort()
    at = order[np.searchsorted(known[order], wanted)]
    found = channels["appearance_energy_ev"].take(pa.array(at, mask=known[at] != wanted))
    return ions.append_column(channels.field("appearance_energy_ev"), found)


def _origin(model: dict[str, str]) -> str:
    if model["model"] == MEASURED:
        return "Measured spectrum"
    return f"Predicted 70 eV EI spectrum; screening model {model['model']} ({model['digest'][:8]})"


def check_table(name: str) -> str:
    if (known := name.strip().lower().replace("_", "-")) not in TABLES:
        raise ScreeningError(f"There is no table '{name}': choose from {', '.join(TABLES)}.")
    return known


def write_results(
    pieces: Iterable[Results], out: str | Path, table: str | None, exact_mass: bool, overwrite: bool
) -> int:
    """Write in the format of the extension, and return the number of records. "-" is standard output."""
    name = check_table(table or "spectra")
    to_stream = ".csv" if table else ".msp"
    kind = to_stream if out == "-" else format_of(out, [*SPECTRUM_FORMATS, *TABLE_FORMATS, *LXCAT_FORMATS], None)
    if kind in SPECTRUM_FORMATS:
        if name != "spectra":
            raise ScreeningError(f"A {kind} file holds spectra: write the {name} table to .csv or .parquet.")
        return write_spectra(overlapped(lambda piece: piece.records(exact_mass), pieces), out, overwrite=overwrite)
    tables = overlapped(lambda piece: piece.view(name, exact_mass), pieces)
    if name == "spectra" and kind in (".csv", ".tsv"):
        tables = overlapped(_with_peaks_as_text, tables)
    return write_table(tables, out, overwrite=overwrite)


def _with_peaks_as_text(table: pa.Table) -> pa.Table:
    mz, intensity = (table[name].combine_chunks() for name in ("mz", "intensity"))
    pairs = concatenated(mz.flatten().cast(TEXT), ":", intensity.flatten().cast(TEXT), " ")
    peaks = pc.ascii_rtrim_whitespace(grouped(pairs, mz.offsets.to_numpy()))
    return table.drop_columns(["mz", "intensity"]).append_column("peaks", peaks)


def _at_exact_mass(fields: pa.Table, ions: pa.Table) -> Spectra:
    formulas = ions["formula"].combine_chunks().dictionary_encode()
    ion, mz, abundance = cation_peaks(formulas.dictionary.to_pylist(), formulas.indices.to_numpy())
    owner = np.searchsorted(fields["row"].to_numpy(), ions["row"].to_numpy())[ion]
    height = ions["branching_ratio"].to_numpy()[ion] * abundance
    highest = np.zeros(len(fields))
    np.maximum.at(highest, owner, height)
    height = np.rint(height / highest[owner] * BASE_PEAK)
    kept = np.flatnonzero(height)
    kept = kept[np.argsort(owner[kept] * 2048.0 + mz[kept])]
    return Spectra(fields, np.searchsorted(owner[kept], np.arange(len(fields) + 1)), mz[kept].round(6), height[kept])


def _nominal_masses(formulas: pa.ChunkedArray) -> pa.Array:
    encoded = formulas.combine_chunks().dictionary_encode()
    return pa.array([mass_of(text, nominal=True) for text in encoded.dictionary.to_pylist()], "f8").take(
        encoded.indices
    )
