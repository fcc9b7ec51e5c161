import re
from xml.etree import ElementTree

import numpy as np
import pytest

import screening
from screening.chem.formulas import MZ_COLUMNS
from screening.report.spectra import Sticks, spectrum_chart
from screening.report.wording import hit_notes
from tests.support import ROOT, command


def test_the_svg_of_a_mirror_plot_shows_what_the_figure_does(full_lake):
    query = {55: 300, 67: 350, 109: 600, 194: 1000}
    view = screening.show(full_lake.search(query, top=3), query).view
    for mirror, axes in zip(view.searched[0].mirrors, view.figure().axes[1::2], strict=True):
        svg = ElementTree.fromstring(mirror.svg())
        ticks = {text.text: float(text.get("x")) for text in svg[1]}
        point = 2 * ticks["m/z"] / np.ptp(axes.get_xlim())  # The axis's name is at its middle.
        for path, line in zip(svg.findall("{*}path")[1:], axes.lines, strict=False):
            x, base, top = np.array(re.findall(r"[\d.]+", path.get("d")), float).reshape(-1, 3).T
            assert axes.get_xlim()[0] + x / point == pytest.approx(line.get_xdata()[1::3], abs=0.1)
            assert 1.4 * (base - top) / base == pytest.approx(line.get_ydata()[1::3], abs=0.003)
        library = full_lake.spectra(mirror.row)
        assert axes.lines[3].get_xdata()[1::3].tolist() == [
            mz for mz in range(55, 999) if library[mz] > 0.002 * library[55:].max()
        ]
    assert "C₈H₁₀N₄O₂⁺" in view.searched[0].mirrors[0].svg()


def test_no_formula_crowds_out_the_label_of_the_base_peak():
    height = np.bincount([45, 211, 226], [0.1, 1, 0.99], MZ_COLUMNS)
    (series,) = spectrum_chart(Sticks(height, {211: "C10H15O3Si", 226: "C11H18O3Si"}), (500, 160)).series
    assert sorted(label.mz for label in series.labels) == [45, 211, 226]


def test_notes_name_the_other_rows_and_do_not_repeat_the_derivative():
    hit = {"id": "7_1TMS", "name": None, "derivative": "1TMS", "outside_domain": None}
    others = {"all_ids": ["7_1TMS", "8", "9"], "all_names": [None, None, "cholesterol, 1TMS"]}
    assert hit_notes(hit | others) == ["also cholesterol, 1TMS | 8"]
    assert hit_notes(hit | {"name": "cholesterol"}) == ["1TMS"]


def test_a_plot_of_too_many_queries_is_refused_before_any_file_is_written(full_lake, tmp_path):
    files = "--out", tmp_path / "hits.csv", "--report", tmp_path / "hits.html", "--plot", tmp_path / "hits.png"
    result = command("search", full_lake.path, *[ROOT / "jobs/demo-query.msp"] * 25, "--top", 1, *files)
    assert "not 25: use --report" in result.stderr
    assert list(tmp_path.iterdir()) == []
