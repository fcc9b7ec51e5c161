"""What the page's routes share: the lake, the form's values, and the kinds of answer."""

import io
import logging
import math
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cached_property, lru_cache, partial
from itertools import chain
from pathlib import PurePosixPath
from typing import Any, TypeVar

import flask
import numpy as np
import pyarrow as pa

from screening.api.cross_sections.writing import Wanted, curve_table
from screening.api.lake import Lake
from screening.api.listing import Listing
from screening.api.peaks.coverage import coverage
from screening.api.peaks.reagents import stored_reagents
from screening.api.views import Results
from screening.cims.adducts import KNOWN_IONS
from screening.cims.peaks.channels import LOSSES
from screening.cross_sections.partials import CONSERVING
from screening.errors import ScreeningError
from screening.formats.numbers import is_number, read_numbers
from screening.formats.spectra import write_spectra
from screening.formats.tables import write_table
from screening.formats.text import excerpt
from screening.report.compounds import Compound
from screening.report.hits import Mirror
from screening.report.html import Pictures, View, render
from screening.report.wording import settings_line, subscripted

Number = TypeVar("Number", int, float)

FILTERS = ("mass", "formula", "elements", "require", "min_confidence", "retention_index", "where")
_DOWNLOADS = {
    "parse": {"compounds": "Compounds"},
    "ei": {"spectra": "Spectra as MSP"},
    "cims": {"cims": "CIMS"},
    "cross-sections": {"cross-sections": "Cross sections"},
}
_NOT_SETTINGS = ("spectra", "peaks", "structures", "source", "download")


class Site:
    """One lake, and what is worth remembering between requests."""

    def __init__(self, lake: Lake) -> None:
        self.lake, self.summary = lake, lake.info()
        self.name = PurePosixPath(str(lake.path)).name
        self.stages = lake.catalog.stages
        self.reagents = list(stored_reagents([lake.library]))
        # An input_ column repeats a declared one, such as the formula.
        self.own_columns = [name for name in lake.catalog.user_columns if not name.startswith("input_")]
        self.losses = LOSSES
        # For forms: each value, and what is shown for it.
        self.reagent_choices = [(name, subscripted(name)) for name in dict.fromkeys([*self.reagents, *KNOWN_IONS])]
        self.rank_choices = [("", "Signal"), *((name, name) for name in self.own_columns)]
        self.download_choices = [(name, label) for stage in self.stages for name, label in _DOWNLOADS[stage].items()]
        self.listing = lru_cache(8)(partial(Listing, lake))

    @cached_property
    def coverage(self) -> list[dict[str, Any]]:
        with suppress(ScreeningError):  # The lake has nothing to say on it.
            return coverage(self.lake).to_pylist()
        return []


class _Linked(Pictures):
    """A list's images are fetched as they scroll into view. Their addresses hold all that is needed to draw them."""

    lazy = True

    def structure(self, smiles: str | None, width: int = 220, height: int = 150) -> str:
        return flask.url_for("browsing.structure", smiles=smiles, width=width, height=height)

    def mirror(self, mirror: Mirror) -> str:
        height = np.rint(mirror.query.height * 999).astype(int)
        peaks = ",".join(f"{mz}:{height[mz]}" for mz in np.flatnonzero(height))
        low, high = mirror.compared
        return flask.url_for("searching.mirror", row=mirror.row, low=low, high=high, peaks=peaks)

    def curves(self, compound: Compound, stored: bool = False) -> str:
        return flask.url_for("browsing.curves", row=compound.fields["row"]) if stored else super().curves(compound)

    def compound(self, row: int) -> str:
        return flask.url_for("browsing.compound", row=row)

    def peak(self, reagent: str, ion: str) -> str | None:
        return flask.url_for("searching.peaks", reagent=reagent, peaks=ion)


class _Messages(logging.Handler):
    """The warnings of the verbs, for the page that caused them."""

    def emit(self, record: logging.LogRecord) -> None:
        if flask.has_request_context():
            flask.g.setdefault("messages", []).append(record.getMessage())


messages = _Messages(logging.WARNING)


def site() -> Site:
    return flask.current_app.extensions["screening"]


def page(template: str, **values: Any) -> str:
    shared = {"site": site(), "form": flask.request.values, "url_for": flask.url_for, "pictures": _Linked()}
    return render(
        f"page/{template}", **shared, filtered=any(map(field, FILTERS)), messages=flask.g.get("messages", []), **values
    )


def answer(template: str, view: View, report: str) -> Any:
    """The page, or a report of that name if it was asked for."""
    if field("download") != "report":
        return page(template, view=view)
    given = flask.request.values.to_dict(flat=False)
    used = {name: " ".join(values) for name, values in given.items() if name not in _NOT_SETTINGS}
    if used.get("other"):
        used["reagent"] = used.pop("other")
    text = render("report.html", view=view, settings=settings_line([site().name], used))
    return download(report, iter([text.encode(errors="replace")]))


def field(name: str) -> str:
    return flask.request.values.get(name, "").strip()


def pasted(name: str) -> str:
    if "\0" in (text := flask.request.values[name]):
        raise ScreeningError("That file is not plain text: copy its cells or lines, and paste them into the box.")
    return text


def number_field(name: str, kind: Callable[[float], Number]) -> Number | None:
    if not (text := field(name)):
        return None
    what = name.replace("_", " ")
    value = read_numbers([text], f"The field {what}")[0] if is_number(text) else math.nan
    if not math.isfinite(value) or kind(value) != value:
        raise ScreeningError(f"Cannot read {excerpt(text)} as {what}: give a {'whole ' * (kind is int)}number.")
    return kind(value)


def filters() -> dict[str, Any]:
    given: dict[str, Any] = {name: field(name) or None for name in FILTERS}
    conditions = [each for each in field("where").split(";") if each.strip()]
    return given | {"min_confidence": number_field("min_confidence", float), "where": conditions}


def image(svg: str) -> flask.Response:
    return flask.Response(svg, mimetype="image/svg+xml", headers={"Cache-Control": "private, max-age=86400"})


def download(name: str, blocks: Iterator[bytes]) -> flask.Response:
    """Streamed. The first block is made now, so that a user's mistake still gets its message."""
    headers = {"Content-Disposition": f"attachment; filename={name}"}
    return flask.Response(chain([next(blocks, b"")], blocks), mimetype="application/octet-stream", headers=headers)


def as_csv(tables: Iterable[pa.Table]) -> Iterator[bytes]:
    for number, table in enumerate(tables):
        write_table([table], stream := io.BytesIO())
        yield stream.getvalue().partition(b"\n")[2] if number else stream.getvalue()


def as_curves(pieces: Iterable[Results]) -> Iterator[bytes]:
    """The total and then the partial cross sections, as they are drawn."""
    return as_csv(curve_table(piece, Wanted(form)) for piece in pieces for form in (None, CONSERVING))


def as_msp(pieces: Iterable[Results]) -> Iterator[bytes]:
    for piece in pieces:
        if len(piece.table("spectra")):
            write_spectra([piece.records(exact_mass=False)], stream := io.BytesIO())
            yield stream.getvalue()
