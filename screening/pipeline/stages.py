"""The stages: each is a function from some rows to columns, and knows nothing of Dask or storage.

They import their science when they compute, because the worker that hands them to its subprocess needs none.
"""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

import numpy as np
import pyarrow as pa

from screening.chem.formulas import ELEMENTS, cation_mz, formula_text
from screening.ei.models import load_model, model_digest, model_folder
from screening.errors import Rejected, ScreeningError
from screening.lake.records import PARSE
from screening.lake.schema import BASE_PEAK, TABLES, Columns

if TYPE_CHECKING:
    from screening.ei.prediction import Ions, SpectrumModel

# Enough rows to hide each call's overhead, and few enough to redo one by one.
BLOCK_ROWS = 512


class Stage:
    name: ClassVar[str]
    reads_input: ClassVar[bool] = False  # Raw records rather than parsed compounds.

    def prepare(self) -> None:
        self.compute(pa.table({"row": [0], "id": ["0"], "input": ["CCO"], "smiles": ["CCO"]}))

    def compute(self, rows: pa.Table) -> Columns:
        raise NotImplementedError

    def reject(self, rows: pa.Table, reason: str) -> Columns:
        return self._columns(rows, [reason] * len(rows), {})

    def _columns(
        self, rows: pa.Table, reasons: list[str | None], tables: dict[str, pa.Table], **arrays: np.ndarray
    ) -> Columns:
        """`tables` and `arrays` hold the rows whose reason is None."""
        reason = pa.array(reasons, pa.string())
        rejects = {
            **{name: rows[name] for name in ("row", "id", "input")},
            "stage": pa.repeat(self.name, len(rows)),
            "reason": reason,
        }
        tables = {**tables, "rejects": declared_table("rejects", rejects).filter(reason.is_valid())}
        return Columns(rows["row"].filter(reason.is_null()).to_numpy(), tables, arrays)


def declared_table(name: str, columns: dict) -> pa.Table:
    """The declared columns, null where not given, and then any others."""
    declared, length = TABLES[name].schema, len(columns["row"])
    table = pa.table(
        {field.name: columns.get(field.name, pa.nulls(length, field.type)) for field in declared}, declared
    )
    for other in columns:
        if other not in declared.names:
            table = table.append_column(other, columns[other])
    return table


@dataclass(frozen=True)
class Parse(Stage):
    name = PARSE
    reads_input = True

    def compute(self, rows: pa.Table) -> Columns:
        from screening.chem.structures import Structure, standardise

        structures, reasons = [], list[str | None]()
        for text in rows["input"].to_pylist():
            try:
                structures.append(standardise(text))
                reasons.append(None)
            except Rejected as reason:
                reasons.append(str(reason))
        parsed = rows.filter([reason is None for reason in reasons])
        found = {name: [getattr(structure, name) for structure in structures] for name in Structure._fields}
        given = dict(zip(parsed.column_names, parsed.columns, strict=True))
        return self._columns(rows, reasons, {"compounds": declared_table("compounds", given | found)})


@dataclass(frozen=True)
class PredictSpectra(Stage):
    name = "ei"
    model: str | Path
    digest: str
    device: str

    def compute(self, rows: pa.Table) -> Columns:
        from screening.chem.graphs import Graphs

        prediction = _loaded(self).predict(Graphs.from_smiles(rows["smiles"].to_pylist()))
        addresses, kept = rows["row"].to_numpy(), ~prediction.reasons.astype(bool)
        spectra = prediction.spectra[kept]
        if not np.allclose(spectra.max(axis=1), 1, atol=1e-5):
            raise ValueError("the model gave an empty or undefined spectrum")
        described = {
            "row": addresses[kept],
            "confidence": pa.array(prediction.confidence[kept], from_pandas=True),
            "outside_domain": prediction.outside_domain[kept].tolist(),
        }
        tables = {
            "spectra": declared_table("spectra", described),
            "ions": _ion_table(prediction.ions, addresses),
        }
        return self._columns(rows, prediction.reasons.tolist(), tables, spectra=quantised(spectra))


def quantised(spectra: np.ndarray) -> np.ndarray:
    """Spectra whose base peak is 1, as they are stored."""
    return (spectra * np.float32(BASE_PEAK) + np.float32(0.5)).astype(np.uint16)


@lru_cache(maxsize=4)
def _loaded(stage: PredictSpectra) -> "SpectrumModel":
    if model_digest(model_folder(stage.model)) != stage.digest:
        raise ScreeningError(
            f"A worker's copy of the EI model {stage.model} differs from the lake's: install the same version there."
        )
    return load_model(stage.model, stage.device)


def _ion_table(ions: "Ions", addresses: np.ndarray) -> pa.Table:
    # A block has far fewer formulas than ions, so each is spelled out once.
    packed = pa.py_buffer(np.ascontiguousarray(ions.counts))
    formulas = pa.Array.from_buffers(pa.binary(len(ELEMENTS)), len(ions.counts), [None, packed]).dictionary_encode()
    which = formulas.indices.to_numpy()
    counts = np.empty((len(formulas.dictionary), len(ELEMENTS)), np.uint8)
    counts[which] = ions.counts
    columns = {
        "row": addresses[ions.molecule],
        "formula": formula_text(counts).take(which),
        "mz": cation_mz(counts).round(6)[which],
        "branching_ratio": ions.branching_ratio.round(5),  # Further digits are noise, and would not compress.
    }
    return declared_table("ions", columns)
