"""Figures of what the forests rely on: the paper's figures 8 to 10."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from screening.report import style
from screening.report.cims_training.panels import legend, panels, reagent_colours, title
from screening.report.cims_training.tables import Tables

_SHOWN_FEATURES = 16


def leading_features(tables: Tables) -> Figure | None:
    by_descriptor = _importances(tables)
    if not by_descriptor:
        return None
    colours = reagent_colours(tables.titles)
    figure, axes = panels(len(by_descriptor), size=(6, 3.5 + 0.8 * min(len(colours), 8)))
    for panel, (descriptor, wide) in zip(axes, by_descriptor.items(), strict=True):
        shown = wide.loc[wide.max(axis=1).nlargest(_SHOWN_FEATURES).index]
        height = 0.8 / shown.shape[1]
        for place, reagent in enumerate(shown):
            rows, label = np.arange(len(shown)) - 0.4 + (place + 0.5) * height, style.plain(tables.titles[reagent])
            panel.barh(rows, 100 * shown[reagent], height, color=colours[reagent], label=label)
        panel.set_yticks(range(len(shown)), shown.index)
        panel.set(xlabel="Importance, %", ylim=(len(shown) - 0.4, -0.6))
        title(panel, descriptor)
        legend(panel, "lower right")
    return figure


def correlations(tables: Tables) -> Figure | None:
    by_descriptor = {name: wide for name, wide in _importances(tables).items() if wide.shape[1] > 1}
    if not by_descriptor:
        return None
    side = 2.6 + 0.45 * len(tables.titles)
    figure, axes = panels(len(by_descriptor), size=(side + 0.5, side))
    for panel, (descriptor, wide) in zip(axes, by_descriptor.items(), strict=True):
        pearson = 100 * wide.corr().to_numpy()
        panel.imshow(pearson, cmap="RdBu", vmin=-100, vmax=100)
        for (row, column), value in np.ndenumerate(pearson):
            panel.text(
                column, row, f"{value:.0f}", ha="center", va="center", color="white" if abs(value) > 60 else style.INK
            )
        labels = [style.plain(tables.titles[reagent]).replace(" (", "\n(") for reagent in wide]
        panel.set_xticks(range(len(labels)), labels, rotation=90 * (len(labels) > 4))
        panel.set_yticks(range(len(labels)), labels)
        title(panel, f"{descriptor}: Pearson's r, %")
    return figure


def _importances(tables: Tables) -> dict[str, pd.DataFrame]:
    """For each descriptor, features by reagents."""
    return {
        descriptor: rows.pivot(index="feature", columns="reagent", values="importance")[rows["reagent"].unique()]
        for descriptor, rows in tables.importances.groupby("descriptor", sort=False)
    }
