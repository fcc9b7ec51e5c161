"""From raw records to standardised compounds."""

from dataclasses import dataclass

import pyarrow as pa

from screening.errors import Rejected
from screening.lake.records import PARSE
from screening.lake.schema import Columns
from screening.pipeline.stages.base import Stage, declared_table


@dataclass(frozen=True)
class Parse(Stage):
    name = PARSE
    reads_input = True

    def compute(self, rows: pa.Table) -> Columns:
        from screening.chem.structures import Structure, standardise_each

        outcomes = standardise_each(rows["input"].to_pylist())
        reasons = [str(each) if isinstance(each, Rejected) else None for each in outcomes]
        structures = [each for each in outcomes if isinstance(each, Structure)]
        parsed = rows.filter([reason is None for reason in reasons])
        found = {name: [getattr(structure, name) for structure in structures] for name in Structure._fields}
        given = dict(zip(parsed.column_names, parsed.columns, strict=True))
        return self._columns(rows, reasons, {"compounds": declared_table("compounds", given | found)})
