"""The figures of docs/ab-initio.md. Its first run takes ten minutes, for C2F5."""

import numpy as np
import pandas as pd

import screening
from screening.chem.structures import standardise
from screening.cross_sections.ab_initio import total
from screening.cross_sections.ab_initio.store import shipped
from screening.cross_sections.notation import customary
from tests.benchmarks.measuring import data, show
from tests.support import ROOT

# Tables 3 and 4 of Lemishko et al. 2025: each ion's branching ratio, and its threshold in eV.
TABLE_3 = {"H3N": (0.538, 10.25), "H2N": (0.428, 15.70), "HN": (0.026, 22.80), "N": (0.008, 26.60), "H": (None, 27.50)}
TABLE_4 = {
    "C2F5": (0.157, 12.67),
    "CF": (0.110, 14.59),
    "CF3": (0.221, 14.84),
    "C2F4": (0.169, 16.59),
    "CF2": (0.076, 17.20),
    "C2F3": (0.052, 20.77),
    "F": (0.042, 23.89),
    "C2F2": (0.049, 24.98),
    "C": (0.039, 26.36),
    "C2F": (0.040, 29.32),
    "C2": (0.044, 37.21),
}


def against_nist():
    curves = pd.read_csv(data("cross_sections/nist_beb_curves.csv")).query("charge == 0")
    used = {*curves.smiles.unique()[1::3], "S", "S=C=S", "O=S=O"}
    rows = []
    for smiles, curve in curves[~curves.smiles.str.contains("Ge")].groupby("smiles"):
        ratio = total(shipped()[standardise(smiles).smiles], [70])[0] / np.interp(70, curve.energy_eV, curve.sigma_A2)
        group = "with Cl, S or Si" if "S" in smiles or "Cl" in smiles else "light neutrals"
        rows.append((group, smiles in used, abs(ratio - 1)))
    table = []
    for group, part in pd.DataFrame(rows, columns=["group", "used", "error"]).groupby("group"):
        subsets = part[part.used], part[~part.used], part
        table.append([group, *(f"{each.error.median():.1%} ({len(each)})" for each in subsets)])
    show("Median error against NIST at 70 eV", ["", "used in choosing", "not used", "all"], table)


def against_the_paper():
    channels = screening.run(ROOT / "jobs/lemishko-2025.toml", progress=False).table("channels")
    ammonia, radical = (channels[channels.id == name].set_index("formula") for name in ("NH3", "C2F5"))
    computed = {each["ion"]: each["energy_ev"] for each in shipped()["N"]["thresholds"]}
    for title, table, found, energies in [
        ("NH3", TABLE_3, ammonia, computed | {"H3N": shipped()["N"]["ionization_energy_ev"]}),
        ("C2F5", TABLE_4, radical, radical.appearance_energy_ev),
    ]:
        rows = [
            [
                f"{customary(ion)}+",
                *map(_ratio, (found.branching_ratio[ion], ratio)),
                f"{energies[ion]:.2f}",
                f"{at:.2f}",
            ]
            for ion, (ratio, at) in table.items()
        ]
        show(title, ["ion", "branching ratio", "the paper's", "threshold, eV", "the paper's"], rows)
    errors = [abs(radical.appearance_energy_ev[ion] - at) for ion, (_, at) in TABLE_4.items() if ion != "C2F5"]
    print(f"\nMedian difference over the ten reactions: {np.median(errors):.2f} eV")


def _ratio(value):
    return "missing" if pd.isna(value) else f"{value:.3f}"


if __name__ == "__main__":
    against_nist()
    against_the_paper()
