"""What the fast cross-sections stage adds to an EI run: CPU time on one core, with Parquet and Zarr encoding.

OMP_NUM_THREADS=1 python tests/benchmarks/cross_sections.py COMPOUNDS
"""

import argparse
import random
import time

import numpy as np
import pyarrow as pa

from screening.cross_sections.fast.models import MODELS
from screening.ei.models import MODELS as EI_MODELS
from screening.formats.compounds import read_compounds
from screening.lake import parquet, shards
from screening.lake.schema import ARRAYS, CHUNK_ROWS, TABLES, Columns
from screening.model_folders import Pinned
from screening.pipeline.stages.base import BLOCK_ROWS, with_ions
from screening.pipeline.stages.cross_sections import CrossSections
from screening.pipeline.stages.ei import PredictSpectra
from screening.pipeline.stages.parse import Parse


def timed(stage, rows):
    """The stage's columns, its microseconds a row, and its stored bytes a row."""
    stage.compute(rows[:BLOCK_ROWS])
    started = time.process_time()
    blocks = [stage.compute(rows[first : first + BLOCK_ROWS]) for first in range(0, len(rows), BLOCK_ROWS)]
    columns = Columns.concat(stage.name, blocks)
    files = [parquet.encode(table, TABLES[name].row_group) for name, table in columns.tables.items()]
    for name, values in columns.arrays.items():
        files.append(shards.encode(ARRAYS[name], values[: len(values) // CHUNK_ROWS * CHUNK_ROWS], 65_536))
    return columns, np.array([1e6 * (time.process_time() - started), sum(map(len, files))]) / len(rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("compounds")
    parser.add_argument("--sample", type=int, default=8192)
    arguments = parser.parse_args()
    listed = pa.concat_tables(read_compounds(arguments.compounds))["input"].drop_null().to_pylist()
    sample = random.Random(0).sample(listed, min(arguments.sample, len(listed)))
    parsed, parsing = timed(Parse(), pa.table({"row": range(len(sample)), "id": sample, "input": sample}))
    compounds = parsed.tables["compounds"]
    ei, spectra = timed(PredictSpectra(Pinned("default", EI_MODELS.identity("default")["digest"]), "cpu"), compounds)
    stage = CrossSections(Pinned("default", MODELS.identity("default")["digest"]))
    _, added = timed(stage, with_ions(compounds, ei.tables["ions"]))
    before = parsing + spectra
    print(f"{len(ei.tables['ions']) / len(compounds):.0f} ions a molecule")
    for name, (microseconds, size) in ("parse and ei", before), ("cross-sections", added):
        print(f"{name}: {microseconds:.0f} µs and {size:.0f} bytes a molecule")
    print(f"added time: {added[0] / before[0]:.1%}")
