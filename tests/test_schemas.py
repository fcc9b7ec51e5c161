import json

import pyarrow.parquet as pq

import screening
from schemas.generate import contract
from tests.support import DEMO, ROOT


def test_published_schemas_are_current():
    published = {path.name: path.read_text("utf-8") for path in ROOT.glob("schemas/*.json")}
    assert published == contract(), "run `make schemas`"


def test_a_lake_keeps_the_contract(scheduler, tmp_path):
    lake = screening.run(DEMO, tmp_path, scheduler=scheduler)
    for name, table in json.loads((ROOT / "schemas/lake.json").read_bytes())["tables"].items():
        declared = [(column["name"], column["type"]) for column in table["columns"]]
        stored = [pq.read_schema(path) for path in lake.path.glob(f"tables/{name}/*")]
        assert stored
        for schema in stored:
            assert [(field.name, str(field.type)) for field in schema][: len(declared)] == declared
