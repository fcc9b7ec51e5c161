"""The plain baseline: the pipeline of Lemishko et al. (2025) as a scientist would script it.

    python baseline.py INPUT OUT.parquet --workers N

INPUT is a CSV with a `smiles` column, or a list with the SMILES first on each line. The script imports
nothing of `screening`, and gives the spectra of `--ei-model paper`. Other benchmarks are measured against
it, so do not tune it.

The first run rewrites the shipped trees as an XGBoost file under build/, which a scientist would have to
start with. Time a later run.
"""

import argparse
import hashlib
import itertools
import json
import math
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from functools import cache, lru_cache
from pathlib import Path

import numpy as np
import pandas as pd
import torch
import xgboost
from rdkit import Chem, RDLogger
from rdkit.Chem.MolStandardize import rdMolStandardize
from sklearn.ensemble import RandomForestRegressor
from sklearn.tree import DecisionTreeRegressor
from sklearn.tree._tree import NODE_DTYPE, Tree
from threadpoolctl import threadpool_limits

ROOT = Path(__file__).resolve().parents[2]
MODEL = ROOT / "screening" / "weights" / "ei-paper"
MAX_MZ = 300
CHUNK = 1000

ELEMENTS = ["C", "H", "B", "Br", "Cl", "F", "I", "N", "O", "P", "S", "Si"]
TABLE = Chem.GetPeriodicTable()
MASS = {symbol: TABLE.GetMostCommonIsotope(symbol) for symbol in ELEMENTS}

# Features

ATOM_KINDS = [*(f"D{n}" for n in range(1, 5)), *(f"H{n}" for n in range(4)), "SP", "SP2", "SP3", "aromatic"]
FEATURES = [
    *("mass", "atoms", "bonds", *ELEMENTS, *ATOM_KINDS, "SP3D", "SP3D2", *(f"V{n}" for n in range(1, 7))),
    *("positive", "negative", "radicals", "chiral"),
    *(f"{symbol} {kind}" for symbol in "CNO" for kind in ATOM_KINDS),
    *("SINGLE", "DOUBLE", "TRIPLE", "AROMATIC", "conjugated", "ring", "stereo"),
]


def featurise(molecule):
    """The molecule's features, or None if the model does not cover it."""
    counts = Counter(atoms=molecule.GetNumAtoms(), bonds=molecule.GetNumBonds())
    for atom in molecule.GetAtoms():
        symbol, hydrogens, charge = atom.GetSymbol(), atom.GetTotalNumHs(), atom.GetFormalCharge()
        if symbol not in MASS or atom.GetIsotope():
            return None
        counts[symbol] += 1
        counts["H"] += hydrogens
        counts["mass"] += MASS[symbol] + hydrogens
        kinds = [f"D{atom.GetDegree()}", f"H{hydrogens}", atom.GetHybridization().name]
        if atom.GetIsAromatic():
            kinds.append("aromatic")
        for kind in kinds:
            if kind != "S":  # an s orbital, not sulfur
                counts[kind] += 1
                counts[f"{symbol} {kind}"] += 1
        counts[f"V{atom.GetTotalValence()}"] += 1
        counts["positive"] += charge > 0
        counts["negative"] += charge < 0
        counts["radicals"] += atom.GetNumRadicalElectrons()
        counts["chiral"] += atom.GetChiralTag() != Chem.ChiralType.CHI_UNSPECIFIED
    for bond in molecule.GetBonds():
        counts[bond.GetBondType().name] += 1
        counts["conjugated"] += bond.GetIsConjugated()
        counts["ring"] += bond.IsInRing()
        counts["stereo"] += bond.GetStereo() != Chem.BondStereo.STEREONONE
    return [counts[name] for name in FEATURES] if counts["mass"] <= MAX_MZ else None


# The shipped arrays, back in their libraries' own objects


def load_forest(folder):
    arrays = dict(np.load(folder / "forest.npz"))
    forest = RandomForestRegressor(len(arrays["root"]))
    forest.estimators_ = []
    for first, end in itertools.pairwise([*arrays["root"], len(arrays["right"])]):
        right = arrays["right"][first:end]
        is_leaf = right < 0
        nodes = np.zeros(len(right), NODE_DTYPE)
        nodes["left_child"] = np.where(is_leaf, -1, np.arange(len(right)) + 1)
        nodes["right_child"] = np.where(is_leaf, -1, right - first)
        nodes["feature"] = arrays["feature"][first:end]
        nodes["threshold"] = arrays["threshold"][first:end] - 0.5
        spectra = arrays["spectrum"][~right[is_leaf]]
        values = np.zeros((len(right), MAX_MZ, 1))
        values[is_leaf, :, 0] = spectra / spectra.sum(axis=1, keepdims=True)
        tree = DecisionTreeRegressor()
        tree.tree_ = Tree(len(FEATURES), np.ones(MAX_MZ, np.intp), MAX_MZ)
        tree.tree_.__setstate__({"max_depth": 0, "node_count": len(nodes), "nodes": nodes, "values": values})
        forest.estimators_.append(tree)
    for estimator in (forest, *forest.estimators_):
        estimator.n_features_in_, estimator.n_outputs_ = len(FEATURES), MAX_MZ
    return forest


