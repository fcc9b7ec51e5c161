"""The plain baseline with the papers' other two steps, as a scientist would script them.

    python baseline_stages.py INPUT OUT.parquet --workers N --table SIGNALS.csv

CIMS is Bortolussi et al. (2025): MACCS keys into a forest and a kernel ridge model for each of four reagents.
Cross sections are Lemishko et al. (2025): BEB on given orbitals, shared out by equation 4.

Only the time means anything. The models are fitted to any table of the paper's size, the orbitals and thresholds
are stand-ins of the right number, and neither fitting nor finding orbitals is counted.
"""

import argparse
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import baseline
import numpy as np
import pandas as pd
from rdkit import Chem
from rdkit.Chem import Descriptors, MACCSkeys
from sklearn.ensemble import RandomForestClassifier
from sklearn.kernel_ridge import KernelRidge

COMPOUNDS, REAGENTS = 693, 4
ENERGIES = np.geomspace(4, 1000, 48)
BOHR, RYDBERG = 0.529177, 13.6057
cims_models = []


def maccs(molecules):
    return np.array([MACCSkeys.GenMACCSKeys(molecule).ToList() for molecule in molecules], np.float32)


def fit(table):
    table = pd.read_csv(table).dropna().head(COMPOUNDS)
    keys = maccs(map(Chem.MolFromSmiles, table["smiles"]))
    for reagent in range(REAGENTS):
        signal = table.iloc[:, -1 - reagent % 2].to_numpy()
        forest = RandomForestClassifier(random_state=reagent).fit(keys, signal > 0)
        ridge = KernelRidge(kernel="rbf").fit(keys[signal > 0], np.log10(signal[signal > 0]))
        cims_models.append((forest, ridge))


def beb(binding, kinetic, occupation):
    t, u = np.maximum(ENERGIES / binding[:, None], 1), (kinetic / binding)[:, None]
    s = 4 * np.pi * BOHR**2 * occupation * (RYDBERG / binding[:, None]) ** 2
    return (s / (t + u + 1) * (np.log(t) / 2 * (1 - 1 / t**2) + 1 - 1 / t - np.log(t) / (t + 1))).sum(axis=0)


def cross_sections(molecule, spectrum):
    binding = np.linspace(10, 35, max(1, Descriptors.NumValenceElectrons(molecule) // 2))
    total = beb(binding, 3 * binding, 2)
    if spectrum is None:
        return total, None
    ratios = spectrum[spectrum >= 0.001 * spectrum.sum()] / spectrum.sum()
    thresholds = np.linspace(10, 25, len(ratios))[:, None]
    partials = ratios[:, None] * np.maximum(1 - (thresholds / ENERGIES) ** 1.5, 0) * total
    return total, partials.max(axis=1)  # Storing every point would be unfair to this side.


def process(inputs):
    results = baseline.process(inputs)
    parsed = results["smiles"].dropna().map(Chem.MolFromSmiles).dropna()
    keys = maccs(parsed)
    for reagent, (forest, ridge) in enumerate(cims_models):
        results.loc[parsed.index, f"p_detect_{reagent}"] = forest.predict_proba(keys)[:, 1]
        results.loc[parsed.index, f"log_signal_{reagent}"] = ridge.predict(keys)
    curves = list(map(cross_sections, parsed, results["spectrum"][parsed.index]))
    return results.join(pd.DataFrame(curves, parsed.index, ["total", "partials"]))


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("input", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--workers", type=int, default=1)
    parser.add_argument("--table", type=Path, required=True)
    arguments = parser.parse_args()

    started = time.perf_counter()
    fit(arguments.table)
    print(f"Fitting took {time.perf_counter() - started} s", file=sys.stderr)
    smiles = arguments.input.read_text().split()
    chunks = [smiles[first : first + baseline.CHUNK] for first in range(0, len(smiles), baseline.CHUNK)]
    files = baseline.MODEL, baseline.xgboost_file(baseline.MODEL)
    with ProcessPoolExecutor(arguments.workers, get_context("fork"), baseline.start_worker, files) as pool:
        pd.concat(pool.map(process, chunks), ignore_index=True).to_parquet(arguments.out)


if __name__ == "__main__":
    main()
