"""The page's lists: compounds and rejects, and one compound in full."""

from typing import Any

import flask

from screening.api.export import results_of
from screening.api.filters import Filters, column_named
from screening.api.listing import Listing
from screening.api.views import check_table
from screening.report.html import curves_svg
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
    site,
)
from screening.report.predictions import Compounds
from screening.report.structures import structure_svg

routes = flask.Blueprint("browsing", __name__)

_ON_A_PAGE = 50


@routes.get("/compounds")
def compounds() -> Any:
    flask.g.template = "compounds.html"
    catalogs = [site().lake.catalog]
    order = field("sort") and column_named(field("sort"), catalogs), bool(field("falling"))
    listing = site().listing("compounds", field("text"), Filters.parse(filters(), catalogs), *order)
    if field("download") == "spectra":
        return download("spectra.msp", as_msp(results_of(listing.lake, each) for each in listing.tables()))
    if field("download"):
        name = check_table(field("download"))
        return download(f"{name}.csv", as_csv(results_of(listing.lake, each).view(name) for each in listing.tables()))
    return page("compounds.html", **_leaf(listing))


@routes.get("/rejects")
def rejects() -> Any:
    flask.g.template = "rejects.html"
    listing = site().listing("rejects", field("text"))
    if field("download"):
        return download("rejects.csv", as_csv(listing.tables()))
    return page("rejects.html", **_leaf(listing))


@routes.get("/compounds/<int:row>")
def compound(row: int) -> Any:
    view = Compounds.stored(site().lake, [row])
    if field("download") == "msp":
        return download(f"row-{row}.msp", as_msp([view.compounds[0].results]))
    if field("download") == "curves":
        return download(f"row-{row}.csv", as_curves([view.compounds[0].results]))
    return answer("compound.html", view, f"row-{row}.html")


@routes.get("/curves/<int:row>.svg")
def curves(row: int) -> Any:
    return image(curves_svg(Compounds.stored(site().lake, [row]).compounds[0]))


@routes.get("/structure/<int(min=20, max=600):width>/<int(min=20, max=600):height>.svg")
def structure(width: int, height: int) -> Any:
    return image(structure_svg(field("smiles"), width, height))


def _leaf(listing: Listing) -> dict[str, Any]:
    last = max(-(-listing.count // _ON_A_PAGE), 1)
    number = min(max(number_field("page", int) or 1, 1), last)
    lines = listing.page((number - 1) * _ON_A_PAGE, number * _ON_A_PAGE)
    return {"lines": lines.to_pylist(), "count": listing.count, "number": number, "last": last}
