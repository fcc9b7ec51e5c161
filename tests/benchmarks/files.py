"""Write, read and export MSP beside matchms, and read a compound list. All but the export are CPU times.

Usage: python tests/benchmarks/files.py SPECTRA.msp COMPOUNDS
"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pyarrow as pa
from matchms.exporting import save_as_msp
from matchms.importing import load_from_msp

import screening
from screening.formats.compounds import read_compounds
from screening.formats.spectra import Spectra, read_spectra, write_spectra

SPECTRA, EXPORTED = 8192, 49_152


def timed(work, clock=time.process_time):
    """The result, and the least time of three runs."""
    seconds = []
    for _ in range(3):
        start = clock()
        result = work()
        seconds.append(clock() - start)
    return result, min(seconds)


def compare(job, ours, theirs, count=SPECTRA):
    each = 1e6 / count
    print(f"{job}: {ours * each:.1f} us a spectrum; matchms {theirs * each:.1f} us; {theirs / ours:.0f}x")


def export(compounds_file):
    """Wall time from the lake's files to the finished library. matchms starts with its spectra in memory."""
    with tempfile.TemporaryDirectory() as folder:
        ours, theirs = Path(folder, "ours.msp"), Path(folder, "theirs.msp")
        smiles = pa.concat_tables(read_compounds(compounds_file))["input"][:EXPORTED].to_pylist()
        lake = screening.run(smiles, Path(folder, "lake"), stages="ei", progress=False)
        count, seconds = timed(lambda: lake.export(ours, overwrite=True), time.perf_counter)
        objects = list(load_from_msp(str(ours), metadata_harmonization=False))
        _, their_seconds = timed(lambda: save_as_msp(objects, str(theirs), file_mode="w"), time.perf_counter)
    peaks = sum(len(each.peaks) for each in objects) / count
    compare(f"export MSP of {peaks:.0f} peaks", seconds, their_seconds, count)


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
    export(compounds_file)
    rows, seconds = timed(lambda: sum(map(len, read_compounds(compounds_file))))
    print(f"read compounds: {rows:,} rows in {seconds:.2f} s")


if __name__ == "__main__":
    main(*sys.argv[1:])
