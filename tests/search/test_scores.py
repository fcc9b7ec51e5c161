import numpy as np
import pytest

from screening.errors import ScreeningError
from screening.formats.spectra import Spectra, read_spectra
from screening.search.binning import bin_peaks
from screening.search.dense import score_matrix, score_pairs
from screening.search.scores import SCORES, parse_score


@pytest.fixture(scope="module")
def spectra():
    rng = np.random.default_rng(0)
    intensities = np.exp(rng.normal(0, rng.uniform(0.3, 3, (12, 1)), (12, 120)))
    return intensities * (rng.random((12, 120)) < 0.5) * (np.arange(120) >= rng.integers(10, 50, (12, 1)))


def dense(peaks):
    spectrum = np.zeros((1, 100))
    spectrum[0, list(peaks)] = list(peaks.values())
    return spectrum


def cropped_pairs(spectra):
    """Each pair as peak lists, from the query's first peak."""
    for query in spectra:
        for entry in spectra:
            entry = entry * (np.arange(len(entry)) >= np.flatnonzero(query)[0])
            yield [np.column_stack([np.flatnonzero(side), side[side > 0]]) for side in (query, entry)]


@pytest.mark.parametrize("name", ["dot", "cosine", "stein-scott", "dot:1,0.5"])
def test_dot_products_agree_with_matchms(spectra, name):
    matchms = pytest.importorskip("matchms")
    _, mass_power, intensity_power = parse_score(name)
    peer = matchms.similarity.CosineGreedy(0.1, mass_power, intensity_power, noise_cutoff=0, remove_precursor=False)
    expected = [
        peer.pair(*(matchms.Spectrum(*side.T.copy(), metadata_harmonization=False) for side in pair))["score"]
        for pair in cropped_pairs(spectra)
    ]
    assert score_matrix(spectra, spectra, name).ravel() == pytest.approx(np.array(expected), abs=1e-6)


def test_entropy_similarity_agrees_with_ms_entropy(spectra):
    peer = pytest.importorskip("ms_entropy").calculate_entropy_similarity
    expected = [peer(*pair, noise_threshold=0) for pair in cropped_pairs(spectra)]
    assert score_matrix(spectra, spectra, "entropy").ravel() == pytest.approx(expected, abs=1e-5)


def test_nist_identity_gives_the_values_that_mssearchr_documents(data):
    expected = {6877: 950.5551, 5760: 928.4884, 6878: 905.7546, 6879: 891.7862, 5756: 885.6247}
    alkanes = Spectra.concat(read_spectra(data / "search/alkanes.msp"))
    undecane = bin_peaks(alkanes.start, alkanes.mz, alkanes.intensity)[:1]
    for number, match_factor in expected.items():
        record = (data / f"search/MSBNK-Fac_Eng_Univ_Tokyo-JP{number:06}.txt").read_text()
        mz, _, relative = np.loadtxt(record.split("rel.int.")[1].splitlines(), comments="//").T
        entry = bin_peaks(np.array([0, len(mz)]), mz, relative)
        assert score_pairs(undecane, entry, "nist-identity")[0] == pytest.approx(match_factor, abs=1e-4)


def test_nist_similarity_starts_at_the_higher_first_peak_and_skips_traces():
    query, entry = dense({30: 500, 41: 999, 43: 100, 50: 1}), dense({41: 999, 43: 400, 57: 200, 60: 1})
    expected = 1000 * (999 + 200) ** 2 / (1099 * 1599) - 0.5
    assert score_pairs(query, entry, "nist-similarity")[0] == pytest.approx(expected)


def test_the_reverse_match_ignores_peaks_that_only_the_query_has():
    query, entry = dense({41: 999, 43: 100, 77: 800}), dense({41: 999, 43: 100})
    assert score_pairs(query, entry, "nist-reverse")[0] == pytest.approx(999.5)
    assert score_pairs(query, entry, "nist-identity")[0] < 700


@pytest.mark.parametrize("name", SCORES)
def test_pair_and_matrix_scoring_agree(spectra, name):
    queries, entries = np.divmod(np.arange(len(spectra) ** 2), len(spectra))
    pairs = score_pairs(spectra[queries], spectra[entries], name)
    assert pairs.tolist() == score_matrix(spectra, spectra, name).ravel().tolist()


@pytest.mark.parametrize("name", SCORES)
def test_only_peaks_inside_the_scan_range_count(name):
    query, entry = dense({43: 999, 57: 300}), dense({29: 800, 43: 999, 57: 300, 85: 500})
    perfect = pytest.approx(999.5 if name.startswith("nist") else 1)
    assert score_pairs(query, entry, name, (None, 80))[0] == perfect
    assert score_pairs(query, entry, name, (20, 80))[0] != perfect
    assert score_pairs(query, entry, name)[0] != perfect


@pytest.mark.parametrize("name", SCORES)
def test_an_empty_spectrum_scores_zero(name):
    both = np.concatenate([dense({}), dense({43: 1})])
    assert (score_matrix(both, both, name) > 0).tolist() == [[False, False], [False, True]]


@pytest.mark.parametrize("name", ["tanimoto", "dot:1", "dot:a,b", "dot:1,-1", "dot:nan,1", "cosine:1,1"])
def test_an_unknown_score_is_refused(name):
    with pytest.raises(ScreeningError, match=name):
        parse_score(name)
