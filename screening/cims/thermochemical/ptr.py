"""H3O+ detection and signal against the PTR library of Pagonis, Sekimoto and de Gouw (2019)."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from screening.chem.graphs import Graphs
from screening.cims.thermochemical.model import ThermochemicalModel
from screening.cims.thermochemical.signals import CHEMISTRY
from screening.formats.measurements import number_column
from screening.formats.text import letters

_REAGENT = "H3O+"
_SIGNALS = {
    "calibrated sensitivity": "Cal Factor (ncps/ppbv)",
    "rate coefficient": "Rate coefficient, measured, 0 Td, 298 K (cm3/s)",
}
_SETUP = ["reference", "instrument", letters("E/N (Td)")]


def is_library(table: pd.DataFrame) -> bool:
    return {"comments", *_SETUP, *map(letters, _SIGNALS.values())} <= set(table)


def scores(model: ThermochemicalModel, table: pd.DataFrame, file: str | Path) -> Iterator[dict[str, Any]]:
    """Of the model as it runs, with its measured affinities. It was not fitted to anything in the library."""
    comments = table["comments"].fillna("").str.lower()
    table = table[table["smiles"].notna() & ~comments.str.contains("calculated")]
    graphs = Graphs.from_smiles(list(table["smiles"]))
    prediction, column = model.predict(graphs), [reagent.name for reagent in model.reagents].index(_REAGENT)
    names = "p_detect", "log_signal", "log_signal_low", "log_signal_high"
    table = table.assign(**{name: getattr(prediction, name)[:, column] for name in names})

    products = np.column_stack([number_column(table, f"m/z {letter}", file) for letter in "ABCDEFG"])
    protonated = pd.Series((np.abs(products - graphs.nominal_mass[:, None] - 1) < 0.5).any(axis=1), table.index)
    seen = protonated[np.isfinite(products).any(axis=1)].groupby(table["smiles"]).any()
    detected = (table["p_detect"] > 0.5).groupby(table["smiles"]).first()[seen.index]
    for group, members in {"MH+ seen": seen, "only other ions": ~seen}.items():
        if members.any():
            yield _line("p_detect", group, members.sum()) | {"detected": detected[members].mean()}

    for group, heading in _SIGNALS.items():
        values = number_column(table, heading, file)
        if group == "rate coefficient":  # Despite the heading, most are calculated, and not all say so.
            values = values.where(comments.str.contains("measured"))
        logs = np.log10(values.where(values > 0))
        # Instruments differ, so each value is taken relative to acetone's in the same study and setting.
        acetone = logs.where(table["smiles"] == CHEMISTRY[_REAGENT].reference)
        relative = logs - acetone.groupby([table[name].fillna("") for name in _SETUP]).transform("mean")
        rows = table.assign(measured=relative)[relative.notna() & acetone.isna()]
        if len(each := rows.groupby("smiles")[["measured", *names]].median()):
            gaps = each["log_signal"] - each["measured"]
            yield _line("log_signal", group, len(each)) | {
                "mean_error": gaps.abs().mean(),
                "bias": gaps.mean(),
                "baseline": (each["measured"] - each["measured"].median()).abs().mean(),
                "in_interval": each["measured"].between(each["log_signal_low"], each["log_signal_high"]).mean(),
            }


def _line(quantity: str, group: str, molecules: int) -> dict[str, Any]:
    return {"quantity": f"{_REAGENT} {quantity}", "against": "measured", "group": group, "molecules": molecules}
