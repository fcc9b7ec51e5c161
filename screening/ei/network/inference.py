"""From molecules to ions and spectra, in three steps that may run on different machines. Only `run` uses a GPU."""

from collections.abc import Iterable, Iterator, Sequence
from math import comb
from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from screening.chem.formulas import ELEMENTS, HYDROGEN, ISOTOPES, MZ_COLUMNS
from screening.chem.graphs import Graphs, Integers
from screening.chem.isotopes import MOST_ATOMS, PATTERN_WIDTH, fill_pattern
from screening.ei.network.features import Features, conditions, featurise
from screening.ei.network.network import QUALITIES, Network
from screening.ei.network.plan import Shape
from screening.ei.network.subformulas import WINDOW
from screening.ei.prediction import ION_CUTOFF, Ions
from screening.learning.operations import as_numpy

# Taken off every ion, as a share of the strongest. Unlike a threshold, this cannot turn rounding into a peak.
_FAINT = 1e-4
# Atoms in a chunk: on a CPU its arrays should stay in the cache, and a GPU needs much work at once.
_CHUNK_ATOMS = {"cpu": 4096, "cuda": 65_536}
# The chance of no, one, two and three deuterium atoms among so many hydrogens.
(_, _LIGHT), (_, _HEAVY) = ISOTOPES["H"]
_DEUTERIUM = np.array(
    [[comb(n, k) * _HEAVY**k * _LIGHT ** (n - k) for k in range(4)] for n in range(MOST_ATOMS)], np.float32
)


class Chunk(NamedTuple):
    """Molecules that pass through the network together."""

    rows: NDArray[np.integer]
    features: Features


class Amounts(NamedTuple):
    """What the network makes of a chunk. From `owner` on, each array has a row for each heavy-atom formula."""

    rows: NDArray[np.integer]
    qualities: NDArray[np.float32]
    owner: Integers  # The index in `rows`.
    formulas: NDArray[np.uint8]
    fewest: Integers  # The hydrogens of the first slot.
    amounts: NDArray[np.float32]  # [formula, slot]


class Inferred(NamedTuple):
    spectra: NDArray[np.float32]
    ions: Ions
    qualities: NDArray[np.float32]


def infer(network: Network, graphs: Graphs, rows: NDArray[np.integer]) -> Inferred:
    """Predict the molecules at `rows`, which must be in range, at 70 eV. The others get zeros."""
    chunks = prepare(graphs, rows, network.shape, str(network.device))
    return draw(len(graphs), (run(network, chunk) for chunk in chunks))


def prepare(graphs: Graphs, rows: NDArray[np.integer], shape: Shape, device: str) -> Iterator[Chunk]:
    for chunk in _chunks(graphs, rows, _CHUNK_ATOMS[device.partition(":")[0]]):
        standard = conditions(np.full(len(chunk), 70.0), np.zeros(len(chunk)))
        yield Chunk(chunk, featurise(graphs.take(chunk), shape) | standard)


def run(network: Network, chunk: Chunk) -> Amounts:
    features = chunk.features
    output = network(network.batch_of(features), int(features["molecule_mass"].max()) + 1)
    owner, formulas, fewest = (features[f"formula_{name}"] for name in ("molecule", "counts", "fewest"))
    return Amounts(chunk.rows, as_numpy(output.qualities), owner, formulas, fewest, as_numpy(output.amounts))


