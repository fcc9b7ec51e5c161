"""Helpers that several test modules share."""

import itertools
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd

from screening.chem.formulas import MZ_COLUMNS
from screening.chem.isotopes import PATTERN_WIDTH, fill_pattern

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
    for table in "compounds", "rejects":
        pd.testing.assert_frame_equal(lake.table(table), other.table(table))
    np.testing.assert_allclose(lake.spectra() * 9999, other.spectra() * 9999, atol=1.01)


def spectra_of_ions(molecules, molecule, counts, amount):
    """The plain way to add each ion's pattern to its molecule's spectrum, to check the models' quick ways."""
    spectra = np.zeros((molecules, MZ_COLUMNS + PATTERN_WIDTH), np.float32)
    pattern = np.empty(PATTERN_WIDTH, np.float32)
    for owner, formula, share in zip(molecule, counts, amount, strict=True):
        first, length = fill_pattern(formula, pattern)
        spectra[owner, first : first + length] += share * pattern[:length]
    return spectra[:, :MZ_COLUMNS]
