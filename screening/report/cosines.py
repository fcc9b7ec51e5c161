"""The distributions of cosine similarity, as in figures 2 and 3 of Lemishko et al. (2025)."""

from pathlib import Path

import numpy as np

from screening.ei.evaluation import Evaluation
from screening.report.style import COLOURS, FAINT, INK, figure, save, tidy

_BINS = np.linspace(0, 1, 26).tolist()
_PANELS_ACROSS = 3


def plot_cosines(evaluation: Evaluation, path: str | Path, overwrite: bool = False) -> None:
    """One histogram for each member of the paper's model, over its Base; for another model, just one."""
    cosines = evaluation.member_cosines if len(evaluation.member_cosines) else evaluation.records[["cosine"]]
    across = min(cosines.shape[1], _PANELS_ACROSS)
    down = -(-cosines.shape[1] // across)
    drawn = figure(1 + 4 * across, 1 + 2.6 * down)
    panels = drawn.subplots(down, across, sharex=True, sharey=True, squeeze=False).ravel()
    for panel, (name, values) in zip(panels, cosines.clip(0, 1).items(), strict=False):
        panel.hist(values, _BINS, color=COLOURS[0])
        if "base" in cosines and name != "base":
            panel.hist(cosines["base"], _BINS, histtype="step", color=FAINT, label="base")
            panel.legend(frameon=False)
        panel.axvline(values.median(), color=INK, linestyle="--", linewidth=1)
        panel.set_title(f"{name}\nmean {values.mean():.3f}, median {values.median():.3f}", size=10, color=INK)
        tidy(panel)
    drawn.supxlabel("Cosine between predicted and measured spectrum", size=9, color=INK)
    drawn.supylabel("Records", size=9, color=INK)
    save(drawn, path, overwrite)
