"""List the derivatives of parsed compounds, as the raw records of a further batch."""

from dataclasses import dataclass

import pyarrow as pa

_RECORDS = pa.schema(
    {
        "id": pa.string(),
        "name": pa.string(),
        "input": pa.string(),
        "parent_row": pa.int64(),
        "derivative": pa.string(),
    }
)


@dataclass(frozen=True)
class Derive:
    scheme: str

    def prepare(self) -> None:
        self.compute(pa.table({"row": [0], "id": ["0"], "name": [None], "smiles": ["CCO"]}))

    def compute(self, rows: pa.Table) -> pa.Table:
        from screening.chem.derivatives import derivatives

        records = [
            _record(parent, label, smiles)
            for parent in rows.to_pylist()
            for label, smiles in derivatives(parent["smiles"], self.scheme)
        ]
        return pa.Table.from_pylist(records, _RECORDS)

    def reject(self, rows: pa.Table, reason: str) -> pa.Table:
        """A record without a structure, which parsing then lists among the rejects."""
        return pa.Table.from_pylist([_record(parent, self.scheme, None) for parent in rows.to_pylist()], _RECORDS)


def _record(parent: dict, label: str, smiles: str | None) -> dict:
    return {
        "id": f"{parent['id']}_{label.replace(' ', '_')}",
        "name": parent["name"] and f"{parent['name']}, {label}",
        "input": smiles,
        "parent_row": parent["row"],
        "derivative": label,
    }
