"""Figures of the test scores: the paper's figures 6 and 7, and its learning curves of the classifiers."""

from itertools import product

import numpy as np
from matplotlib.figure import Figure
from sklearn.metrics import roc_curve

from screening.cims.trained.targets import DETECTION, SIGNAL
from screening.report import style
from screening.report.cims_training.panels import DESCRIPTOR_COLOURS, legend, panels, title
from screening.report.cims_training.tables import HEADINGS, Tables

_FALSE_RATES = np.linspace(0, 1, 201)


def roc(tables: Tables) -> Figure | None:
    """The mean of the splits' curves, with their standard deviation."""
    predictions = tables.predictions[tables.predictions["target"] == DETECTION]
    if predictions.empty:
        return None
    summary = tables.summary.set_index(["target", "reagent", "descriptor"]).sort_index()
    figure, axes = panels(predictions["reagent"].nunique(), size=(4.4, 4.2))
    for panel, (reagent, own) in zip(axes, predictions.groupby("reagent", sort=False), strict=True):
        panel.plot([0, 1], [0, 1], color=style.FAINT, linestyle=":", linewidth=1)
        for descriptor, rows in own.groupby("descriptor", sort=False):
            curves = [
                np.interp(_FALSE_RATES, *roc_curve(split["measured"], split["predicted"])[:2])
                for _, split in rows.groupby("split")
            ]
            mean, spread, colour = np.mean(curves, axis=0), np.std(curves, axis=0), DESCRIPTOR_COLOURS[descriptor]
            label = f"{descriptor}, AUC {summary.loc[(DETECTION, reagent, descriptor), 'auc']:.3f}"
            panel.plot([0, *_FALSE_RATES], [0, *mean], color=colour, linewidth=1.3, label=label)
            panel.fill_between(_FALSE_RATES, mean - spread, (mean + spread).clip(0, 1), color=colour, alpha=0.08, lw=0)
        panel.set(xlabel="False positive rate", ylabel="True positive rate")
        title(panel, tables.titles[reagent])
        legend(panel, "lower right")
    return figure


def detection_curves(tables: Tables) -> Figure | None:
    return _learning_curves(tables, DETECTION, HEADINGS[DETECTION], (2.9, 2.7))


def signal_curves(tables: Tables) -> Figure | None:
    return _learning_curves(tables, SIGNAL, {"mae": "MAE of log10 signal"}, (4.4, 3.8))


def _learning_curves(tables: Tables, target: str, metrics: dict[str, str], size: tuple[float, float]) -> Figure | None:
    scores = tables.scores[tables.scores["target"] == target]
    if scores.empty:
        return None
    cells = list(product(scores.groupby("reagent", sort=False), metrics))
    figure, axes = panels(len(cells), max(len(metrics), 4), size)
    for panel, ((reagent, own), metric) in zip(axes, cells, strict=True):
        sizes = own.groupby("point")["training_size"].mean()
        for descriptor, rows in own.groupby("descriptor", sort=False):
            values, colour = rows.groupby("point")[metric], DESCRIPTOR_COLOURS[descriptor]
            mean, spread = values.mean(), values.std().fillna(0)
            panel.plot(sizes, mean, "o-", color=colour, linewidth=1.3, markersize=3, label=descriptor)
            top = (mean + spread).clip(upper=1 if target == DETECTION else None)
            panel.fill_between(sizes, (mean - spread).clip(0), top, color=colour, alpha=0.08, linewidth=0)
        if target == SIGNAL:
            panel.plot(sizes, own.groupby("point")["baseline_mae"].mean(), ":", color=style.FAINT, label="the median")
        panel.set(xlabel="Training compounds", ylabel=metrics[metric])
        title(panel, tables.titles[reagent])
    across = 4 if len(axes) > 1 else 3
    figure.legend(
        *axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=across, frameon=False, fontsize=9
    )
    return figure
