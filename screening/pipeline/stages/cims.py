"""From compounds to their response to each reagent ion."""

from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from screening.chem.formulas import COLUMN_OF_ATOMIC_NUMBER
from screening.cims.models import MODELS, load_model
from screening.lake.schema import Columns
from screening.model_folders import Pinned
from screening.pipeline.stages.base import Stage, declared_table

if TYPE_CHECKING:
    from screening.chem.graphs import Graphs
    from screening.cims.prediction import CimsModel, Reagent

# Further digits are noise, and would not compress.
_DECIMALS = {"p_detect": 3, "log_signal": 2, "log_signal_low": 2, "log_signal_high": 2}


@dataclass(frozen=True)
class PredictCims(Stage):
    name = "cims"
    model: Pinned

    def compute(self, rows: pa.Table) -> Columns:
        from screening.chem.graphs import Graphs

        model, graphs = _loaded(self), Graphs.from_smiles(rows["smiles"].to_pylist())
        prediction = model.predict(graphs)
        reasons = np.where(graphs.sum_atoms(graphs.isotope) > 0, "isotope-labelled", prediction.reasons)
        kept = np.flatnonzero(~reasons.astype(bool))
        molecule, reagent = np.repeat(kept, len(model.reagents)), np.tile(np.arange(len(model.reagents)), len(kept))
        ions = _ions(graphs, model.reagents).take(reagent * len(graphs) + molecule)
        columns = {
            "row": rows["row"].to_numpy()[molecule],
            "reagent": pa.array([each.name for each in model.reagents]).take(reagent),
            "basis": pa.array([each.basis for each in model.reagents]).take(reagent),
            "outside_domain": pa.array(prediction.outside_domain[kept].ravel(), pa.string()),
            **dict(zip(ions.column_names, ions.columns, strict=True)),
            **{name: _numbers(getattr(prediction, name)[kept], decimals) for name, decimals in _DECIMALS.items()},
            **{name: _numbers(values[molecule], 1) for name, values in prediction.energetics.items()},
        }
        return self._columns(rows, reasons.tolist(), {"cims": declared_table("cims", columns)})


@lru_cache(maxsize=4)
def _loaded(stage: PredictCims) -> "CimsModel":
    return load_model(MODELS.checked(stage.model))


def _numbers(values: np.ndarray, decimals: int) -> pa.Array:
    # Adding zero turns -0.0 into 0.0.
    return pa.array((values.ravel().round(decimals) + 0).astype(np.float32), from_pandas=True)


def _ions(graphs: "Graphs", reagents: tuple["Reagent", ...]) -> pa.Table:
    """Every molecule's ion with the first reagent, then with the second, and so on."""
    from screening.cims.ions import product_ions

    # A trained model may take elements that have no place in `counts`.
    foreign = graphs.sum_atoms(COLUMN_OF_ATOMIC_NUMBER[graphs.element] < 0) > 0
    formulas, which = np.unique(graphs.counts.view(f"V{graphs.counts.strides[0]}").ravel(), return_inverse=True)
    counts, known = formulas.view(np.int64).reshape(-1, graphs.counts.shape[1]), pa.array(which, mask=foreign)
    adducts = {reagent.adduct for reagent in reagents}
    ions = {adduct: product_ions(counts, adduct).take(known) for adduct in adducts if adduct}
    unknown = pa.table({"ion": pa.nulls(len(graphs), pa.string())})
    tables = [ions[reagent.adduct] if reagent.adduct else unknown for reagent in reagents]
    return pa.concat_tables(tables, promote_options="default")
