import io
import re
import signal
import socket
import subprocess
from html import escape, unescape
from urllib.request import ProxyHandler, build_opener

import pandas as pd
import pytest

import screening
from screening import ScreeningError
from screening.formats.spectra import parse_spectra
from screening.report.page.server import make_app, serving
from tests.support import COMMAND, DEMO

CAFFEINE = "55:300 67:350 82:200 109:600 194:999"


@pytest.fixture(scope="module")
def client(full_lake):
    return make_app(full_lake, "secret").test_client()


def csv(response):
    return pd.read_csv(io.BytesIO(response.data))


def test_without_the_secret_nothing_is_told(client):
    for path in "/", "/search", "/compounds", "/static/page.js", "/guess/compounds", "/secre/":
        response = client.get(path)
        assert (response.status_code, response.mimetype) == (404, "text/plain")
        assert "secret" not in response.text


def test_another_host_name_is_refused(client):
    assert client.get("/secret/compounds", headers={"Host": "rebound.example"}).status_code == 400
    assert client.get("/secret/compounds", headers={"Host": "localhost:8000"}).status_code == 200


def test_other_sites_may_neither_frame_nor_read_it(client):
    headers = client.get("/secret/compounds", headers={"Origin": "https://other.example"}).headers
    assert "frame-ancestors 'none'" in headers["Content-Security-Policy"]
    assert headers["Referrer-Policy"] == "no-referrer"
    assert "Access-Control-Allow-Origin" not in headers


def test_pasted_text_is_never_a_file_s_name(client, tmp_path):
    (tmp_path / "query.txt").write_text("194.1 999\n195.0877 600\n")
    for route, name in ("search", "spectra"), ("peaks", "peaks"):
        response = client.post(f"/secret/{route}", data={name: str(tmp_path / "query.txt"), "reagent": "H3O+"})
        assert response.status_code == 400
    assert "rejected: invalid SMILES" in client.get("/secret/predict", query_string={"structures": str(DEMO)}).text


def test_downloads_are_what_the_verbs_give(client, full_lake):
    asked = {"spectra": CAFFEINE, "top": "3", "elements": "CHNO", "download": "csv"}
    expected = full_lake.search(CAFFEINE, top=3, elements="CHNO")
    assert csv(client.post("/secret/search", data=asked))["row"].tolist() == expected["row"].tolist()
    asked = {"peaks": "195.0877\nC10H15N2+", "reagent": "H3O+", "download": "csv"}
    assert csv(client.post("/secret/peaks", data=asked))["name"].tolist() == ["Caffeine", "Nicotine"]
    for table in "compounds", "cims", "cross-sections":
        rows = csv(client.get(f"/secret/compounds?elements=C,H&download={table}"))["row"]
        assert rows.tolist() == full_lake.table(table, elements="CH")["row"].tolist()
    spectra = parse_spectra(client.get("/secret/compounds?text=alkane+2&download=spectra").text)
    assert spectra.fields["id"].to_pylist() == ["alkane 2", *(f"alkane {size}" for size in range(20, 30))]
    assert (
        csv(client.get("/secret/rejects?download=rejects"))["row"].tolist()
        == full_lake.table("rejects")["row"].tolist()
    )


def test_the_pages_of_the_list_hold_each_compound_once(client, full_lake):
    pages = [client.get(f"/secret/compounds?page={number}").text for number in (1, 2)]
    assert (
        list(map(int, re.findall(r'/compounds/(\d+)"', "".join(pages)))) == full_lake.table("compounds")["row"].tolist()
    )


@pytest.mark.parametrize("text", ["CAFFEINE", "58-08", "C8H10N4O2", "RYYVLZVUVIJVGH", "CN1C=NC2=C1C(=O)N(C(=O)N2C)C"])
def test_ways_to_find_a_compound(client, text):
    found = csv(client.get("/secret/compounds", query_string={"text": text, "download": "compounds"}))
    assert found["name"].tolist() == ["Caffeine"]


@pytest.mark.parametrize(
    ("address", "cause"),
    [
        ("search?spectra=43:999&top=many", "as top"),
        ("search?spectra=43:999&mass=heavy&download=csv", "as a mass window"),
        ("peaks?peaks=59.0491&other=steam", "not a reagent ion"),
        ("peaks?peaks=PK%03%04%00&reagent=I-", "copy its cells"),
        ("compounds?where=colour=red", "no column"),
        ("compounds?sort=colour", "no column"),
        ("compounds/99999999999999999999999", "no compound in row"),
        ("predict?structures=" + "C+" * 25, "up to 24"),
    ],
)
def test_a_mistake_is_explained_on_the_page(client, address, cause):
    response = client.get(f"/secret/{address}")
    assert response.status_code == 400
    assert cause in unescape(re.search(r'role="alert">(.*)<', response.text)[1])


def test_a_warning_is_shown_on_its_own_page_alone(client):
    assert "No hits" in client.get("/secret/peaks?peaks=300.1234&reagent=I-").text
    assert 'role="status"' not in client.get("/secret/peaks?peaks=195.0877&reagent=H3O%2B").text


