"""Compute the labels that a recipe asks for, or find them in a folder of earlier ones."""

from functools import cache, partial
from pathlib import Path

import pandas as pd

from screening.cross_sections.ab_initio.store import Results, shipped
from screening.cross_sections.fast.training.molecules import assembled, in_range, labelling_order, sample_of
from screening.cross_sections.fast.training.network import Labels
from screening.cross_sections.fast.training.recipe import Labelling, Recipe
from screening.cross_sections.fast.training.rough_labels import read_rough, rough_labels
from screening.cross_sections.fast.training.tables import Tables
from screening.progress import Progress

AB_INITIO, ROUGH = "ab-initio.jsonl", "rough.csv"


def label(tables: Tables, recipe: Recipe, folder: Path, progress: Progress) -> Labels:
    """What the folder holds counts toward the recipe's numbers first, so only the shortfall is calculated."""

    @cache
    def pools() -> list[list[str]]:
        measured = in_range([*tables.ionization["smiles"], *tables.enthalpies["smiles"].dropna()])
        return [*map(sample_of, tables.compounds), assembled(), measured]

    def choose(done: list[str], wanted: Labelling, seed: int) -> list[str]:
        more = labelling_order(pools(), wanted.shares, seed) if len(done) < wanted.molecules else []
        return list(dict.fromkeys(done + more))[: wanted.molecules]

    store = Results(folder / AB_INITIO)
    chosen = choose(list(store.results()), recipe.ab_initio, recipe.seed)
    for done, smiles in enumerate(chosen, 1):
        store.fill([smiles])
        progress("Ab initio labels", done, len(chosen))
    known = shipped() | store.results()
    results = {smiles: known[smiles] for smiles in in_range([*chosen, *shipped()]) if smiles in known}

    others = choose(read_rough(folder / ROUGH).dropna().index.tolist(), recipe.rough, recipe.seed + 1)
    rough = rough_labels([*results, *others], folder / ROUGH, partial(progress, "Rough labels"))
    energies = pd.concat([tables.ionization, tables.derived_ionization]).astype({"adiabatic": bool})
    return Labels.of(results, energies, rough)
