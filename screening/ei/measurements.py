"""Spectrum files as a `Dataset`: every record that has a structure, at unit mass, with nothing judged yet."""

import re
import sys
from collections.abc import Iterable, Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from screening.chem.coverage import out_of_range
from screening.chem.formulas import MZ_COLUMNS
from screening.chem.graphs import Graphs
from screening.chem.structures import Structure, standardise
from screening.ei.dataset import Dataset
from screening.ei.named_structures import NamedStructures, first_block, key_of
from screening.ei.parallel import spread
from screening.ei.recovery import TITLE_FIELDS, UNCERTAIN, measured_form
from screening.errors import Rejected, ScreeningError
from screening.formats.compounds import read_compounds
from screening.formats.spectra import Spectra, not_ei, read_spectra
from screening.search.binning import bin_peaks

STANDARD_ENERGY_EV = 70.0
# What finds a record again in its file.
WHERE = ["name", "file", "line"]

_FIELDS = [
    "name", "title", "id", "smiles", "inchi", "inchikey", "cas", "derivative_type", "ionization_energy",
    "collision_energy", "scan_range", "instrument", "source", "line",
]  # fmt: skip
_NUMBER = re.compile(r"\d+(?:\.\d+)?")
_MASSBANK_CONTRIBUTOR = re.compile(r"MSBNK-(\w+)-")


def read_measurements(sources: Iterable[str | Path], named: NamedStructures) -> tuple[Dataset, pd.DataFrame]:
    """The records that have a structure and peaks, and the others as WHERE and a `reason`.

    Besides the usual columns, `records` has `file`, `line`, `parent_key` (of the structure as the record gave it)
    and `doubt` (why the record may not be an EI spectrum of its structure, else "").
    """
    left_out: list[dict[str, Any]] = []
    sources = list(sources)
    parts = [_convert(batch, named, left_out) for source in sources for batch in read_spectra(source)]
    if not sum(map(len, parts)):
        raise ScreeningError(
            f"No record of {', '.join(map(str, sources)) or 'the input'} has both peaks and a structure. "
            "Give each record a SMILES or an InChI field, or name a list of the compounds with --structures."
        )
    return Dataset.concat([part for part in parts if len(part)]), pd.DataFrame(left_out, columns=[*WHERE, "reason"])


def keys_in(sources: Iterable[str | Path], named: NamedStructures) -> set[str]:
    """The molecules that these spectrum files name, by a structure or by an InChIKey alone."""
    keys = set()
    for source in sources:
        found = set()
        for batch in read_spectra(source):
            found |= {first_block(key) for key in batch.fields["inchikey"].to_pylist() if key}
            found |= set(_convert(batch, named, []).records.get("key", ()))
        if not found:
            raise ScreeningError(f"{source} names no molecule. Give its records a SMILES, an InChI or an InChIKey.")
        keys |= found
    return keys


def read_structures(sources: Iterable[str | Path]) -> Iterator[tuple[str, str]]:
    """The key and canonical SMILES of each usable compound in these compound lists."""
    for source in sources:
        for table in read_compounds(source):
            structures = filter(None, spread(standardise, table["input"].to_pylist()))
            yield from [(key_of(structure), structure.smiles) for structure in structures]


def _convert(batch: Spectra, named: NamedStructures, left_out: list[dict[str, Any]]) -> Dataset:
    spectra = bin_peaks(batch.start, batch.mz, batch.intensity)
    spectra /= np.maximum(spectra.max(axis=1, keepdims=True), np.finfo(float).tiny)

    kept, records = [], []
    columns = [name for name in (*_FIELDS, "molblock") if name in batch.fields.column_names]
    doubts = not_ei(batch)
    for row, fields in enumerate(batch.fields.select(columns).to_pylist()):
        where = {"name": fields["name"] or fields["id"] or "", "file": fields["source"], "line": fields["line"]}
        try:
            records.append(where | _describe(fields, named, spectra[row], doubts[row] or ""))
            kept.append(row)
        except Rejected as reason:
            left_out.append(where | {"reason": str(reason).partition(":")[0]})
    table = pd.DataFrame(records)
    if kept:
        graphs = Graphs.from_smiles(table["smiles"].tolist())
        # A graph's mass leaves out labels and unsupported elements.
        ordinary = pd.isna(out_of_range(graphs, sys.maxsize))
        table["nominal_mass"] = np.where(ordinary, graphs.nominal_mass, table["nominal_mass"])
    return Dataset.from_dense(table, spectra[kept])


def _describe(fields: dict[str, Any], named: NamedStructures, spectrum: np.ndarray, doubt: str) -> dict[str, Any]:
    peaks = np.flatnonzero(spectrum > 0)
    if not len(peaks):
        raise Rejected("no peaks")
    given = fields["smiles"] or fields.get("molblock"), fields["inchi"]
    parent = _structure(*given) if any(given) else named.find(fields)
    form = measured_form(parent, " ; ".join(fields[name] or "" for name in TITLE_FIELDS), spectrum)
    structure, label = form or (parent, "")
    doubt = doubt or ("" if form else UNCERTAIN)
    scanned = [round(float(number)) for number in _NUMBER.findall(fields["scan_range"] or "")]
    contributor = _MASSBANK_CONTRIBUTOR.match(fields["id"] or "")
    return {
        "smiles": structure.smiles,
        "key": key_of(structure),
        "parent_key": key_of(parent),
        "nominal_mass": round(structure.exact_mass),
        "energy_ev": _energy(fields),
        "first_mz": peaks[0],
        "last_mz": min(max(scanned[1], peaks[-1]), MZ_COLUMNS - 1) if len(scanned) == 2 else MZ_COLUMNS - 1,
        "source": contributor[1] if contributor else Path(fields["source"]).name,
        "instrument": fields["instrument"] or "",
        "derivative": label,
        "doubt": doubt,
    }


@lru_cache(maxsize=4096)
def _structure(smiles: str | None, inchi: str | None) -> Structure:
    try:
        return standardise(smiles or inchi)
    except Rejected:
        if smiles and inchi:
            return standardise(inchi)
        raise


def _energy(fields: dict[str, Any]) -> float:
    """Some contributors file the electron energy as a collision energy."""
    number = _NUMBER.search(fields["ionization_energy"] or fields["collision_energy"] or "")
    return float(number[0]) if number and float(number[0]) > 0 else STANDARD_ENERGY_EV