def draw(molecules: int, parts: Iterable[Amounts]) -> Inferred:
    spectra = np.zeros((molecules, MZ_COLUMNS), np.float32)
    qualities = np.zeros((molecules, QUALITIES), np.float32)
    found = [(np.empty(0, np.int32), np.empty((0, len(ELEMENTS)), np.uint8), np.empty(0, np.float32))]
    for rows, judged, owner, formulas, fewest, amounts in parts:
        ratios = _branching_ratios(len(rows), amounts, owner)
        unscaled = _spectra(len(rows), ratios, owner, formulas, fewest, _DEUTERIUM)
        spectra[rows], qualities[rows] = unscaled / unscaled.max(axis=1, keepdims=True), judged
        formula, slot = np.divmod(np.flatnonzero(ratios >= ION_CUTOFF), WINDOW)
        counts = formulas.take(formula, axis=0)
        counts[:, HYDROGEN] = fewest[formula] + slot
        found.append((rows[owner[formula]].astype(np.int32), counts, ratios[formula, slot]))
    molecule, counts, ratio = map(np.concatenate, zip(*found, strict=True))
    order = np.argsort(molecule, kind="stable")
    return Inferred(spectra, Ions(molecule[order], counts.take(order, axis=0), ratio[order]), qualities)


def _chunks(graphs: Graphs, rows: NDArray[np.integer], atoms: int) -> Sequence[NDArray[np.integer]]:
    """Molecules of like mass go together, since the heaviest sets the width of a chunk's spectra."""
    if not len(rows):
        return []
    rows = rows[np.argsort(graphs.nominal_mass[rows], kind="stable")]
    filled = np.cumsum(np.diff(graphs.atom_start)[rows]) - 1
    # Of even size, since a small last chunk would cost as many calls as a full one.
    chunk = filled * max(round(filled[-1] / atoms), 1) // (filled[-1] + 1)
    return np.split(rows, np.flatnonzero(np.diff(chunk)) + 1)


@njit(cache=True, nogil=True)
def _branching_ratios(molecules: int, amounts: NDArray[np.float32], owner: Integers) -> NDArray[np.float32]:
    strongest, total = np.zeros(molecules, np.float32), np.zeros(molecules, np.float32)
    for row in range(len(amounts)):
        for slot in range(WINDOW):
            strongest[owner[row]] = max(strongest[owner[row]], amounts[row, slot])
    ratios = np.empty_like(amounts)
    for row in range(len(amounts)):
        faint, kept = np.float32(_FAINT) * strongest[owner[row]], np.float32(0)
        for slot in range(WINDOW):
            ratios[row, slot] = max(amounts[row, slot] - faint, np.float32(0))
            kept += ratios[row, slot]
        total[owner[row]] += kept
    for row in range(len(amounts)):
        scale = 1 / total[owner[row]]
        for slot in range(WINDOW):
            ratios[row, slot] *= scale
    return ratios


@njit(cache=True, nogil=True)
def _spectra(
    molecules: int,
    ratios: NDArray[np.float32],
    owner: Integers,
    formulas: NDArray[np.uint8],
    fewest: Integers,
    deuterium: NDArray[np.float32],
) -> NDArray[np.float32]:
    """Add up the ions' isotope patterns. The ions of a row share the pattern of their heavy atoms."""
    spectra = np.zeros((molecules, MZ_COLUMNS), np.float32)
    pattern, hydrogen = np.empty(PATTERN_WIDTH, np.float32), np.zeros(WINDOW + 3, np.float32)
    present = np.empty(WINDOW, np.int64)
    for row in range(len(ratios)):
        # Which slots are empty cannot be foreseen, so they are listed without a branch.
        found = 0
        for slot in range(WINDOW):
            present[found] = slot
            found += ratios[row, slot] > 0
        if not found:
            continue
        for at in range(found):
            slot = present[at]
            for heavy in range(4):
                hydrogen[slot + heavy] += ratios[row, slot] * deuterium[fewest[row] + slot, heavy]
        first, length = fill_pattern(formulas[row], pattern)
        molecule, low, high = np.uint64(owner[row]), present[0], present[found - 1] + 4
        for peak in range(length):
            mass = first + fewest[row] + peak
            for slot in range(low, min(high, MZ_COLUMNS - mass)):
                spectra[molecule, np.uint64(mass + slot)] += hydrogen[np.uint64(slot)] * pattern[peak]
        hydrogen[:] = 0
    return spectra