def test_a_lake_without_a_stage_says_so(demo_lake, scheduler, tmp_path):
    client = make_app(demo_lake, "secret").test_client()
    assert "without the stage cims" in client.get("/secret/compounds/0").text
    assert "mass alone" in client.get("/secret/peaks").text
    lake = screening.run(["CCO"], tmp_path, stages="cims", scheduler=scheduler, progress=False)
    client = make_app(lake, "secret").test_client()
    assert client.get("/secret/").location.endswith("/peaks")
    assert "holds no spectra" in client.get("/secret/search").text
    assert "without the stage ei" in client.get("/secret/compounds/0").text


def test_a_measured_lake(scheduler, tmp_path):
    (tmp_path / "own.msp").write_text("Name: a < b\nNum Peaks: 2\n43 999\n58 300\n")
    lake = screening.run(tmp_path / "own.msp", tmp_path / "lake", measured=True, scheduler=scheduler, progress=False)
    client = make_app(lake, "secret").test_client()
    mirror = re.search(r'src="(/secret/mirror[^"]*)', client.get("/secret/search?spectra=43:999+58:200").text)[1]
    assert ">measured<" in client.get(unescape(mirror)).text
    assert all(escape("a < b") in client.get(f"/secret/{page}").text for page in ("compounds", "compounds/0"))
    assert "0 of 1 peak" in client.get("/secret/peaks?peaks=59.0491&reagent=H3O%2B").text


def test_a_port_in_use(demo_lake):
    with (
        socket.create_server(("127.0.0.1", 0)) as taken,
        pytest.raises(ScreeningError, match="another --port"),
        serving(demo_lake, taken.getsockname()[1]),
    ):
        pass


def test_the_command_serves_on_loopback_until_it_is_interrupted(demo_lake):
    with subprocess.Popen([*COMMAND, "serve", demo_lake.path], stdout=subprocess.PIPE, text=True) as process:
        try:
            address = process.stdout.readline().strip()
            assert re.fullmatch(r"http://127\.0\.0\.1:\d+/[\w-]{22}/", address)
            assert b"Caffeine" in build_opener(ProxyHandler({})).open(f"{address}compounds").read()
            process.send_signal(signal.SIGINT)
            assert process.wait(60) == 0
        finally:
            process.kill()


@pytest.mark.parametrize(("field", "message"), [("top=1,5", "give a whole number"), ("ri_window=1,200", "thousands")])
def test_a_number_that_could_be_misread_is_refused(client, field, message):
    assert message in client.get(f"/secret/search?spectra={CAFFEINE}&{field}").text


def test_curves_and_coverage_can_be_downloaded(client, full_lake):
    assert "Cross sections as CSV" in client.get("/secret/compounds/0").text
    for address in "compounds/0?download=curves", "predict?structures=CCO&download=curves":
        curves = csv(client.get(f"/secret/{address}")).query("energy_ev == 70").set_index("ion")["sigma_a2"]
        assert curves.drop("total").sum() == pytest.approx(curves["total"], rel=1e-3)
    assert "Coverage as CSV" in client.get("/secret/peaks").text
    downloaded = csv(client.get("/secret/peaks?download=coverage"))
    assert downloaded["compounds"].tolist() == full_lake.coverage()["compounds"].tolist()


def listed(client, **asked):
    pages = [client.get("/secret/compounds", query_string=asked | {"page": number}).text for number in (1, 2)]
    return list(dict.fromkeys(map(int, re.findall(r'/compounds/(\d+)"', "".join(pages)))))


def test_the_list_is_sorted_across_its_pages(client, full_lake):
    compounds = full_lake.table("compounds").set_index("row")
    assert listed(client, sort="exact_mass") == compounds.sort_values("exact_mass", kind="stable").index.tolist()
    names = compounds["name"].str.lower().sort_values(ascending=False, kind="stable")  # Those without come last.
    assert listed(client, sort="Name", falling="1") == names.index.tolist()
    assert compounds["id"][listed(client, sort="exact_mass", falling="1", text="alkane 3")].tolist() == [
        f"alkane {size}" for size in (31, 30, 3)
    ]
    assert "sort=exact_mass&amp;falling=1" in client.get("/secret/compounds?sort=exact_mass").text


@pytest.mark.parametrize(
    "filters",
    [{"mass": "100:200"}, {"mass": ":150", "require": "O", "elements": "CHO"}, {"mass": "200:", "where": "use=fuel"}],
)
def test_the_list_is_filtered_as_the_tables_are(client, full_lake, filters):
    assert listed(client, **filters) == full_lake.table("compounds", **filters)["row"].tolist() != []


def test_typed_structures_may_have_names(client):
    asked = {"structures": "CC(=O)O acetic acid\nCCO CCC", "download": "msp"}
    spectra = parse_spectra(client.get("/secret/predict", query_string=asked).text)
    assert spectra.fields["id"].to_pylist() == ["acetic acid", "CCO", "CCC"]


def test_several_reagents_on_the_page(client):
    asked = {"peaks": "195.0877\n212.1142", "reagent": "Br-", "other": "H3O+, NH4+", "download": "csv"}
    assert csv(client.post("/secret/peaks", data=asked))["adduct"].tolist() == ["[M+H]+", "[M+NH4]+"]
