"""Whether memory grows with the rows. It leaves the lake of a million spectra that the search benchmark uses."""

import subprocess
import time
from contextlib import suppress

import psutil

from tests.benchmarks.measuring import CORES, SCRATCH, run_command, show, smiles_file, smiles_of

MILLION = SCRATCH / "moses-1000000"


def measure(rows):
    command = run_command(smiles_file("moses", smiles_of("moses", rows)), "default", lake=f"moses-{rows}")
    started = time.perf_counter()
    process = psutil.Popen(list(map(str, command)), stderr=subprocess.DEVNULL)
    client = worker = client_seconds = 0
    while process.poll() is None:
        with suppress(psutil.NoSuchProcess):
            client, client_seconds = max(client, process.memory_info().rss), sum(process.cpu_times()[:2])
            for child in process.children():
                worker = max(worker, sum(each.memory_info().rss for each in [child, *child.children()]))
        time.sleep(0.5)
    assert process.returncode == 0
    seconds = time.perf_counter() - started
    stored = sum(path.stat().st_size for path in (SCRATCH / f"moses-{rows}").rglob("*") if path.is_file())
    figures = rows, rows / seconds, client / 1e6, worker / 1e6, stored / rows
    return [*(f"{figure:,.0f}" for figure in figures), f"{client_seconds / (CORES * seconds):.1%}"]


def main():
    header = [
        "rows",
        "molecules/s",
        "client peak (MB)",
        "worker peak (MB)",
        "lake bytes a row",
        "client's share of CPU",
    ]
    show(f"moses with the default model, {CORES} workers", header, [measure(100_000), measure(1_000_000)])
