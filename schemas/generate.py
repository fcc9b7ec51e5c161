"""Write the published contract from the declarations in the code: `make schemas`."""

import json
import math
from dataclasses import asdict
from pathlib import Path

from pydantic import TypeAdapter

from screening.lake.records import FORMAT, Batch, Counts, Manifest, Marker, ModelFiles
from screening.lake.schema import ARRAYS, CHUNK_ROWS, TABLES
from screening.lake.schema.declaration import Array
from screening.pipeline.job import Job


def _described(array: Array) -> dict:
    fill = "NaN" if math.isnan(array.fill_value) else array.fill_value  # As Zarr spells it.
    return asdict(array) | {"fill_value": fill, "chunk_rows": CHUNK_ROWS}


def contract() -> dict[str, str]:
    tables = {
        name: {
            "meaning": table.meaning,
            "stage": table.stage,
            "columns": [
                {"name": field.name, "type": str(field.type), "meaning": field.metadata[b"meaning"].decode()}
                for field in table.schema
            ],
        }
        for name, table in TABLES.items()
    }
    arrays = {name: _described(array) for name, array in ARRAYS.items()}
    documents = {
        "lake.json": {"format": FORMAT, "tables": tables, "arrays": arrays},
        "job.schema.json": Job.model_json_schema(),
    }
    for kind in Manifest, Batch, Marker, ModelFiles, Counts:
        schema = documents[f"{kind.__name__.lower()}.schema.json"] = TypeAdapter(kind).json_schema()
        schema["properties"]["checksum"] = {"type": "string", "description": "SHA-256 of the other fields as JSON."}
    return {name: json.dumps(document, indent=2, ensure_ascii=False) + "\n" for name, document in documents.items()}


if __name__ == "__main__":
    for name, text in contract().items():
        Path(__file__).with_name(name).write_text(text, "utf-8")
