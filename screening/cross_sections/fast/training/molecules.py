"""Which molecules to label, in an order of which any beginning is a fair sample."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import combinations_with_replacement

import numpy as np

from screening.chem.coverage import out_of_range
from screening.chem.graphs import Graphs
from screening.cross_sections.fast.models import HEAVIEST
from screening.learning.folds import flat_smiles

_MOST_FROM_A_LIST = 12_000

# Joined in pairs, these give the bonds and radicals that compound lists are short of. Each binds by its first atom.
_GROUPS = (  # noqa: SIM905
    "[H] C CC C=C C#C C#N C=O C(C)=O C(=O)O C=S C(F)(F)F C(F)F C(Cl)Cl CBr CI C(F)=O N NC N(C)C N=O [N+](=O)[O-] N=C=O "
    "N=C=S N=[N+]=[N-] N(F)F O OC OO O[N+](=O)[O-] F Cl Br I S SC S(C)=O S(=O)(=O)O S(=O)(=O)F S(F)(F)(F)(F)F P PC "
    "P(F)F P(=O)(O)O P(=S)(O)O [SiH3] [SiH2]C [Si](C)(C)C [Si](F)(F)F [SiH2]Cl B B(O)O B(F)F BC "
    "[CH2] [CH]C [C](F)F [C]=O [CH] [C]F [NH] [O] O[O] [S] [SiH2] [Si](F)F [PH] [BH]"
).split()


def in_range(smiles: Iterable[str | None]) -> list[str]:
    """Those that the estimators cover, each once."""
    distinct = sorted({text for text in smiles if text})
    reasons = out_of_range(Graphs.from_smiles(distinct), HEAVIEST)
    return [text for text, reason in zip(distinct, reasons, strict=True) if reason is None]


def sample_of(texts: Sequence[str]) -> list[str]:
    """The molecules of a compound list, or of a fixed sample of a long one."""
    return in_range(
        flat_smiles(texts[row]) for row in np.random.default_rng(0).permutation(len(texts))[:_MOST_FROM_A_LIST]
    )


def assembled() -> list[str]:
    """Small molecules of two groups, with one radical centre at most."""
    pairs = in_range(flat_smiles(f"{first}.{second}") for first, second in _joined(_GROUPS))
    graphs = Graphs.from_smiles(pairs)
    return [text for text, centres in zip(pairs, graphs.sum_atoms(graphs.radicals > 0), strict=True) if centres <= 1]


def _joined(groups: list[str]) -> Iterable[tuple[str, str]]:
    """A ring-closure digit after each group's first atom makes the bond."""
    ends = [group.index("]") + 1 if group[0] == "[" else 1 + group.startswith(("Cl", "Br")) for group in groups]
    return combinations_with_replacement([f"{g[:end]}1{g[end:]}" for g, end in zip(groups, ends, strict=True)], 2)


def labelling_order(pools: Sequence[Sequence[str]], shares: Mapping[int, float], seed: int) -> list[str]:
    """The pools' molecules, so mixed that each class of size keeps its share while it lasts.

    `shares` is keyed by each class's largest size, where an atom counts by its row of the periodic table, as its cost
    does. Within a class, a pool is drawn on by the square root of what it offers, so that short lists count too.
    """
    random, limits = np.random.default_rng(seed), sorted(shares)
    draws: list[dict[str, float]] = [{} for _ in limits]
    for pool in pools:
        graphs = Graphs.from_smiles(pool)
        classes = np.searchsorted(limits, graphs.sum_atoms(1 + (graphs.element > 10) + (graphs.element > 18)))
        places = random.random(len(pool)) * np.sqrt(np.bincount(classes)[classes])
        for smiles, size_class, place in zip(pool, classes, places, strict=True):
            if size_class < len(limits):
                draws[size_class].setdefault(smiles, place)
    turns = {
        smiles: (rank + 0.5) / shares[limit]
        for limit, drawn in zip(limits, draws, strict=True)
        for rank, smiles in enumerate(sorted(drawn, key=drawn.__getitem__))
    }
    return sorted(turns, key=turns.__getitem__)
