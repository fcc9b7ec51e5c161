"""Search beside FAISS, ms-entropy and matchms, on the same spectra and cores. Top 10, wall time.

Usage: python -m tests.benchmarks.search LAKE [--queries FILE] [--peer-rows N] [--parts faiss,peers,scores]
"""

import argparse
import logging
import os
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np

import screening
from screening.formats.spectra import Spectra, read_spectra, write_spectra
from screening.search.binning import bin_peaks
from tests.benchmarks.measuring import CORES

TOP = 10
# The peers know no scan range, so hits are compared, and the one-core peers timed, over all m/z.
ALL_MASSES = (1, None)

FAISS_SCRIPT = """
import sys
import faiss
import numpy as np
index = faiss.read_index(sys.argv[1], faiss.IO_FLAG_MMAP_IFC if sys.argv[4] == "mapped" else 0)
mz, intensity = np.loadtxt(open(sys.argv[3]).read().split("Num Peaks:")[1].splitlines()[1:], ndmin=2).T
query = np.sqrt(np.bincount(np.ceil(mz - 0.649).astype(int), mz * intensity, 1024))[np.load(sys.argv[2])]
print(*index.search(query[None].astype("float32") / np.linalg.norm(query), 10))
"""


def seconds(work, repeats=3):
    """The least time of a few runs."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def one_by_one(search, queries):
    """The mean time, with each query asked once."""
    return seconds(lambda: [search(query) for query in queries], repeats=1) / len(queries)


def report(what, ours, peer=None, theirs=None):
    beside = f"; {peer} {theirs * 1000:,.2f} ms; {theirs / ours:.1f}x" if peer else ""
    print(f"{what}: {ours * 1000:,.2f} ms{beside}", flush=True)


def first_rows(path, rows):
    """The lake, opened with only the partitions that hold about its first `rows`."""
    lake = screening.open_lake(path)
    lake.library.partitions = lake.library.partitions[: max(1, round(rows / lake.library.size))]
    return lake


def stored(lake):
    """The rows that have a spectrum and those spectra, a partition at a time."""
    for partition in lake.library.partitions:
        rows = lake.reader.table("spectra", partition, [])["row"].to_numpy()
        yield rows, lake.reader.array("spectra", rows)


def count(lake):
    return sum(len(lake.library.index(partition).offsets) for partition in lake.library.partitions)


def report_agreement(peer, lake, queries, score, best_scores):
    ours = lake.search(queries, top=1, score=score, scan_range=ALL_MASSES)["score"].to_numpy()
    print(f"  best scores differ from those of {peer} by at most {np.abs(ours - best_scores).max():.0e}")


def size(lake):
    spectra, index = (sum(f.stat().st_size for f in (lake.path / part).rglob("*")) for part in ("arrays", "index"))
    rows = count(lake)
    print(f"{rows:,} spectra, {CORES} cores")
    print(f"bytes a compound: {(spectra + index) / rows:.0f} (spectra {spectra / rows:.0f}, index {index / rows:.0f})")


def unit_vectors(spectra, columns):
    weighted = np.sqrt(spectra.astype(np.float32) * np.arange(1024, dtype=np.float32))
    return np.ascontiguousarray(weighted[:, columns] / np.linalg.norm(weighted, axis=1, keepdims=True))


def beside_faiss(path, records, queries):
    import faiss

    lake, few = screening.open_lake(path), queries[::8]
    columns = np.flatnonzero(np.bincount(np.concatenate([
        np.flatnonzero(lake.library.index(partition).lines.any(axis=0)) for partition in lake.library.partitions
    ])))  # fmt: skip
    faiss.omp_set_num_threads(CORES)
    index = faiss.IndexFlatIP(len(columns))
    for _, spectra in stored(lake):
        index.add(unit_vectors(spectra, columns))
    vectors = unit_vectors(queries, columns)
    print(f"FAISS IndexFlatIP on the {len(columns)} m/z in use gives row numbers; ours gives the whole hit table")

    first_rows(path, 1).search(queries)  # loads the compiled code
    theirs = seconds(lambda: index.search(vectors, TOP), repeats=2) / len(queries)
    just_opened = seconds(lambda: screening.open_lake(path).search(queries, top=TOP), repeats=2)
    report("a query in a batch, on a lake just opened", just_opened / len(queries), "FAISS", theirs)
    report("a query in a batch", seconds(lambda: lake.search(queries, top=TOP)) / len(queries), "FAISS", theirs)
    theirs = one_by_one(lambda vector: index.search(vector[None], TOP), vectors[::32])
    report("one query, often in a new scan range", one_by_one(lake.search, few), "FAISS", theirs)
    report("one query, in a scan range seen before", one_by_one(lake.search, few), "FAISS", theirs)
    report_agreement("FAISS", lake, few, "dot", index.search(vectors[::8], 1)[0][:, 0])

    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, name) for name in ("index.faiss", "columns.npy", "query.msp")]
        faiss.write_index(index, str(files[0]))
        np.save(files[1], columns)
        write_spectra([records.take([np.argsort(np.diff(records.start))[len(records) // 2]])], files[2])
        os.sync()
        # Both sides run from compiled bytecode and from the page cache, as on any run but the first.
        environment = {**os.environ, "PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": folder}

        def command(*arguments):
            call = [sys.executable, *map(str, arguments)]
            return seconds(lambda: subprocess.run(call, env=environment, capture_output=True, check=True), repeats=6)

        ours = command("-m", "screening", "search", path, files[2])
        for how in "loaded", "mapped":
            report(
                "the whole command", ours, f"a script on a {how} FAISS index", command("-c", FAISS_SCRIPT, *files, how)
            )


def peak_lists(spectra):
    return [np.column_stack([np.flatnonzero(each), each[each > 0]]).astype(np.float32) for each in spectra]


def flash_entropy(library, queries):
    from ms_entropy import FlashEntropySearch

    def scaled(peaks):
        return peaks / np.array([1, peaks[:, 1].sum()], np.float32)

    flash = FlashEntropySearch()
    flash.build_index([{"precursor_mz": 1100.0, "peaks": scaled(peaks)} for peaks in library], clean_spectra=False)
    prepared = [scaled(peaks) for peaks in queries]

    def best(peaks):
        scores = flash.open_search(peaks, 0.02)
        return scores[np.argpartition(scores, -TOP)[-TOP:]].max()

    return lambda: [best(peaks) for peaks in prepared]


def matchms_cosine(library, queries):
    from matchms import Spectrum
    from matchms.similarity import Cosine

    def spectra(lists):
        return [Spectrum(*peaks.T.astype(float, order="C"), metadata_harmonization=False) for peaks in lists]

    cosine = Cosine(tolerance=0.01, noise_cutoff=0, remove_precursor=False)
    index, prepared = cosine.build_index(spectra(library)), cosine.prepare_queries(spectra(queries))
    cosine.search_topk(spectra(queries[:1]), index, k=TOP, progress_bar=False)  # compiles
    return lambda: cosine.search_prepared_topk(prepared, index, k=TOP, progress_bar=False, n_jobs=1).scores[:, 0]


def beside_peers(path, rows, queries):
    lake = first_rows(path, rows)
    library = [peaks for _, spectra in stored(lake) for peaks in peak_lists(spectra)]
    print(f"{len(library):,} spectra, one core, all m/z")
    for score, peer, set_up, some in (
        ("entropy", "ms-entropy", flash_entropy, queries[::8]),
        ("cosine", "matchms", matchms_cosine, queries[::24]),
    ):
        their_search, their_scores = set_up(library, peak_lists(some)), []
        theirs = seconds(lambda: their_scores.extend(their_search()), repeats=1) / len(some)  # noqa: B023
        search = partial(lake.search, top=TOP, score=score, scan_range=ALL_MASSES, workers=1)
        report(f"{score}, a query in a batch of {len(some)}", seconds(partial(search, some)) / len(some), peer, theirs)
        report(f"{score}, one query", one_by_one(search, some), peer, theirs)
        report_agreement(peer, lake, some, score, their_scores)


def growth_and_scores(path, queries):
    lake = screening.open_lake(path)
    for rows in count(lake) / 10, count(lake) / 3, count(lake):
        part = first_rows(path, rows)
        batch = seconds(partial(part.search, queries), repeats=3) / len(queries)
        single = min(one_by_one(part.search, queries[::8]) for _ in range(2))
        print(f"{count(part):,} spectra: {batch * 1000:.2f} ms a query in a batch; {single * 1000:.2f} ms for one")
    some = queries[::8]
    for score in "cosine", "stein-scott", "entropy", "nist-similarity", "nist-identity", "nist-reverse":
        search = partial(lake.search, score=score)
        first_rows(path, 1).search(some, score=score)  # loads the compiled code
        batch = seconds(partial(search, some), repeats=1) / len(some)
        new, seen = (one_by_one(search, queries[::160]) for _ in range(2))
        print(
            f"{score}: {batch * 1000:,.1f} ms a query in a batch of {len(some)}; "
            f"{new * 1000:,.1f} ms for one in a new scan range, {seen * 1000:,.1f} ms in one seen before"
        )


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("lake")
    parser.add_argument("--queries", default=Path(os.environ.get("SCREENING_DATA", ""), "ei/massbank_test.msp"))
    parser.add_argument("--peer-rows", type=int, default=65_536, help="ms-entropy takes over a minute to index as many")
    parser.add_argument("--parts", default="faiss,peers,scores")
    given = parser.parse_args(arguments)
    logging.getLogger("screening").setLevel(logging.ERROR)
    records = Spectra.concat(read_spectra(given.queries))
    queries = bin_peaks(records.start, records.mz, records.intensity)

    size(screening.open_lake(given.lake))
    if "faiss" in given.parts:
        beside_faiss(given.lake, records, queries)
    if "scores" in given.parts:
        growth_and_scores(given.lake, queries)
    if "peers" in given.parts:
        beside_peers(given.lake, given.peer_rows, queries)


if __name__ == "__main__":
    main()
