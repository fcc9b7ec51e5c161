"""Tables of measured proton affinities and acidities."""

from collections import defaultdict
from pathlib import Path

import numpy as np
import pandas as pd

from screening.chem.coverage import out_of_range
from screening.chem.formulas import atoms_of
from screening.chem.graphs import Graphs
from screening.cims.thermochemical.estimator import HEAVIEST
from screening.formats.measurements import number_column, read_frame
from screening.learning.folds import flat_smiles


def read_table(path: str | Path) -> pd.DataFrame:
    """With headings reduced to their `letters`, and `smiles`: canonical, without stereochemistry, None if unusable."""
    table = read_frame(path)
    return table.assign(smiles=table["input"].map({text: _usable(text) for text in table["input"].dropna().unique()}))


def measured(table: pd.DataFrame, heading: str, source: str | Path) -> pd.Series:
    """By SMILES. Stereoisomers and repeats are averaged."""
    return number_column(table, heading, source).groupby(table["smiles"]).mean().dropna()


def affinities_from_enthalpies(path: Path) -> pd.Series:
    """Proton affinities of the smallest molecules and radicals, which reach far below those of the organic tables.

    The file names no structure for a cation. But with two heavy atoms at most, or with no hydrogen to move, the most
    stable cation of the right formula is the protonated molecule.
    """
    table = read_frame(path)
    table = table.assign(
        enthalpy=number_column(table, "dHf298_kJ_mol", path), charge=number_column(table, "charge", path)
    )
    table["atoms"] = [frozenset(atoms_of(str(formula))) for formula in table["formula"]]
    lowest = table.sort_values("enthalpy").drop_duplicates(["atoms", "charge"])
    cations = dict(lowest.loc[lowest["charge"] == 1, ["atoms", "enthalpy"]].itertuples(index=False))
    affinities = {}
    for neutral in lowest[lowest["charge"] == 0].dropna(subset="input").itertuples():
        atoms = defaultdict(int, neutral.atoms)
        simple = sum(atoms.values()) - atoms["H"] <= (2 if atoms["H"] else 4)
        cation = frozenset((atoms | {"H": atoms["H"] + 1}).items())
        smiles = _usable(neutral.input) if simple and cation in cations else None
        if smiles:
            affinities[smiles] = neutral.enthalpy + cations[frozenset([("H", 1)])] - cations[cation]
    return pd.Series(affinities, dtype=np.float64)


def _usable(text: str) -> str | None:
    smiles = flat_smiles(text)
    return None if smiles is None or out_of_range(Graphs.from_smiles([smiles]), HEAVIEST)[0] else smiles
