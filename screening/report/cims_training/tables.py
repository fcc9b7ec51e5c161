"""The tables that a training left, and their forms for reading."""

from pathlib import Path
from typing import NamedTuple, Self

import pandas as pd

from screening.cims.trained.targets import DETECTION, SIGNAL
from screening.report.tables import as_text

HEADINGS = {
    DETECTION: {"auc": "AUC", "accuracy": "accuracy", "precision": "precision", "recall": "recall", "f1": "F1"},
    SIGNAL: {"mae": "MAE", "baseline_mae": "MAE of the median", "coverage": "in the 90% interval"},
}
TITLES = {DETECTION: "Detection", SIGNAL: "Log10 signal of detected compounds"}
_LISTED_FEATURES = 12


class Tables(NamedTuple):
    summary: pd.DataFrame
    scores: pd.DataFrame
    predictions: pd.DataFrame
    importances: pd.DataFrame
    signals: pd.DataFrame
    compounds: pd.DataFrame
    left_out: pd.DataFrame

    @classmethod
    def read(cls, folder: Path) -> Self:
        tables = [
            pd.read_csv(folder / f"{name}.csv", dtype={"reagent": str}, keep_default_na=False, na_values="")
            for name in cls._fields
        ]
        for table in tables:
            if "reagent" in table:  # The apostrophe is there for spreadsheets.
                table["reagent"] = table["reagent"].str.replace(r"^'(?=[-+=@])", "", regex=True)
        return cls(*tables)

    @property
    def titles(self) -> dict[str, str]:
        """Each reagent's name, with any note on its data."""
        return {reagent: titled(reagent, basis) for reagent, basis in self.summary[["reagent", "basis"]].to_numpy()}


def titled(reagent: str, basis: str) -> str:
    return reagent + basis.removeprefix("trained")


def score_table(summary: pd.DataFrame, target: str) -> pd.DataFrame:
    rows = summary[summary["target"] == target]
    table = {"reagent": list(map(titled, rows["reagent"], rows["basis"])), "descriptor": list(rows["descriptor"])}
    table["cross-validated"] = [f"{value:.3f}" for value in rows["inner"]]
    for name, heading in HEADINGS[target].items():
        table[heading] = [
            f"{mean:.3f}" + (f" ± {deviation:.3f}" if pd.notna(deviation) else "")
            for mean, deviation in zip(rows[name], rows[f"{name}_sd"], strict=True)
        ]
    return pd.DataFrame(table)


def summary_text(summary: pd.DataFrame) -> str:
    return "\n\n".join(
        f"{TITLES[target]}, on held-out molecules\n{as_text(score_table(summary, target))}"
        for target in TITLES
        if target in summary["target"].to_numpy()
    )


def feature_table(importances: pd.DataFrame) -> pd.DataFrame:
    """The leading features of one reagent and descriptor."""
    rows = importances.head(_LISTED_FEATURES)
    table = {"feature": rows["feature"], "importance": rows["importance"].map("{:.1%}".format)}
    is_key = bool(rows["share_detected"].notna().any())
    for group in "detected", "undetected":
        if is_key:
            table[f"share of {group}"] = rows[f"share_{group}"].map("{:.0%}".format)
        table[f"mean {'count ' * is_key}in {group}"] = rows[f"mean_{group}"].map("{:.2f}".format)
    return pd.DataFrame(table)
