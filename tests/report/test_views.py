import re
from base64 import b64decode

import numpy as np
import pytest
from matplotlib.image import imread

import screening
from screening import ScreeningError
from screening.report.wording import subscripted
from tests.support import ROOT, command

QUERY = ROOT / "jobs/demo-query.msp"


def sticks(line):
    mz, height = (values[1::3] for values in line.get_data())
    return dict(zip(mz.tolist(), height.tolist(), strict=True))


def test_a_mirror_plot_shows_the_query_the_stored_spectrum_and_what_was_compared(full_lake):
    query = {55: 300, 67: 350, 109: 600, 194: 1000}
    hits = full_lake.search(query, top=1)
    axes = screening.show(hits, query).figure().axes[1]
    _, above, not_compared, below, _ = map(sticks, axes.lines)
    stored = full_lake.spectra(hits["row"][0])
    assert above == pytest.approx({mz: height / 1000 for mz, height in query.items()})
    assert below | not_compared == pytest.approx({mz: -stored[mz] for mz in np.flatnonzero(stored > 0.002)})
    assert max(not_compared) < 55 <= min(below)
    assert "194\nC₈H₁₀N₄O₂⁺" in [text.get_text() for text in axes.texts]


def test_the_command_writes_a_report_that_needs_no_other_file_and_a_plot(full_lake, tmp_path):
    files = "--report", tmp_path / "hits.html", "--plot", tmp_path / "hits.png"
    result = command("search", full_lake.path, "-", "--top", 2, *files, input=QUERY.read_text())
    report = (tmp_path / "hits.html").read_text()
    assert "Caffeine" in result.stdout
    assert "Caffeine" in report
    assert str(full_lake.path) not in report
    images = re.findall(r'(?:src|href)="([^"]*)', report)
    assert [b"<svg" in b64decode(each.removeprefix("data:image/svg+xml;base64,")) for each in images] == [True] * 4
    assert imread(tmp_path / "hits.png").std() > 0.02
    assert "exists already" in command("search", full_lake.path, QUERY, *files).stderr


def test_the_command_looks_up_a_peak_list_with_nothing_heavy(full_lake, tmp_path, monkeypatch):
    (tmp_path / "peaks.csv").write_text("ion;m/z\nunknown;195,0877\nC10H15N2+;\n")
    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")
    result = command("search", full_lake.path, tmp_path / "peaks.csv", "--reagent", "H3O+", "--mz", "185.1172")
    assert [line.split(",")[0] for line in result.stdout.splitlines()[:3]] == ["query", "unknown", "C10H15N2+"]
    assert "\"'=<img" in result.stdout
    loaded = {line.split("|")[-1].strip() for line in result.stderr.splitlines()}
    assert not loaded & {"numba", "pandas", "torch", "dask", "sklearn", "rdkit", "matplotlib"}


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--mz", "263.0288"], "give --reagent"),
        (["--reagent", "Br-", "--mz", "263.0288", "--score", "cosine"], "is for spectra"),
        (["--peaks", "43:999", "--plot", "hits.jpg"], ".png, .svg"),
    ],
)
def test_options_that_do_not_fit(full_lake, arguments, cause):
    result = command("search", full_lake.path, *arguments)
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (1, "", 1)
    assert cause in result.stderr


def test_the_mass_defect_plot_sorts_peaks_by_their_best_hit(full_lake):
    peaks = [263.0288, 265.0268, 300.1234, "C10H14O2Br-"]
    axes = screening.show(full_lake.assign(peaks, reagent="Br-", loss="H2O"), peaks).figure().axes[0]
    drawn = {line.get_label(): line.get_ydata().round(3).tolist() for line in axes.lines}
    assert drawn == {
        "main peak (1)": [0.029],
        "isotopologue (1)": [0.027],
        "by mass alone (1)": [0.018],
        "no hit (1)": [0.123],
    }


def test_a_compound_s_plot_has_every_stage_and_takes_any_name(full_lake, tmp_path):
    shown = screening.show(full_lake, full_lake.table("compounds", formula="C10H16O3")[-1:])
    shown.save(tmp_path / "compound.svg")
    text = (tmp_path / "compound.svg").read_text()
    assert all(label in text for label in ("m/z", "Probability of detection", "Electron energy"))


def test_a_notebook_gets_html_whose_styles_stay_inside_it(full_lake, markup):
    html = screening.show(full_lake.search(QUERY, top=1))._repr_html_()
    assert "Caffeine" in html
    rules = re.findall(r"^([^@/\s}].*?) \{", re.search("<style>(.*)</style>", html, re.DOTALL)[1], re.MULTILINE)
    assert {rule.split()[0] for rule in rules} == {".screening"}
    assert "C₂H₃O⁺" in screening.show("CC(C)=O", stages="ei")._repr_html_()


def test_hits_of_other_queries_are_refused(full_lake):
    with pytest.raises(ScreeningError, match="not of these queries"):
        screening.show(full_lake.search(QUERY), {43: 999})


def test_formulas_are_set_with_subscripts():
    assert [subscripted(text) for text in ("C9[13C]H16O3-", "[M+Br-H2O]-", "H3O+")] == [
        "C₉¹³CH₁₆O₃⁻",
        "[M+Br-H₂O]⁻",
        "H₃O⁺",
    ]


def test_a_prediction_is_shown_with_the_model_that_made_it():
    shown = screening.show(screening.predict("CC(C)=O", ei_model="paper"))._repr_html_()
    assert shown == screening.show("CC(C)=O", ei_model="paper")._repr_html_()
    assert shown != screening.show("CC(C)=O")._repr_html_()
