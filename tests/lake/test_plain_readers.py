import subprocess
import sys

import duckdb

WITHOUT_SCREENING = """
import sys
sys.modules["screening"] = None
import pandas, zarr

compounds = pandas.read_parquet("tables/compounds").set_index("id")
rejects = pandas.read_parquet("tables/rejects")
spectra = zarr.open_group("arrays", mode="r")["spectra"]
toluene = spectra[compounds.loc["108-88-3", "row"]]
rejected = set(spectra[rejects["row"].values].ravel().tolist())
print(len(compounds), len(rejects), toluene.argmax(), toluene.max(), rejected)
"""


def test_zarr_and_pandas_alone_open_the_lake(demo_lake):
    result = subprocess.run([sys.executable, "-c", WITHOUT_SCREENING], cwd=demo_lake.path, capture_output=True)
    assert result.stdout.decode() == "31 3 91 9999 {65535}\n", result.stderr.decode()


def test_duckdb_joins_the_tables(demo_lake):
    query = """
        SELECT ions.formula FROM read_parquet(?) ions JOIN read_parquet(?) compounds USING (row)
        WHERE name = 'Toluene' ORDER BY branching_ratio DESC LIMIT 1
    """
    files = [f"{demo_lake.path}/tables/{name}/*.parquet" for name in ("ions", "compounds")]
    assert duckdb.execute(query, files).fetchall() == [("C7H7",)]
