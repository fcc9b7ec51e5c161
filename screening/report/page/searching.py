"""The page's look-ups: spectra, CIMS peaks, and predictions for typed structures."""

import re
import threading
from pathlib import Path
from typing import Any

import flask
import numpy as np

from screening.api.peaks.coverage import coverage
from screening.api.peaks.lookup import assignments
from screening.api.queries import read_queries
from screening.api.search import hit_tables
from screening.chem.formulas import MZ_COLUMNS
from screening.cims.peaks.lists import parse_peaks
from screening.errors import ScreeningError
from screening.formats.compounds.recognition import looks_like_structure
from screening.formats.spectra import parse_spectra
from screening.report.hits import Mirror, SpectrumHits, Stored, check_count
from screening.report.page.answers import (
    answer,
    as_csv,
    as_curves,
    as_msp,
    download,
    field,
    filters,
    image,
    number_field,
    page,
    pasted,
    site,
)
from screening.report.peaks import PeakHits, check_peak_count, listed_per_ion
from screening.report.predictions import Compounds
from screening.report.spectra import Sticks

routes = flask.Blueprint("searching", __name__)

_MOST_HITS = 100
_predicting = threading.Lock()  # The models are loaded once, and use buffers of their own.


@routes.get("/")
def home() -> Any:
    return flask.redirect(flask.url_for(".spectra" if "ei" in site().stages else ".peaks"))


@routes.route("/search", methods=["GET", "POST"])
def spectra() -> Any:
    flask.g.template = "search.html"
    if not field("spectra"):
        return page("search.html")
    lake, scan_range, top = site().lake, field("scan_range") or None, number_field("top", int)
    if (top or 0) > _MOST_HITS:
        raise ScreeningError(f"The page lists up to {_MOST_HITS} hits a query: use `screening search --top` for more.")
    parsed = parse_spectra(pasted("spectra"), field("source") or "pasted text")
    check_count(len(parsed), top or 10)
    queries = list(read_queries(parsed))
    options: dict[str, Any] = {name: number_field(name, float) for name in ("ppm", "ri_window")} | filters()
    found = hit_tables(
        lake, queries, top=10 if top is None else top, score=field("score") or "dot", scan_range=scan_range, **options
    )
    if field("download") == "csv":
        return download("hits.csv", as_csv(found))
    hits = [hit for table in found for hit in table.to_pylist()]
    return answer("search.html", SpectrumHits(hits, queries, scan_range, {str(lake.path): lake}), "hits.html")


@routes.get("/mirror/<int:row>/<int:low>/<int:high>.svg")
def mirror(row: int, low: int, high: int) -> Any:
    peaks = np.array(re.findall(r"(\d{1,4}):(\d{1,4})", field("peaks")), int).reshape(-1, 2)
    query = Sticks.of(np.bincount(peaks[:, 0], peaks[:, 1], MZ_COLUMNS)[:MZ_COLUMNS])
    if row >= site().lake.catalog.length or "ei" not in site().stages:
        flask.abort(404)
    return image(Mirror(query, (low, high), Stored(site().lake), row).svg())


@routes.route("/peaks", methods=["GET", "POST"])
def peaks() -> Any:
    flask.g.template = "peaks.html"
    if field("download") == "coverage":
        return download("coverage.csv", as_csv([coverage(site().lake)]))
    if not field("peaks"):
        return page("peaks.html")
    listed = parse_peaks(pasted("peaks"))
    check_peak_count(len(listed))
    options: dict[str, Any] = {
        "ppm": number_field("ppm", float),
        "loss": flask.request.values.getlist("loss"),
    } | filters()
    options |= {
        "reagent": re.split("[,;]", field("other").strip(",;") or field("reagent")),
        "rank_by": field("rank_by") or None,
    }
    if field("download") == "csv":
        return download("assignments.csv", as_csv(assignments(site().lake, listed, **options)))
    found = assignments(site().lake, listed, top=listed_per_ion(len(listed)), **options)
    return answer("peaks.html", PeakHits(found, listed), "assignments.html")


@routes.route("/predict", methods=["GET", "POST"])
def predict() -> Any:
    flask.g.template = "predict.html"
    if not (typed := [each for line in field("structures").splitlines() for each in _named_structures(line)]):
        return page("predict.html")
    structures, names = map(list, zip(*typed, strict=True))
    with _predicting:
        view = Compounds.predicted(structures, names, derivatize=field("derivatize") or None, **_models())
    if field("download") == "msp":
        return download("spectra.msp", as_msp(compound.results for compound in view.compounds))
    if field("download") == "curves":
        return download("cross-sections.csv", as_curves(compound.results for compound in view.compounds))
    return answer("predict.html", view, "predictions.html")


def _named_structures(line: str) -> list[tuple[str, str]]:
    """A line holds structures alone, or one and its name."""
    words = line.split()
    if all(map(looks_like_structure, words[1:])):
        return [(word, word) for word in words]
    return [(words[0], " ".join(words[1:]))]


def _models() -> dict[str, Any]:
    """The lake's own, so that a prediction can be compared with what is stored."""
    catalog = site().lake.catalog
    return {
        f"{stage.replace('-', '_')}_model": Path(kept)
        if (kept := catalog.kept_model(used["digest"]))
        else used["model"]
        for stage, used in catalog.manifest.stages.items()
        if "digest" in used
    }
