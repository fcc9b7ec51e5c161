"""Helpers that several test modules share."""

import itertools
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]
DEMO = ROOT / "jobs/demo.csv"
COMMAND = [sys.executable, "-m", "screening"]


def command(*arguments, **options):
    return subprocess.run([*COMMAND, *map(str, arguments)], capture_output=True, text=True, **options)


def compound_list(count):
    """Distinct structures, among them some that parsing rejects and some that the spectrum models reject."""
    heads = ["C", "CO", "CC(=O)", "Cl", "N#C", "c1ccccc1", "CN(C)", "OC(=O)", "[O]O", "C[Hg]", "C(", "Br"]
    tails = ["", "O", "N", "F", "S", "C=C", "C(C)=O", "c1ccncc1", "OC", "C1CC1"]
    chains = (head + "C" * length + tail for length in itertools.count(1) for head in heads for tail in tails)
    return list(itertools.islice(chains, count))


def assert_same_content(lake, other):
    """What a lake promises whatever the workers and partitions: equal rows, and intensities within one count."""
    import numpy as np
    import pandas as pd

    for table in "compounds", "rejects":
        pd.testing.assert_frame_equal(lake.table(table), other.table(table))
    np.testing.assert_allclose(lake.spectra() * 9999, other.spectra() * 9999, atol=1.01)
