"""Build a thermochemical model from a recipe: label, correct, fit, and find the errors."""

import json
from collections.abc import Iterable
from itertools import compress
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from rdkit import Chem, rdBase
from rdkit.Chem import rdMolDescriptors
from scipy.optimize import nnls

from screening.chem.graphs import Graphs
from screening.cims.thermochemical import measurements
from screening.cims.thermochemical.cache import Labels, Level
from screening.cims.thermochemical.corrections import Corrected, corrected, dft_offsets
from screening.cims.thermochemical.dataset import IONS, Dataset, Values
from screening.cims.thermochemical.estimator import ACIDITY, AFFINITY, DIPOLE, Estimator
from screening.cims.thermochemical.history import HISTORY, History
from screening.cims.thermochemical.keys import structure_keys
from screening.cims.thermochemical.model import (
    CALIBRATION,
    KIND,
    NAMES,
    NETWORKS,
    VERSION,
    Calibration,
    polarizability_terms,
    uncorrected,
)
from screening.cims.thermochemical.network import fit_estimator
from screening.cims.thermochemical.recipe import Recipe
from screening.cims.thermochemical.sampling import sample
from screening.errors import ScreeningError
from screening.learning.domain import count_features
from screening.learning.folds import fold_of
from screening.model_folders import MANIFEST
from screening.progress import Progress

_CUBIC_ANGSTROMS = 0.3964  # Of polarizability, in a molar refractivity of 1 cm³.


def train(folder: Path, recipe: Recipe, labels: Labels, out: Path, progress: Progress) -> pd.DataFrame:
    """`folder` holds the recipe's files. Return the errors of each network on the fold that it left out."""
    progress("Choosing molecules", 0, None)
    known, reserved = _measured(folder, recipe), sample(folder, recipe.held_out, recipe.seed)
    measured = {head: _without_radicals(values) for head, values in known.items()}
    affinities = list(measurements.read_table(folder / recipe.proton_affinities)["smiles"].dropna())
    barred = {*reserved, *np.array(affinities)[fold_of(affinities, 25) < 5]}
    levels = {"dft": _distinct(each for part in recipe.dft for each in sample(folder, part, recipe.seed, reserved))}
    sampled = (each for part in recipe.xtb for each in sample(folder, part, recipe.seed, reserved))
    levels["xtb"] = _distinct([*levels["dft"], *sampled])
    levels = {level: [each for each in smiles if each not in barred] for level, smiles in levels.items()}
    for level in "xtb", "dft":
        _label(levels[level], level, labels, progress)
    reported = _reported(reserved, recipe.reported, labels, progress)

    smiles = _distinct(each for each in (*levels["xtb"], *measured[AFFINITY], *measured[ACIDITY]) if each not in barred)
    data = Dataset.of(smiles, recipe.fitting.networks, measured, labels, levels)
    fixed = [corrected(data, data.fold != network) for network in range(recipe.fitting.networks)]
    estimator = fit_estimator(data, fixed, recipe.fitting, recipe.seed, lambda *count: progress("Fitting", *count))
    residuals = validation(data, fixed, estimator)

    estimator.save(out / NETWORKS)
    Calibration(*_look_up(known, estimator), _errors(residuals), _polarizabilities(data.graphs)).save(out / CALIBRATION)
    reference = np.array([[labels.get(each, "dft")[name] for name in IONS.values()] for each in reported])
    History.of(
        data.graphs, data.fold, Graphs.from_smiles(reported), reference + dft_offsets(data.dft, data.measured)
    ).save(out / HISTORY)
    manifest = {
        "kind": KIND,
        "version": VERSION,
        "files": [NETWORKS, CALIBRATION],
        "molecules": {"all": len(smiles), **{level: len(members) for level, members in levels.items()}},
        "most_atoms": int(np.diff(data.graphs.atom_start).max()),
        "features": count_features(data.graphs),
        "recipe": recipe.model_dump(exclude_defaults=True) | {"fitting": recipe.fitting.model_dump()},
    }
    (out / MANIFEST).write_text(json.dumps(manifest, indent=1) + "\n")
    return summary(residuals)


