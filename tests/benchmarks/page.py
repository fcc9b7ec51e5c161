"""The page's answers and the peak look-up, on a large lake: python -m tests.benchmarks.page LAKE"""

import logging
import re
import sys
import time
from html import unescape

import numpy as np

from screening import open_lake
from screening.api.peaks.lookup import assignments
from screening.cims.adducts import REAGENT_IONS
from screening.report.page.server import make_app, warm_up
from tests.benchmarks.measuring import show


def timed(name, work, *cases):
    """The first case pays for what is then remembered; the second is another question of the same kind."""
    cells = []
    for case in cases:
        wall, core = time.perf_counter(), time.process_time()
        work(case)
        cells.append(f"{1000 * (time.perf_counter() - wall):,.0f} ({1000 * (time.process_time() - core):,.0f})")
    return name, *cells


def page(path, compounds, peaks):
    lake = open_lake(path)
    client = make_app(lake, "page").test_client()
    yield timed("read ahead, as `serve` does on starting", warm_up, lake, lake)

    def get(address):
        response = client.get(address if address.startswith("/") else f"/page/{address}")
        assert response.status_code == 200, response.text
        return response.text

    if "ei" in lake.catalog.stages:
        spectra = [
            "+".join(f"{mz}:{each[mz]:.3f}" for mz in np.flatnonzero(each > 0.01))
            for each in lake.spectra(compounds["row"][:2])
        ]
        searches = [f"search?spectra={peaks}" for peaks in spectra]
        yield timed("search a spectrum", get, *searches)
        yield timed(
            "draw a mirror plot", get, *map(unescape, re.findall(r'"(/page/mirror[^"]*)', get(searches[0]))[:2])
        )
    yield timed("open a compound", get, *(f"compounds/{row}" for row in compounds["row"][:2]))
    yield timed("draw its cross sections", get, *(f"curves/{row}.svg" for row in compounds["row"][:2]))
    yield timed("turn a page of compounds", get, "compounds", "compounds?page=9999")
    yield timed("find a formula or a name", get, *(f"compounds?text={text}" for text in compounds["formula"][:2]))
    yield timed("filter by mass", get, "compounds?mass=300:301", "compounds?mass=280:290")
    yield timed("look up a peak", get, *(f"peaks?reagent=Br-&peaks={mz}" for mz in peaks[:2]))


def look_ups(path, peaks):
    for count in 1, 1000:
        lake, hits = open_lake(path), []

        def look_up(some, lake=lake, hits=hits):
            hits.append(sum(map(len, assignments(lake, some, reagent="Br-"))))

        _, *cells = timed("", look_up, peaks[:count], peaks[-count:])
        yield f"{count:,}", f"{hits[0]:,}", *cells


def main(path):
    logging.getLogger("screening").setLevel(logging.ERROR)
    compounds = open_lake(path).reader.table("compounds", 0).to_pandas().sample(frac=1, random_state=0)
    peaks = (compounds["exact_mass"].drop_duplicates() + REAGENT_IONS["Br-"].shift).round(5).tolist()
    headings = ["first, ms (core ms)", "next"]
    show("The page", ["answer", *headings], page(path, compounds, peaks))
    show("Peak look-up", ["peaks", "hits", *headings], look_ups(path, peaks))


if __name__ == "__main__":
    main(sys.argv[1])