def xgboost_tree(number, feature, threshold, leaf):
    """One tree in XGBoost's JSON, without the splits that only fill it out to full depth."""
    slots, parents, left, columns, values = [0], [2**31 - 1], [], [], []
    for node, slot in enumerate(slots):
        if slot < len(feature) and threshold[slot] < 2**15 - 1:
            left.append(len(slots))
            slots += [2 * slot + 1, 2 * slot + 2]
            parents += [node, node]
            columns.append(feature[slot])
            values.append(float(threshold[slot]))
        else:
            while slot < len(feature):
                slot = 2 * slot + 1
            left.append(-1)
            columns.append(0)
            values.append(leaf[slot - len(feature)])
    sizes = {"num_nodes": len(slots), "num_feature": len(FEATURES), "num_deleted": 0, "size_leaf_vector": 1}
    return {
        "id": number,
        "tree_param": {name: str(size) for name, size in sizes.items()},
        "parents": parents,
        "left_children": left,
        "right_children": [child + (child > 0) for child in left],
        "split_indices": columns,
        "split_conditions": values,
        **dict.fromkeys(("base_weights", "loss_changes", "sum_hessian"), [0.0] * len(slots)),
        **dict.fromkeys(("default_left", "split_type"), [0] * len(slots)),
        **{name: [] for name in ("categories", "categories_nodes", "categories_segments", "categories_sizes")},
    }


def xgboost_file(folder, cache_folder=ROOT / "build"):
    digest = hashlib.sha256((folder / "xgboost.npz").read_bytes()).hexdigest()[:12]
    path = cache_folder / f"baseline-{digest}.ubj"
    if not path.exists():
        arrays = dict(np.load(folder / "xgboost.npz"))
        rounds = arrays["leaf"].shape[1]
        blank = xgboost.DMatrix(np.zeros((2, len(FEATURES))), np.zeros((2, MAX_MZ)))
        model = json.loads(xgboost.train({"nthread": 1}, blank, rounds).save_raw("json"))
        model["learner"]["learner_model_param"]["base_score"] = json.dumps(arrays["base"].tolist(), separators=",:")
        model["learner"]["gradient_booster"]["model"]["trees"] = [
            xgboost_tree(number, *(arrays[name][mz, step].tolist() for name in ("feature", "threshold", "leaf")))
            for number, (step, mz) in enumerate(itertools.product(range(rounds), range(MAX_MZ)))
        ]
        cache_folder.mkdir(exist_ok=True)
        xgboost.Booster(model_file=bytearray(json.dumps(model), "ascii")).save_model(path)
    return path


def load_mlp(folder):
    arrays = {name: torch.from_numpy(array).float() for name, array in np.load(folder / "mlp.npz").items()}
    layers = []
    for number in (1, 2, 3):
        layer = torch.nn.Linear(*reversed(arrays[f"weight{number}"].shape))
        layer.load_state_dict({name: arrays[f"{name}{number}"] for name in ("weight", "bias")})
        layers += [layer, torch.nn.ReLU() if number < 3 else torch.nn.Softmax(1)]
    return torch.nn.Sequential(*layers), arrays["mean"], arrays["scale"]


# The isotope step

VALENCE = dict(zip(ELEMENTS, [4, 1, 3, 1, 1, 1, 1, 3, 2, 5, 6, 4], strict=True))
CARRIES = dict(zip(ELEMENTS, [3, 0, 3, 1, 1, 1, 1, 3, 2, 3, 2, 3], strict=True))
WIDTH = 16


@cache
def isotope_pattern(atoms):
    """The lightest mass and the pattern of ((symbol, count), ...)."""
    lightest, pattern = 0, np.eye(1, WIDTH)[0]
    for symbol, count in atoms:
        masses = range(MASS[symbol] - (symbol == "B"), MASS[symbol] + 5)
        one_atom = [TABLE.GetAbundanceForIsotope(symbol, mass) / 100 for mass in masses]
        lightest += count * masses[0]
        for _ in range(count):
            pattern = np.convolve(pattern, one_atom)[:WIDTH]
    return lightest, pattern