def validation(data: Dataset, fixed: list[Corrected], estimator: Estimator) -> pd.DataFrame:
    """Every label's residual, by the network and the corrections that did not see its molecule."""
    rows, estimates = np.arange(len(data.fold)), estimator(data.graphs)
    predicted = estimates.values[rows, data.fold, :DIPOLE]
    best = [[*(data.best(own.sites[:, head], head)[0] for head in (AFFINITY, ACIDITY)), own.bromide] for own in fixed]
    xtb, dft = np.array(best)[data.fold, :, rows], np.array([own.dft for own in fixed])[data.fold, rows]
    pairs = {
        ("network", "measured"): predicted - data.measured,
        ("network", "DFT"): np.where(np.isnan(data.measured), predicted - dft, np.nan),
        ("network", "xTB"): predicted - xtb,
        ("xTB", "measured"): xtb - data.measured,
        ("xTB", "DFT"): xtb - dft,
    }
    oxygen = estimates.acidic_element == 8
    frames = [
        pd.DataFrame({"energy": name, "estimate": one, "against": other, "oxygen": oxygen, "residual": gaps[:, head]})
        for head, name in NAMES.items()
        for (one, other), gaps in pairs.items()
    ]
    return pd.concat(frames).dropna()


def summary(residuals: pd.DataFrame) -> pd.DataFrame:
    groups = (
        residuals["residual"].abs().groupby([residuals[name] for name in ("energy", "estimate", "against")], sort=False)
    )
    return groups.agg(molecules="size", mean_error="mean").reset_index()


def _distinct(smiles: Iterable[str]) -> list[str]:
    return sorted(set(smiles))


def _measured(folder: Path, recipe: Recipe) -> dict[int, dict[str, float]]:
    found = {}
    for head, file in (AFFINITY, folder / recipe.proton_affinities), (ACIDITY, folder / recipe.acidities):
        found[head] = measurements.measured(measurements.read_table(file), f"{NAMES[head]}_kj_mol", file).to_dict()
    smallest = measurements.affinities_from_enthalpies(folder / recipe.formation_enthalpies)
    return found | {AFFINITY: smallest.to_dict() | found[AFFINITY]}


def _without_radicals(values: dict[str, float]) -> dict[str, float]:
    graphs = Graphs.from_smiles(list(values))
    return dict(compress(values.items(), graphs.sum_atoms(graphs.radicals) == 0))


def _label(smiles: list[str], level: Level, labels: Labels, progress: Progress) -> None:
    missing = [each for each in smiles if labels.find(each, level) is None]
    for done, each in enumerate(missing, 1):
        labels.get(each, level)
        progress(f"Labelling by {level}", done, len(missing))


def _reported(reserved: list[str], count: int, labels: Labels, progress: Progress) -> list[str]:
    complete = []
    for smiles in reserved:
        if set(IONS.values()) <= set(labels.get(smiles, "dft")):
            complete.append(smiles)
            progress("Labelling the held-out molecules", len(complete), count)
        if len(complete) == count:
            return complete
    raise ScreeningError(f"Only {len(complete)} held-out molecules have all three ions: raise that sample's count.")


def _look_up(measured: dict[int, dict[str, float]], estimator: Estimator) -> tuple[NDArray, Values, NDArray]:
    table = pd.DataFrame({head: pd.Series(measured[head]) for head in (AFFINITY, ACIDITY)})
    graphs = Graphs.from_smiles(list(table.index))
    gaps = table - np.column_stack([uncorrected(estimator, graphs, head) for head in (AFFINITY, ACIDITY)])
    gaps = gaps.groupby(structure_keys(graphs)).mean()
    return gaps.index.to_numpy(), gaps.fillna(0).round(2).to_numpy(), gaps.notna().to_numpy()


def _errors(residuals: pd.DataFrame) -> Values:
    """The standard deviations of normal errors as large, on average, as those against measurements and DFT."""
    real = residuals[(residuals["estimate"] == "network") & (residuals["against"] != "xTB")]
    sizes = real["residual"].abs() * np.sqrt(np.pi / 2)
    errors = np.tile(sizes.groupby(real["energy"]).mean()[list(NAMES.values())], (2, 1))
    acids = real["energy"] == NAMES[ACIDITY]
    for oxygen, size in sizes[acids].groupby(real["oxygen"][acids]).mean().items():
        errors[int(oxygen), ACIDITY] = size
    return errors


def _polarizabilities(graphs: Graphs) -> Values:
    """A share for each element and multiple bond, from the refractivities of Wildman and Crippen."""
    with rdBase.BlockLogs():
        refractivities = [
            rdMolDescriptors.CalcCrippenDescriptors(Chem.MolFromSmiles(each))[1] for each in graphs.smiles
        ]
    return nnls(polarizability_terms(graphs).astype(float), _CUBIC_ANGSTROMS * np.array(refractivities))[0]
