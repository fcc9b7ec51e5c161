import shutil

import pandas as pd
import pytest

import screening
from screening.report.page.server import serving
from tests.support import ROOT

QUERY = ROOT / "jobs/demo-query.msp"
# Without them, Chromium keeps trying to reach its makers.
FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("Chromium is not installed")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=FLAGS)


@pytest.fixture(scope="module")
def address(full_lake):
    with serving(full_lake) as address:
        yield address


@pytest.fixture
def page(browser, address):
    """It fails its test if it logs an error or asks for anything from elsewhere."""
    page, faults, own = browser.new_page(), [], (address, "data:", "file:")
    page.set_default_timeout(180_000)  # The first search and prediction may have to compile.
    page.on("pageerror", lambda error: faults.append(error.message))
    page.on("console", lambda message: message.type == "error" and faults.append(message.text))
    page.on("request", lambda request: request.url.startswith(own) or faults.append(request.url))
    page.goto(address)
    yield page
    page.close()
    assert faults == []


def is_drawn(image):
    image.scroll_into_view_if_needed()
    return image.evaluate("image => image.decode().then(() => image.naturalWidth > 0)")


def test_from_a_dropped_spectrum_to_a_compound_and_back_to_a_download(page):
    drop = "text => { const data = new DataTransfer(); data.items.add(new File([text], 'q.msp')); return data; }"
    page.fill("[name=top]", "2")
    page.dispatch_event("body", "drop", {"dataTransfer": page.evaluate_handle(drop, QUERY.read_text())})
    best = page.locator(".hit").first
    assert "Caffeine" in best.inner_text()
    assert [is_drawn(image) for image in best.locator("img").all()] == [True, True]

    best.get_by_role("link").click()
    assert is_drawn(page.get_by_alt_text("The total and partial cross sections"))
    assert is_drawn(page.get_by_alt_text("The spectrum"))
    assert {"C₈H₁₀N₄O₂⁺", "C₈H₁₁N₄O₂⁺", "195.0877"} <= set(page.locator("td").all_inner_texts())

    page.go_back()
    with page.expect_download() as started:
        page.get_by_role("button", name="Hits as CSV").click()
    assert pd.read_csv(started.value.path())["name"][0] == "Caffeine"


def test_a_typed_structure_is_predicted(page):
    page.get_by_role("link", name="Predict").click()
    page.get_by_label("SMILES or InChI").fill("CC(C)=O C(")
    page.get_by_label("SMILES or InChI").press("Enter")
    assert is_drawn(page.get_by_alt_text("The spectrum"))
    assert page.locator("td").first.inner_text() == "C₂H₃O⁺"
    assert "rejected: invalid SMILES" in page.inner_text("main")


def test_names_stay_text_on_every_page_and_in_a_report(page, address, full_lake, markup, tmp_path):
    row = full_lake.table("compounds", formula="C10H16O3")["row"].iloc[-1]
    peaks = "peaks?peaks=263.0288&reagent=Br-"
    screening.show(full_lake.assign(263.0288, reagent="Br-")).save(tmp_path / "report.html")
    places = [address + each for each in ("compounds?text=onerror", f"compounds/{row}", "rejects", peaks)]
    for place in *places, (tmp_path / "report.html").as_uri():
        page.goto(place)
        assert markup in page.inner_text("body")
        assert (page.locator("#ours").count(), page.title() == "ran") == (0, False)
    assert is_drawn(page.locator("img").first)
