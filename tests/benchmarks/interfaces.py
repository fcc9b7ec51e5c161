"""Each verb through the command and through Python, on small and large lists of four kinds of molecule."""

import sys
import time

import pandas as pd

import screening
from tests.benchmarks.measuring import data, fresh, run_command, seconds, show, smiles_file, smiles_of
from tests.support import COMMAND, ROOT

QUERY = ROOT / "jobs/demo-query.msp"
CAFFEINE = "Cn1cnc2c1c(=O)n(C)c(=O)n2C"


def quickest(*command):
    return min(seconds(*command) for _ in range(5))


def in_python(function, *arguments, **options):
    started = time.perf_counter()
    function(*arguments, **options)
    return time.perf_counter() - started


def cold_starts(lake):
    imports = {name: quickest(sys.executable, "-c", f"import {name}") for name in ("pandas", "torch")}
    commands = [(["--help"], "pandas"), (["info", lake], "pandas"), (["predict", CAFFEINE], "torch")]
    rows = []
    for arguments, peer in commands:
        ours = quickest(*COMMAND, *arguments)
        rows.append(
            [arguments[0], f"{ours:.2f}", f"import {peer}", f"{imports[peer]:.2f}", f"{ours / imports[peer]:.2f}"]
        )
    show("Cold starts, the best of five", ["command", "seconds", "beside", "seconds", "ratio"], rows)


def verbs(smiles):
    command = run_command(smiles_file("compounds", smiles))
    times = {"run": seconds(*command)}
    path = command[command.index("--out") + 1]
    commands = {
        "search": ["search", path, QUERY],
        "peak": ["search", path, "--reagent", "Br-", "--mz", 263.0288],
        "export MSP": ["export", path, "--out", fresh("out.msp")],
        "export CIMS": ["export", path, "--table", "cims", "--out", fresh("out.csv")],
        "export LXCat": ["export", path, "--out", fresh("out.txt")],
        "verify": ["verify", path],
    }
    times |= {name: seconds(*COMMAND, *arguments) for name, arguments in commands.items()}
    lake = screening.open_lake(path)
    lake.search(QUERY)
    times["`lake.search`"] = in_python(lake.search, QUERY)
    times["`predict`, up to 1,000"] = in_python(screening.predict, smiles[:1000], stages="ei,cims,cross-sections")
    return path, times


def main():
    screening.predict(CAFFEINE, stages="ei,cims,cross-sections")
    oxidised = pd.read_csv(data("compounds/geckoq.csv")).rename(columns=str.lower)["smiles"].tolist()
    lists = {
        "1 drug-like": [CAFFEINE],
        "1,000 small (qm9)": smiles_of("qm9")[::133][:1000],
        "1,000 drug-like (moses)": smiles_of("moses", 100_000)[::100],
        "1,000 oxidised (geckoq)": oxidised[::31][:1000],
        "1,000 large (nci_hiv)": sorted(smiles_of("nci_hiv"), key=len)[-2000::2],
        "100,000 small (qm9)": smiles_of("qm9")[-100_000:],
    }
    rows = []
    for name, smiles in lists.items():
        lake, times = verbs(smiles)
        rows.append([name, *(f"{time:.2g}" if time < 10 else f"{time:.0f}" for time in times.values())])
    show("Seconds for each verb", ["compounds", *times], rows)
    cold_starts(lake)
