"""From compounds and their stored ions to total cross sections and channels."""

import json
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from screening.cross_sections.ab_initio import Settings, calculate
from screening.cross_sections.ab_initio.store import shipped
from screening.cross_sections.calculations import settings_for
from screening.cross_sections.channels import Ions
from screening.cross_sections.fast.models import MODELS, load_model
from screening.cross_sections.grid import AT_REFERENCE
from screening.cross_sections.species import FAST, Given, given_in
from screening.errors import Rejected
from screening.lake.schema import ARRAYS, TABLES, Columns
from screening.model_folders import Pinned
from screening.pipeline.stages.base import Stage, declared_table, with_ions

if TYPE_CHECKING:
    from screening.cross_sections.fast.model import FastModel
    from screening.cross_sections.prediction import Prediction
    from screening.cross_sections.totals import Result


@dataclass(frozen=True)
class CrossSections(Stage):
    name = "cross-sections"
    reads_ions = True
    model: Pinned
    method: str = FAST
    species: str = ""  # As `species.recorded` gives it.

    def prepare(self) -> None:
        rows = pa.table({"row": [0], "id": ["0"], "input": ["CCCCO"], "smiles": ["CCCCO"]})
        ions = declared_table("ions", {"row": [0], "formula": ["CH3O"], "branching_ratio": [1.0]})
        CrossSections(self.model).compute(with_ions(rows, ions))

    def calculations(self, rows: pa.Table) -> list[Settings]:
        """One for each row. `compute` takes their results as JSON in a column `calculated`, or else runs them."""
        ions, species = _ions(rows), given_in(self.species)
        return [
            settings_for(self.method, ions.ratios_of(at), species.get(smiles, Given()))
            for at, smiles in enumerate(rows["smiles"].to_pylist())
        ]

    def compute(self, rows: pa.Table) -> Columns:
        from screening.chem.graphs import Graphs
        from screening.cross_sections.prediction import predict

        graphs = Graphs.from_smiles(rows["smiles"].to_pylist())
        prediction = predict(graphs, _ions(rows), _loaded(self), self._results(rows), given_in(self.species))
        totals, addresses = prediction.totals, rows["row"].to_numpy()
        kept = ~totals.reasons.astype(bool)
        curves = totals.curves[kept].astype(ARRAYS[self.name].dtype)
        if not (np.isfinite(curves).all() and (curves[:, AT_REFERENCE] > 0).all()):
            raise ValueError("the model gave an empty or undefined curve")
        described = {
            "row": addresses[kept],
            "ionization_energy_ev": totals.ionization_energy[kept].astype(np.float32),
            "sigma_70ev_a2": curves[:, AT_REFERENCE].astype(np.float32).round(4),
            "sigma_max_a2": curves.astype(np.float32).max(axis=1).round(4),
            "method": totals.method[kept].tolist(),
            "ratios_from": prediction.ratios_from[kept].tolist(),
            "outside_domain": totals.outside_domain[kept].tolist(),
        }
        tables = {self.name: declared_table(self.name, described), "channels": _channel_table(prediction, addresses)}
        return self._columns(rows, totals.reasons.tolist(), tables, **{self.name: curves})

    def _results(self, rows: pa.Table) -> list["Result | None"]:
        smiles = rows["smiles"].to_pylist()
        if self.method == FAST:
            return list(map(shipped().get, smiles))
        if "calculated" in rows.column_names:
            return list(map(json.loads, rows["calculated"].to_pylist()))
        results: list[Result | None] = []
        fragments: dict[str, dict] = {}
        for each, settings in zip(smiles, self.calculations(rows), strict=True):
            try:
                results.append(calculate(each, settings, fragments))
            except Rejected as reason:
                results.append({"rejected": str(reason)})
        return results


@lru_cache(maxsize=4)
def _loaded(stage: CrossSections) -> "FastModel":
    return load_model(MODELS.checked(stage.model))


def _ions(rows: pa.Table) -> Ions:
    return Ions.of(rows["ion_formula"].combine_chunks(), rows["ion_branching_ratio"].combine_chunks())


def _channel_table(prediction: "Prediction", addresses: np.ndarray) -> pa.Table:
    ions = prediction.ions
    columns = {
        "row": addresses[ions.molecule],
        "formula": pa.array(ions.formulas, pa.string()).take(ions.which),
        "branching_ratio": ions.ratio.round(5).astype(np.float32),  # Further digits would not compress.
        "appearance_energy_ev": prediction.thresholds.astype(np.float32),
    }
    table = declared_table("channels", columns)
    if particular := [
        {"row": addresses[at], **channel._asdict()} for at, own in prediction.particular.items() for channel in own
    ]:
        table = pa.concat_tables([table, pa.Table.from_pylist(particular, TABLES["channels"].schema)]).sort_by("row")
    return table
