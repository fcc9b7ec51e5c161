"""The stages of a lake of measured spectra."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from screening.chem.formulas import MZ_COLUMNS
from screening.errors import Rejected
from screening.lake.records import PARSE
from screening.lake.schema import MEASUREMENT, Columns
from screening.pipeline.stages import Stage, declared_table, quantised
from screening.search.binning import bin_peaks


@dataclass(frozen=True)
class DescribeRecords(Stage):
    """A measured spectrum is worth searching even without a structure, so such a record is kept as it is."""

    name = PARSE
    reads_input = True

    def compute(self, rows: pa.Table) -> Columns:
        from screening.chem.structures import Structure, standardise

        given = {name: rows[name] for name in rows.column_names if name not in MEASUREMENT}
        structures = []
        for record in pa.table(given).to_pylist():
            try:
                structures.append(standardise(record["input"])._asdict())
            except Rejected as reason:
                structures.append({**record, "smiles": None, "notes": str(reason)})
        found = {name: [structure[name] for structure in structures] for name in Structure._fields}
        return self._columns(rows, [None] * len(rows), {"compounds": declared_table("compounds", given | found)})


@dataclass(frozen=True)
class StoreSpectra(Stage):
    name = "ei"
    reads_input = True

    def prepare(self) -> None:
        pass

    def compute(self, rows: pa.Table) -> Columns:
        mz, intensity = (rows[name].combine_chunks() for name in ("peak_mz", "peak_intensity"))
        start = mz.offsets.to_numpy() - mz.offsets[0].as_py()
        mz, intensity = mz.flatten().to_numpy(), intensity.flatten().to_numpy()
        spectra = bin_peaks(start, mz, intensity)
        totals = np.bincount(np.repeat(np.arange(len(rows)), np.diff(start)), intensity, len(rows))
        reasons = np.full(len(rows), None, object)
        reasons[totals <= 0] = "no peaks"
        reasons[spectra.sum(axis=1) < totals * (1 - 1e-9)] = f"peaks outside m/z 1 to {MZ_COLUMNS - 1}"
        for index, cause in enumerate(rows["unusable"].to_pylist()):
            if cause:
                reasons[index] = cause
        kept = ~reasons.astype(bool)
        spectra = spectra[kept] / spectra[kept].max(axis=1, keepdims=True)
        described = declared_table("spectra", {"row": rows["row"].to_numpy()[kept]})
        return self._columns(rows, reasons.tolist(), {"spectra": described}, spectra=quantised(spectra))
