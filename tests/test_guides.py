"""The guides' commands run as their pages print them, and the docs' links lead somewhere."""

import re
import shlex
import shutil
import textwrap

import pandas as pd
import pytest
from click.testing import CliRunner

import screening
from screening.cli.app import app
from screening.formats.spectra import read_spectra
from tests.api.test_cross_sections import made_up_set
from tests.support import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
FENCED = re.compile(r"^ *```.*?^ *```", re.MULTILINE | re.DOTALL)


def listings(page, heading):
    """The code blocks within the numbered steps under a heading."""
    section = (ROOT / "docs" / page).read_text().split(f"\n## {heading}\n")[1].split("\n## ")[0]
    return [textwrap.dedent(block) for block in re.findall(r"(?<=\n\n)(?: {7}.*\n)+", section)]


@pytest.fixture
def follow(scheduler, tmp_path, monkeypatch):
    """Run a guide's commands in `tmp_path`, and return what each printed."""
    monkeypatch.chdir(tmp_path)

    def follow(page, heading):
        printed = []
        for line in re.findall(r"^screening (.*)", "".join(listings(page, heading)), re.MULTILINE):
            words = shlex.split(line, comments=True)
            words += ["--scheduler", scheduler] * (words[0] == "run")
            result = CliRunner().invoke(app, words, catch_exceptions=False)  # In this process, to import torch once.
            assert result.exit_code == 0, f"screening {line}\n{result.stderr}"
            printed.append(result.stdout)
        return printed

    return follow


def test_identifying_unknowns(follow, tmp_path):
    guide = "identifying.md", "Search a library of your candidates"
    (tmp_path / "candidates.csv").write_text(listings(*guide)[0])
    # Roughly the main peaks of methylparaben's TMS ether; not a measurement.
    peaks = "73 300; 89 200; 135 350; 149 150; 177 200; 193 250; 209 999; 224 700"
    (tmp_path / "unknowns.msp").write_text(f"Name: Unknown\nNum Peaks: 8\n{peaks}\n")
    follow(*guide)
    best = pd.read_csv(tmp_path / "hits.csv").iloc[0]
    assert (best["name"], best["derivative"]) == ("methylparaben, 1TMS", "1TMS")
    assert best["name"] in (tmp_path / "hits.html").read_text()
    (exported,) = read_spectra(tmp_path / "library.msp")
    assert best["name"] in exported.fields["name"].to_pylist()


def test_fine_tuning(follow, demo_lake, tmp_path):
    # The spectra of the paper's model stand in for another instrument's.
    demo_lake.export(tmp_path / "standards.msp", where="use=flavour")
    demo_lake.export(tmp_path / "held_back.msp", where="name=Vanillin")
    (tmp_path / "candidates.csv").write_text("smiles\nCOc1cc(C=O)ccc1O\n")
    _, before, after, _ = follow("identifying.md", "Fine-tune on your own spectra")
    assert before != after
    tuned = screening.open_lake(tmp_path / "tuned-library").table("spectra")
    assert tuned["derivative"].tolist()[1:] == ["1TMS"]
    assert list((tmp_path / "tuned-library/models").rglob("network.safetensors"))


def test_assigning_peaks_of_mcm(follow, data, tmp_path):
    shutil.copy(data / "compounds/mcm_v331.csv", tmp_path)
    shutil.copy(ROOT / "jobs/bromide-peaks.txt", tmp_path)
    (tmp_path / "geckoq.csv").write_text("smiles\nOOC(C=O)C(O)CO\n")  # The real list would take too long.
    follow("assigning.md", "Screen the products")
    one_peak, _, _ = follow("assigning.md", "Assign the peaks")
    hits = one_peak.splitlines()[1:]
    assert (len(hits), sum(",PINONIC," in hit for hit in hits)) == (18, 1)
    assert "PINIC" in (tmp_path / "assigned.html").read_text()


def test_making_a_solver_file(follow, tmp_path):
    guide = "solver-file.md", "Make the file"
    (tmp_path / "gases.csv").write_text(listings(*guide)[0])
    made_up_set(tmp_path / "set.txt", "CF4", "Ar")
    follow(*guide)
    merged = (tmp_path / "etch-set.txt").read_text()
    assert [process in merged for process in ("CF4 -> CF3", "CF4 -> old", "Ar -> old")] == [True, False, True]
    assert pd.read_csv(tmp_path / "rates.csv")["id"].nunique() == 5


def prose(page):
    return FENCED.sub("", page.read_text())


def anchors(page):
    """As GitHub makes them from headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_relative_links_resolve(page):
    def resolves(link):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        return target.exists() and (not anchor or anchor in anchors(target))

    text = re.sub(r"^ {4,}.*|`[^`\n]*`", "", prose(page), flags=re.MULTILINE)  # SMILES look like links.
    assert [link for link in re.findall(r"\]\((?!\w+:)([^)\s]+)\)", text) if not resolves(link)] == []
