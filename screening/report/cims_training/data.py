"""Figures of the measurements themselves: the paper's figures 2 to 4."""

from itertools import combinations, cycle

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from screening.report import style
from screening.report.cims_training.panels import legend, panels, reagent_colours, title
from screening.report.cims_training.tables import Tables

_GROUPS = {True: ("detected", style.COLOURS[1]), False: ("undetected", style.COLOURS[5])}
_MOST_PAIRS = 15
_MOST_PATTERNS = 16


def composition(tables: Tables) -> Figure:
    signals = tables.signals.assign(detected=tables.signals["signal"] > 0)
    compounds = tables.compounds.join(signals.groupby("smiles")["detected"].any(), on="smiles", how="inner")
    figure, (sizes, elements, reagents) = panels(3)
    bins = np.histogram_bin_edges(compounds["heavy_atoms"], np.arange(0.5, compounds["heavy_atoms"].max() + 2, 2))
    atoms = compounds.assign(element=compounds["elements"].str.split()).explode("element")
    symbols, names = atoms["element"].value_counts().index, list(tables.titles)
    for detected, (label, colour) in _GROUPS.items():
        heavy_atoms = compounds.loc[compounds["detected"] == detected, "heavy_atoms"]
        sizes.hist(heavy_atoms, bins.tolist(), color=colour, alpha=0.65, label=label)
        for axes, rows, column, order in (elements, atoms, "element", symbols), (reagents, signals, "reagent", names):
            counts = rows.loc[rows["detected"] == detected, column].value_counts().reindex(order, fill_value=0)
            axes.bar(np.arange(len(order)) + (-0.2 if detected else 0.2), counts, 0.4, color=colour)
    sizes.set(xlabel="Heavy atoms", ylabel="Compounds")
    legend(sizes)
    elements.set(yscale="log", xlabel="Element")
    elements.set_xticks(range(len(symbols)), symbols)
    labels = [style.plain(text).replace(" (", "\n(") for text in tables.titles.values()]
    reagents.set_xticks(range(len(names)), labels, rotation=90 * (len(names) > 4))
    for axes, text in (sizes, "By any reagent"), (elements, "By any reagent"), (reagents, "By each reagent"):
        title(axes, text)
    return figure


def signal_spread(tables: Tables) -> Figure:
    """The distributions, then each pair of reagents on the compounds that both detect."""
    wide, titles = _wide(tables), tables.titles
    logs = np.log10(wide.where(wide > 0))
    pairs = list(combinations(titles, 2))[:_MOST_PAIRS]
    figure, (spread, *scatters) = panels(1 + len(pairs))
    bins = np.histogram_bin_edges(logs.stack().dropna(), 25).tolist()
    for reagent, colour in reagent_colours(titles).items():
        spread.hist(logs[reagent].dropna(), bins, histtype="step", color=colour, label=style.plain(titles[reagent]))
    spread.set(xlabel="Log10 signal", ylabel="Compounds")
    spread.margins(y=0.3)
    legend(spread, "upper left")
    for axes, (first, second) in zip(scatters, pairs, strict=True):
        both = logs[[first, second]].dropna()
        axes.scatter(both[first], both[second], 8, color=style.COLOURS[0], alpha=0.6, linewidths=0)
        axes.set(xlabel=style.plain(titles[first]), ylabel=style.plain(titles[second]))
        varies = len(both) > 2 and both.nunique().min() > 1
        title(axes, f"{len(both):,} compounds" + (f", R² = {both.corr().iloc[0, 1] ** 2:.2f}" if varies else ""))
    return figure


def tsne(tables: Tables) -> Figure | None:
    placed = tables.compounds.dropna(subset="tsne_1").set_index("smiles")
    if placed.empty:
        return None
    detected = _wide(tables).loc[placed.index] > 0
    patterns = detected.apply(lambda row: ", ".join(detected.columns[row]) or "none", axis=1)
    patterns = patterns.where(patterns.isin(patterns.value_counts().index[:_MOST_PATTERNS]), "other")
    figure, (axes,) = panels(1, size=(8, 5))
    for (pattern, count), colour, marker in zip(patterns.value_counts().items(), cycle(style.COLOURS), cycle("os^Dv")):
        points = placed[patterns == pattern]
        label = style.plain(f"{pattern} ({count:,})")
        axes.scatter(points["tsne_1"], points["tsne_2"], 14, colour, marker=marker, linewidths=0, label=label)
    axes.set(xlabel="t-SNE 1", ylabel="t-SNE 2")
    title(axes, ", ".join(list(tables.titles.values())[:6]))
    figure.legend(loc="outside right upper", title="Detected by", frameon=False, fontsize=9)
    return figure


def _wide(tables: Tables) -> pd.DataFrame:
    return tables.signals.pivot(index="smiles", columns="reagent", values="signal")[list(tables.titles)]
