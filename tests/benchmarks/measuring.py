"""Inputs and clocks that the benchmarks share."""

import gzip
import itertools
import os
import re
import shutil
import subprocess
import sys
import time
from pathlib import Path

from tests.support import COMMAND, ROOT

SCRATCH = ROOT / "build/bench"
CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()


def data(name):
    if not os.environ.get("SCREENING_DATA"):
        sys.exit("Set SCREENING_DATA to the folder of reference data.")
    return Path(os.environ["SCREENING_DATA"]).resolve() / name


def fresh(name):
    """A path in the scratch folder with nothing at it."""
    SCRATCH.mkdir(parents=True, exist_ok=True)
    path = SCRATCH / name
    shutil.rmtree(path) if path.is_dir() else path.unlink(missing_ok=True)
    return path


def smiles_of(name, count=None):
    with gzip.open(data(f"compounds/{name}.smi.gz"), "rt") as lines:
        return [line.split()[0] for line in itertools.islice(lines, count)]


def smiles_file(name, smiles):
    path = fresh(f"{name}.smi")
    path.write_text("\n".join(smiles) + "\n")
    return path


def seconds(*command):
    """The wall time of a whole command, less any that it says was spent on fitting."""
    started = time.perf_counter()
    result = subprocess.run(list(map(str, command)), stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
    if result.returncode:
        sys.exit(result.stderr)
    fitting = re.search(r"^Fitting took (.*) s$", result.stderr, re.MULTILINE)
    return time.perf_counter() - started - float(fitting[1] if fitting else 0)


def run_command(compounds, *flags, lake="lake"):
    return [*COMMAND, "run", compounds, "--out", fresh(lake), "--workers", CORES, *flags]


def show(title, header, rows):
    print(f"\n### {title}\n")
    for row in header, ["---"] * len(header), *rows:
        print("| " + " | ".join(map(str, row)) + " |", flush=True)
