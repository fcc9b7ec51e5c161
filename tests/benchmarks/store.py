"""What a commit, a marker and a listing cost, in a folder and on S3, and so what a large lake costs its client."""

import shutil
import time

import pyarrow as pa

from screening.lake import commits, layout
from screening.lake.records import FORMAT, PARSE, Manifest
from screening.lake.summary import summarise
from screening.lake.verify import problems
from screening.lake.writer import writing
from tests.benchmarks.measuring import fresh, show
from tests.seaweed import BUCKET, serving

PARTITIONS, ROWS = 200, 16
# 100 million compounds in partitions of 8,192, with four stages.
LARGE = 12_208
LARGE_MARKERS = 4 * LARGE


def timed(action):
    """Wall and CPU seconds for each partition. The server's CPU is not counted."""
    wall, cpu = time.perf_counter(), time.process_time()
    action()
    return (time.perf_counter() - wall) / PARTITIONS, (time.process_time() - cpu) / PARTITIONS


def measure(location):
    """Each cost, with how often the large lake incurs it. The files are tiny, so this is the overhead alone."""
    with writing(location) as writer:
        writer.set_manifest(Manifest(FORMAT, "benchmark", "", ROWS, {}, None))
        records = pa.table({"input": ["C"] * PARTITIONS * ROWS})
        writer.recover()  # Imports zarr.
        yield (
            "storing a partition's input",
            LARGE,
            timed(lambda: writer.add_batch(writer.stage_input("list", [records], ROWS, ["input"]))),
        )
        lake = writer.catalog()

        def commit_all():
            for number in range(PARTITIONS):
                files = {layout.table(name, PARSE, number): b"x" for name in ("compounds", "rejects")}
                commits.commit(lake.store, lake.staging, PARSE, number, files, ROWS, {})

        yield "a commit of two files (by a worker)", LARGE_MARKERS, timed(commit_all)
        yield "listing a marker (opening, resuming)", LARGE_MARKERS, timed(lambda: lake.committed)
        yield "reading a marker (`info`)", LARGE_MARKERS, timed(lambda: summarise(lake))
        yield "verifying a commit", LARGE_MARKERS, timed(lambda: list(problems(lake)))
        assert lake.complete


def report(title, location):
    header = ["step", "wall (ms)", "CPU (ms)", "CPU for 100 million compounds (s)"]
    rows = [
        [step, f"{wall * 1e3:.3f}", f"{cpu * 1e3:.3f}", f"{cpu * times:,.1f}"]
        for step, times, (wall, cpu) in measure(location)
    ]
    show(title, header, rows)


if __name__ == "__main__":
    report("A lake in a folder", fresh("store"))
    if shutil.which("weed"):
        (folder := fresh("seaweed")).mkdir()
        with serving(folder) as server, server.used():
            report("A lake on SeaweedFS, over loopback", f"{BUCKET}/lake")
