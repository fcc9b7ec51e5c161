"""The tables of a training's report."""

import json
from collections.abc import Iterator

import numpy as np
import pandas as pd
from sklearn.manifold import TSNE

from screening.chem.descriptors import maccs, maccs_names, properties
from screening.cims.trained.descriptors import Maccs, Properties
from screening.cims.trained.study import Outcome
from screening.cims.trained.targets import DETECTION, METRICS, Target
from screening.cims.trained.training import Training

CHOSEN = "chosen"
# The paper's.
_PERPLEXITY, _TSNE_SEED = 50, 42


def scores(training: Training) -> pd.DataFrame:
    """On the test part, for each descriptor, split and training size."""
    rows = [
        {
            **_labels(target, outcome),
            **point,
            "chosen": chosen,
            "inner": 1 - outcome.search.loss if target.kind == DETECTION else outcome.search.loss,
            "settings": json.dumps([settings.model_dump() for settings in outcome.search.best]),
        }
        for target, outcome, chosen in _outcomes(training)
        for point in outcome.curve()
    ]
    leading = ["reagent", "target", "descriptor", "split", "point", "training_size", "chosen", "inner"]
    return pd.DataFrame(rows).reindex(columns=[*leading, *METRICS, "settings"])


def summary(scored: pd.DataFrame) -> pd.DataFrame:
    """Means and standard deviations over the splits, at the full training size.

    The line `chosen` takes from each split the descriptor that its own cross-validation chose.
    """
    full = scored[scored["point"] == scored["point"].max()]
    lines = []
    for _, rows in full.groupby(["reagent", "target"], sort=False):
        rows = pd.concat([rows, rows[rows["chosen"]].assign(descriptor=CHOSEN)])
        groups = rows.groupby(["reagent", "target", "descriptor"], sort=False)
        metrics = groups[list(METRICS)]
        lines.append(pd.concat([groups[["inner"]].mean(), metrics.mean(), metrics.std().add_suffix("_sd")], axis=1))
    order = ["inner", *(name + suffix for name in METRICS for suffix in ("", "_sd"))]
    return pd.concat(lines)[order].reset_index()


def predictions(training: Training) -> pd.DataFrame:
    """For each compound of each test part: 0 or 1 and the probability, or log10 signals."""
    smiles = np.array(training.compounds.smiles, object)
    return pd.concat(
        pd.DataFrame(
            _labels(target, outcome)
            | {"smiles": smiles[outcome.test.rows], "measured": outcome.test.values, "predicted": outcome.predicted[-1]}
        )
        for target, outcome, _ in _outcomes(training)
    )


def importances(training: Training) -> pd.DataFrame:
    """Of the MACCS keys and the properties in the forests, beside their values among detected compounds and others.

    A key's `share` is that of the compounds that have it, and its `mean` is how often they have it, on average.
    """
    compounds, tables = training.compounds, []
    keys = [f"{number}: {name}" for number, name in enumerate(maccs_names.NAMES, 1)]
    for descriptor, names in (Maccs(), keys), (Properties(), list(properties.NAMES)):
        if descriptor.name not in training.settings.descriptors:
            continue
        values = compounds.matrix(descriptor)
        measures = (
            {"share": values, "mean": maccs.maccs_counts(compounds.molecules)} if names is keys else {"mean": values}
        )
        for target in (each for each in training.targets if each.kind == DETECTION):
            splits = [each.importance for each in training.outcomes[target] if each.descriptor == descriptor.name]
            table = {"reagent": target.reagent, "descriptor": descriptor.name, "feature": names}
            table["importance"] = np.mean(np.array(splits, float), axis=0)
            for measure, matrix in measures.items():
                table[f"{measure}_detected"] = matrix[target.rows[target.values > 0]].mean(axis=0, dtype=float)
                table[f"{measure}_undetected"] = matrix[target.rows[target.values == 0]].mean(axis=0, dtype=float)
            tables.append(pd.DataFrame(table).sort_values("importance", ascending=False, kind="stable"))
    means = [f"{measure}_{group}" for measure in ("share", "mean") for group in ("detected", "undetected")]
    columns = ["reagent", "descriptor", "feature", "importance", *means]
    return pd.concat(tables).reindex(columns=columns) if tables else pd.DataFrame(columns=columns)


def compounds(training: Training) -> pd.DataFrame:
    """Each compound's size and elements, and its place in a t-SNE of the log signals if all reagents measured it."""
    molecules = training.compounds.molecules
    table = pd.DataFrame(
        {
            "smiles": training.compounds.smiles,
            "heavy_atoms": [molecule.GetNumHeavyAtoms() for molecule in molecules],
            "elements": [" ".join(sorted({atom.GetSymbol() for atom in each.GetAtoms()})) for each in molecules],
        }
    )
    wide = signals(training).pivot(index="smiles", columns="reagent", values="signal").dropna()
    logs = np.log10(wide.where(wide > 0))
    # An undetected compound stands a decade below the weakest signal.
    logs = logs.fillna(logs.min() - 1).fillna(0)
    places = pd.DataFrame(index=wide.index, columns=["tsne_1", "tsne_2"], dtype=float)
    if logs.shape[1] > 1 and len(logs.drop_duplicates()) > 3:
        perplexity, steps = min(_PERPLEXITY, (len(logs) - 1) / 3), training.settings.tsne_iterations
        places[:] = TSNE(perplexity=perplexity, max_iter=steps, random_state=_TSNE_SEED).fit_transform(logs.to_numpy())
    return table.join(places, on="smiles")


def signals(training: Training) -> pd.DataFrame:
    """What was learnt from."""
    rows = training.measurements.signals
    return rows.loc[
        rows["reagent"].isin([target.reagent for target in training.targets]), ["reagent", "smiles", "signal"]
    ]


def _outcomes(training: Training) -> Iterator[tuple[Target, Outcome, bool]]:
    """Each with whether its split's cross-validation chose it."""
    for target, outcomes in training.outcomes.items():
        for outcome in outcomes:
            rivals = [each for each in outcomes if each.split == outcome.split]
            yield target, outcome, outcome is min(rivals, key=lambda each: each.search.loss)


def _labels(target: Target, outcome: Outcome) -> dict[str, object]:
    return {
        "reagent": target.reagent,
        "target": target.kind,
        "descriptor": outcome.descriptor,
        "split": outcome.split + 1,
    }