@lru_cache(maxsize=1024)
def candidate_ions(formula):
    """The prior, the masses and the isotope pattern of each plausible fragment ion."""
    heavy = {symbol: count for symbol, count in zip(ELEMENTS, formula, strict=True) if count and symbol != "H"}
    total_h = formula[1]
    skeletons = np.array(list(itertools.product(*(range(count + 1) for count in heavy.values()))), int)
    atoms = skeletons.sum(axis=1)
    saturation = 2 + skeletons @ np.array([VALENCE[symbol] - 2 for symbol in heavy], int)
    carried = skeletons @ np.array([CARRIES[symbol] for symbol in heavy], int)
    ways = -np.log([float(math.comb(atoms[-1], n)) for n in range(atoms[-1] + 1)])[atoms]
    for column, count in enumerate(heavy.values()):
        ways += np.log([math.comb(count, n) for n in range(count + 1)])[skeletons[:, column]]

    fewest = np.maximum(total_h - (carried[-1] - carried) - 4, atoms == 0)
    room = saturation + max(0, total_h - saturation[-1])
    most = np.where(room < 0, -1, np.where((atoms > 0) | (atoms[-1] == 0), room + 1, 1))
    counts = np.arange(total_h + 1)
    row, h = np.nonzero((counts >= fewest[:, None]) & (counts <= most[:, None]))
    log_prior = ways[row] - 0.5 * ((h - total_h * carried[row] / max(carried[-1], 1)) / 2) ** 2
    log_prior += np.where((saturation[row] - h) % 2 == 0, math.log(0.4), 0)
    mass = (skeletons @ np.array([MASS[symbol] for symbol in heavy], int))[row] + h
    best = np.full(MAX_MZ + 1, -np.inf)
    np.maximum.at(best, mass, log_prior)
    kept = log_prior >= best[mass] + math.log(0.1)
    row, h, prior = row[kept], h[kept], np.exp(log_prior - best[mass])[kept]

    shapes = [isotope_pattern(tuple(zip(heavy, skeleton, strict=True))) for skeleton in skeletons.tolist()]
    lightest, patterns = (np.array(part)[row] for part in zip(*shapes, strict=True))
    deuterated = h[:, None] * 0.000115
    patterns = (1 - deuterated) * patterns + deuterated * np.pad(patterns, ((0, 0), (1, 0)))[:, :-1]
    return prior, (lightest + h)[:, None] + np.arange(WIDTH), patterns


def isotope_step(formula, predicted):
    amount, masses, patterns = candidate_ions(formula)
    size = MAX_MZ + 1 + WIDTH
    observed = np.pad(predicted, (1, WIDTH))
    claims = patterns * ((patterns >= 0.001) & (masses <= MAX_MZ))
    for _ in range(2):
        fitted = np.bincount(masses.ravel(), (amount[:, None] * claims).ravel(), size)
        amount = amount * (claims * (observed / (fitted + 1e-30))[masses]).sum(axis=1) / claims.sum(axis=1)
    spectrum = np.bincount(masses.ravel(), (amount[:, None] * patterns).ravel(), size)
    return (spectrum / spectrum.max()).astype(np.float32)


# The pipeline

models = {}


def start_worker(folder, booster_file):
    RDLogger.DisableLog("rdApp.*")
    threadpool_limits(1)
    torch.set_num_threads(1)
    models["weights"] = json.loads((folder / "manifest.json").read_text())["weights"]
    models["forest"], models["mlp"] = load_forest(folder), load_mlp(folder)
    models["xgboost"] = xgboost.Booster({"nthread": 1}, model_file=booster_file)


def ensemble(features):
    network, mean, scale = models["mlp"]
    with torch.no_grad():
        outputs = {"mlp": network((torch.from_numpy(features) - mean) / scale).clamp(min=1e-18).numpy()}
    outputs["forest"] = models["forest"].predict(features)
    outputs["xgboost"] = models["xgboost"].inplace_predict(features).clip(0)
    return sum(weight * outputs[name] for name, weight in models["weights"].items())


def process(inputs):
    rows, features = [], []
    for text in inputs:
        row = {"input": text, "smiles": None, "inchikey": None, "spectrum": None}
        rows.append(row)
        molecule = Chem.MolFromSmiles(text)
        if molecule is None or not molecule.GetNumAtoms():
            continue
        if "." in text:
            try:
                molecule = rdMolStandardize.ChargeParent(molecule)
            except Chem.MolSanitizeException:
                continue
        row["smiles"], row["inchikey"] = Chem.MolToSmiles(molecule), Chem.MolToInchiKey(molecule)
        if not Chem.GetFormalCharge(molecule) and (values := featurise(molecule)):
            features.append((row, values))
    if features:
        predicted = ensemble(np.array([values for _, values in features], np.float32))
        for (row, values), spectrum in zip(features, predicted, strict=True):
            row["spectrum"] = isotope_step(tuple(values[3 : 3 + len(ELEMENTS)]), spectrum)
    return pd.DataFrame(rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("input", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--workers", type=int, default=1)
    parser.add_argument("--model", type=Path, default=MODEL)
    arguments = parser.parse_args()

    as_text = {"dtype": str, "keep_default_na": False}
    if ".csv" in arguments.input.suffixes:
        smiles = pd.read_csv(arguments.input, **as_text).rename(columns=str.lower)["smiles"].tolist()
    else:
        smiles = pd.read_csv(arguments.input, sep=r"\s+", header=None, usecols=[0], **as_text)[0].tolist()
    chunks = [smiles[first : first + CHUNK] for first in range(0, len(smiles), CHUNK)]
    files = arguments.model, xgboost_file(arguments.model)
    with ProcessPoolExecutor(arguments.workers, initializer=start_worker, initargs=files) as pool:
        results = pd.concat(pool.map(process, chunks), ignore_index=True)
    results.to_parquet(arguments.out)


if __name__ == "__main__":
    main()
