"""The stages of a lake of measured spectra."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from screening.chem.formulas import MZ_COLUMNS, mass_of
from screening.errors import Rejected
from screening.lake.records import PARSE
from screening.lake.schema import MEASUREMENT, Columns
from screening.pipeline.stages.base import Stage, declared_table
from screening.pipeline.stages.ei import quantised
from screening.search.binning import bin_peaks

_IDENTITY = ("smiles", "inchikey", "formula", "exact_mass", "notes", "derivative")


@dataclass(frozen=True)
class DescribeRecords(Stage):
    """A measured spectrum is worth searching even without a structure, so such a record is kept as it is."""

    name = PARSE
    reads_input = True

    def prepare(self) -> None:
        _identity({"input": "CCO", "name": "1TMS"}, np.zeros(MZ_COLUMNS))

    def compute(self, rows: pa.Table) -> Columns:
        given = {name: rows[name] for name in rows.column_names if name not in MEASUREMENT}
        identities = list(map(_identity, pa.table(given).to_pylist(), _binned(rows)[0]))
        found = {name: [identity.get(name) for identity in identities] for name in _IDENTITY}
        return self._columns(rows, [None] * len(rows), {"compounds": declared_table("compounds", given | found)})


def _identity(record: dict, spectrum: np.ndarray) -> dict:
    """Libraries often give a derivative's spectrum with its parent's structure, which must not be passed on."""
    from screening.chem.structures import standardise
    from screening.ei.recovery import TITLE_FIELDS, UNCERTAIN, measured_form

    try:
        parent = standardise(record["input"])
    except Rejected as reason:
        mass = mass_of((record["formula"] or "").replace(" ", "")) or record["exact_mass"]
        return {**record, "exact_mass": mass, "notes": str(reason)}
    titles = [record.get(name) or "" for name in TITLE_FIELDS]
    if "Si" in (record.get("formula") or ""):
        titles.append("TMS")
    if not (form := measured_form(parent, " ; ".join(titles), spectrum)):
        return {"notes": UNCERTAIN}
    structure, label = form
    recovered = {"derivative": label, "notes": "derivative built from the parent's structure"} if label else {}
    return structure._asdict() | recovered


def _binned(rows: pa.Table) -> tuple[np.ndarray, np.ndarray]:
    """Unit-mass spectra with base peak 1, and whether each has lost peaks outside the stored range."""
    mz, intensity = (rows[name].combine_chunks() for name in ("peak_mz", "peak_intensity"))
    start = mz.offsets.to_numpy() - mz.offsets[0].as_py()
    mz, intensity = mz.flatten().to_numpy(), intensity.flatten().to_numpy()
    spectra = bin_peaks(start, mz, intensity)
    totals = np.bincount(np.repeat(np.arange(len(rows)), np.diff(start)), intensity, len(rows))
    cut = spectra.sum(axis=1) < totals * (1 - 1e-9)
    return spectra / np.maximum(spectra.max(axis=1, keepdims=True), np.finfo(float).tiny), cut


@dataclass(frozen=True)
class StoreSpectra(Stage):
    name = "ei"
    reads_input = True

    def prepare(self) -> None:
        pass

    def compute(self, rows: pa.Table) -> Columns:
        spectra, cut = _binned(rows)
        reasons = [
            cause or (f"peaks outside m/z 1 to {MZ_COLUMNS - 1}" if lost else None)
            for cause, lost in zip(rows["unusable"].to_pylist(), cut, strict=True)
        ]
        kept = np.array([reason is None for reason in reasons])
        described = declared_table("spectra", {"row": rows["row"].to_numpy()[kept]})
        return self._columns(rows, reasons, {"spectra": described}, spectra=quantised(spectra[kept]))
