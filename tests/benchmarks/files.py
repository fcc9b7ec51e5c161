"""CPU time of writing and reading MSP, beside matchms, and of reading a compound list.

Usage: python tests/benchmarks/files.py SPECTRA.msp COMPOUNDS
"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from matchms.exporting import save_as_msp
from matchms.importing import load_from_msp

from screening.formats.compounds import read_compounds
from screening.formats.spectra import Spectra, read_spectra, write_spectra

SPECTRA = 8192


def timed(work):
    """The result, and the least CPU time of three runs."""
    seconds = []
    for _ in range(3):
        start = time.process_time()
        result = work()
        seconds.append(time.process_time() - start)
    return result, min(seconds)


def compare(job, ours, theirs):
    each = 1e6 / SPECTRA
    print(f"{job}: {ours * each:.1f} us a spectrum; matchms {theirs * each:.1f} us; {theirs / ours:.0f}x")


def main(spectra_file, compounds_file):
    measured = Spectra.concat(read_spectra(spectra_file))
    spectra = measured.take(np.arange(SPECTRA) % len(measured))
    print(f"{SPECTRA:,} spectra of {len(spectra.mz) / SPECTRA:.0f} peaks")
    with tempfile.TemporaryDirectory() as folder:
        ours, theirs = Path(folder, "ours.msp"), Path(folder, "theirs.msp")
        _, write = timed(lambda: write_spectra([spectra], ours, overwrite=True))
        _, read = timed(lambda: list(read_spectra(ours)))
        objects, their_read = timed(lambda: list(load_from_msp(str(ours), metadata_harmonization=False)))
        _, their_write = timed(lambda: save_as_msp(objects, str(theirs), file_mode="w"))
    compare("write MSP", write, their_write)
    compare("read MSP", read, their_read)
    rows, seconds = timed(lambda: sum(map(len, read_compounds(compounds_file))))
    print(f"read compounds: {rows:,} rows in {seconds:.2f} s")


if __name__ == "__main__":
    main(*sys.argv[1:])
