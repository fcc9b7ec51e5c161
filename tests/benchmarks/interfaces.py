"""Each feature through the command, Python and the page, on small and large lists of four kinds of molecule."""

import itertools
import logging
import sys
import time

import pandas as pd

import screening
from screening.report.page.server import make_app, warm_up
from tests.benchmarks.measuring import SCRATCH, data, fresh, run_command, seconds, show, smiles_file, smiles_of
from tests.support import COMMAND, ROOT

QUERY = ROOT / "jobs/demo-query.msp"
PEAKS = "55:350+67:280+82:250+109:560+194:999"
CAFFEINE = "Cn1cnc2c1c(=O)n(C)c(=O)n2C"
STAGES = "ei,cims,cross-sections"
SIZES = 1, 1_000, 100_000
MOST_PREDICTED = 1_000  # `predict` is for a few molecules.


def kinds():
    oxidised = pd.read_csv(data("compounds/geckoq.csv")).rename(columns=str.lower)["smiles"].tolist()
    return {
        "small": smiles_of("qm9"),
        "drug-like": smiles_of("moses", 400_000)[300_000:],
        "oxidised": oxidised,
        "large": sorted(smiles_of("nci_hiv"), key=len)[-4000:],
    }


def sample(smiles, size):
    """Spread over the list, which is repeated if it is too short."""
    step = max(len(smiles) // size, 1)
    return list(itertools.islice(itertools.cycle(smiles[step // 2 :: step]), size))


def clock(function, *arguments, **options):
    started = time.perf_counter()
    function(*arguments, **options)
    return time.perf_counter() - started


def commands(path, smiles, mz):
    verbs = {
        "`search`": ["search", path, QUERY],
        "with `--report`": ["search", path, QUERY, "--report", fresh("out.html")],
        "a peak": ["search", path, "--reagent", "Br-", "--mz", mz],
        "export MSP": ["export", path, "--out", fresh("out.msp")],
        "CIMS table": ["export", path, "--table", "cims", "--out", fresh("out.csv")],
        "LXCat": ["export", path, "--out", fresh("out.txt")],
        "`verify`": ["verify", path],
        "`predict`": ["predict", "--stages", STAGES, *smiles],
    }
    return {name: seconds(*COMMAND, *arguments) for name, arguments in verbs.items()}


def calls(path, smiles, mz):
    lake = screening.open_lake(path)
    verbs = {
        "`search`": lambda: lake.search(QUERY),
        "a peak": lambda: lake.assign(mz, reagent="Br-"),
        "`compounds`": lambda: lake.table("compounds"),
        "export MSP": lambda: lake.export(fresh("out.msp")),
        "LXCat": lambda: lake.export(fresh("out.txt")),
        "`predict`": lambda: screening.predict(smiles, stages=STAGES),
    }
    return {name: clock(verb) for name, verb in verbs.items()}


def answers(path, compound, mz):
    lake = screening.open_lake(path)
    client = make_app(lake, "page").test_client()
    warm_up(lake)

    def get(address, **query):
        response = client.get(f"/page/{address}", query_string=query or None)
        assert response.status_code == 200, response.text

    return {
        "search": clock(get, f"search?spectra={PEAKS}"),
        "a peak": clock(get, "peaks", reagent="Br-", peaks=mz),
        "a compound": clock(get, f"compounds/{compound.row}"),
        "its curves": clock(get, f"curves/{compound.row}.svg"),
        "browse": clock(get, "compounds"),
        "find a formula": clock(get, "compounds", text=compound.formula),
        "predict": clock(get, "predict", structures=compound.smiles),
    }


def timings(kind, smiles):
    command = run_command(smiles_file("compounds", smiles), lake=f"{kind}-{len(smiles)}")
    run, path = seconds(*command), command[command.index("--out") + 1]
    reader = screening.open_lake(path).reader
    ion = reader.table("cims", 0).to_pandas().query("reagent == 'Br-'").iloc[0]
    compound = reader.table("compounds", 0).to_pandas().set_index("row", drop=False).loc[ion.row]
    return {
        "The command": {"`run`": run} | commands(path, smiles[:MOST_PREDICTED], ion.mz),
        "Python": calls(path, smiles[:MOST_PREDICTED], ion.mz),
        "The page": answers(path, compound, ion.mz),
    }


def cold_starts(lake):
    def quickest(*command):
        return min(seconds(*command) for _ in range(5))

    imports = {name: quickest(sys.executable, "-c", f"import {name}") for name in ("pandas", "torch")}
    rows = []
    for arguments, peer in (["--help"], "pandas"), (["info", lake], "pandas"), (["predict", CAFFEINE], "torch"):
        ours, theirs = quickest(*COMMAND, *arguments), imports[peer]
        rows.append([arguments[0], f"{ours:.2f}", f"import {peer}", f"{theirs:.2f}", f"{ours / theirs:.2f}"])
    show("Cold starts, the best of five", ["command", "seconds", "beside", "seconds", "ratio"], rows)


def main():
    logging.getLogger("screening").setLevel(logging.ERROR)
    timings("warm-up", [CAFFEINE])  # Fills numba's cache, and loads what Python and the page keep.
    found = {
        f"{size:,} {kind}": timings(kind, sample(smiles, size)) for kind, smiles in kinds().items() for size in SIZES
    }
    for interface, names in found["1 small"].items():
        rows = [
            [name, *(f"{time:.2g}" if time < 10 else f"{time:.0f}" for time in each[interface].values())]
            for name, each in found.items()
        ]
        show(f"{interface}, in seconds", ["compounds", *names], rows)
    cold_starts(SCRATCH / "drug-like-100000")
