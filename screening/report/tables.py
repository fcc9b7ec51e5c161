"""Frames as aligned plain text."""

import pandas as pd

_HEADINGS = {
    "mean_cosine": "cosine",
    "median_cosine": "median",
    "cosine_in_range": "in range",
    "dp_1_0.5": "DP(1,0.5)",
    "recall_1": "recall@1",
    "recall_10": "@10",
    "with_isomers": "with isomers",
    "isomer_recall_1": "recall@1",
    "isomer_recall_10": "@10",
    "confidence_correlation": "confidence rho",
}


def as_text(table: pd.DataFrame) -> str:
    """Text to the left, numbers to the right with three decimals, and no column that is wholly empty."""
    columns = []
    for name, values in table.dropna(axis=1, how="all").items():
        form = {"f": "{:.3f}", "i": "{:,}"}.get(values.dtype.kind, "{}")
        cells = [
            _HEADINGS.get(str(name), str(name)),
            *("-" if pd.isna(value) else form.format(value) for value in values),
        ]
        align = str.rjust if values.dtype.kind in "fi" else str.ljust
        width = max(map(len, cells))
        columns.append([align(cell, width) for cell in cells])
    return "\n".join("  ".join(row).rstrip() for row in zip(*columns, strict=True))
