import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from screening.chem.formulas import MZ_COLUMNS, NO_RESULT
from screening.search.dense import score_matrix
from screening.search.index import build_index, open_index
from screening.search.parts import Part
from screening.search.rescoring import Selection
from screening.search.scores import SCORES, parse_score
from screening.search.topk import merge, top_k

NAMES = [*SCORES, "dot:1,0.5", "dot:0,0", "dot:2,0.25", "dot:10,10"]
PARTITION = 1024


def random_spectra(rng, count):
    """Families of near neighbours, from one peak to 150 and from gases to 1,000 Da, with exact copies."""
    families = np.zeros((6, MZ_COLUMNS))
    for family in families:
        last = rng.choice([20, 60, 130, 400, MZ_COLUMNS])
        peaks = rng.integers(rng.integers(1, last // 2), last, size=rng.choice([1, 3, 20, 150]))
        family[peaks] = np.exp(rng.normal(0, rng.choice([0.5, 2, 4]), len(peaks)))
    families /= families.max(axis=1, keepdims=True)
    own, other = families[rng.integers(6, size=(2, count))]
    spread = rng.choice([0, 0.002, 0.05, 1], size=(count, 1))
    spectra = (own + other * spread) * (1 + spread * rng.random((count, MZ_COLUMNS)))
    return np.rint(9999 * spectra / spectra.max(axis=1, keepdims=True)).astype(np.uint16)


def make_parts(library, keys, **by_row):
    parts = []
    for first in range(0, len(library), PARTITION):
        rows = slice(first, first + PARTITION)
        selection = Selection(first, **{name: values[rows] for name, values in by_row.items()})
        parts.append(Part(object(), open_index(build_index(library[rows], keys[rows])), selection))
    return parts


def brute_force(scores, keys, top):
    hits, seen = [], set()
    for row in np.argsort(-scores, kind="stable"):
        if scores[row] > 0 and len(hits) < top and keys[row] not in seen:
            hits.append((row, scores[row]))
            seen |= {keys[row]} - {0}
    return hits


def found(best, q):
    return [(row, score) for row, score in zip(best.rows[q], best.scores[q], strict=True) if score > 0]


@pytest.mark.parametrize("name", NAMES)
@settings(max_examples=20)
@given(
    seed=st.integers(0, 2**32),
    size=st.sampled_from([1, 40, 700, 1300]),
    count=st.sampled_from([1, 4, 33]),
    top=st.sampled_from([1, 3, 10, 60]),
    scan_range=st.sampled_from([None, None, (1, None), (35, 100), (None, 50), (90, 600)]),
    filtered=st.booleans(),
    threads=st.sampled_from([1, 2]),
    one_off=st.booleans(),
)
def test_hits_equal_brute_force(name, seed, size, count, top, scan_range, filtered, threads, one_off):
    rng = np.random.default_rng(seed)
    library, queries = np.split(random_spectra(rng, size + count), [size])
    queries = queries * (np.arange(MZ_COLUMNS) >= rng.choice([0, 15, 41, 52, 85, 115], size=(count, 1)))
    keys = rng.integers(size, size=size).astype(np.uint64) * (rng.random(size) < 0.7)
    expected = score_matrix(queries, library, name, scan_range)
    gaps = rng.random(size) < 0.05
    library[gaps], expected[:, gaps] = NO_RESULT, 0
    by_row, windows = {}, None
    if filtered:
        allowed, retention = rng.random(size) < 0.5, rng.choice([np.nan, 900, 1000, 1100], size)
        windows = rng.choice([np.nan, 950, 1100], size=(count, 1)) + np.array([-50, 50])
        expected[~allowed | (retention < windows[:, :1]) | (retention > windows[:, 1:])] = 0
        by_row = {"allowed": allowed, "retention": retention}

    parts = make_parts(library, keys, **by_row)[::-1]
    best = top_k(parts, queries, parse_score(name), top, scan_range, windows, threads=threads, one_off=one_off)

    for q in range(count):
        assert found(best, q) == brute_force(expected[q], keys, top)


def test_a_one_off_search_among_many_copies_needs_no_compiled_scan(monkeypatch):
    distinct = random_spectra(np.random.default_rng(3), 60)
    library, keys = np.tile(distinct, (50, 1)), np.tile(np.arange(1, 61, dtype=np.uint64), 50)
    parts = make_parts(library, keys)
    monkeypatch.delattr("screening.search.topk._scan_parts")
    best = top_k(parts, distinct[:1], SCORES["dot"], 10, one_off=True)
    assert found(best, 0) == brute_force(score_matrix(distinct[:1], library)[0], keys, 10)


def test_merged_searches_equal_one_search():
    rng = np.random.default_rng(1)
    library = random_spectra(rng, 3 * PARTITION)
    parts = make_parts(library, rng.integers(50, size=len(library)).astype(np.uint64))
    whole = top_k(parts, library[:5], SCORES["dot"], 10)
    merged = merge([top_k([part], library[:5], SCORES["dot"], 10) for part in parts])
    np.testing.assert_array_equal(merged, whole)


def test_norms_kept_for_one_scan_range_do_not_serve_another():
    library = random_spectra(np.random.default_rng(2), 600)
    keys = np.zeros(600, np.uint64)
    parts = make_parts(library, keys)
    for scan_range in [(1, None), (60, None), (1, 60), (1, None)]:
        best = top_k(parts, library[:1], SCORES["cosine"], 5, scan_range)
        expected = score_matrix(library[:1], library, "cosine", scan_range)
        assert found(best, 0) == brute_force(expected[0], keys, 5)


@pytest.mark.parametrize("one_off", [False, True])
def test_a_partition_without_spectra_gives_no_hits(one_off):
    parts = make_parts(np.full((16, MZ_COLUMNS), NO_RESULT, np.uint16), np.zeros(16, np.uint64))
    assert not top_k(parts, np.ones((1, 50)), SCORES["dot"], 3, one_off=one_off).scores.any()
