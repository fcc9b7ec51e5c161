"""Which measured records a model may learn from."""

import hashlib
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache

import numpy as np
import pandas as pd
from pydantic import BaseModel, ConfigDict, Field

from screening.chem.coverage import out_of_range
from screening.chem.formulas import ELEMENTS, HYDROGEN, ISOTOPES, MZ_COLUMNS
from screening.chem.graphs import Graphs
from screening.ei.dataset import Dataset
from screening.ei.measurements import WHERE
from screening.errors import ScreeningError

# Spectra hardly change with the electron energy above this.
PLATEAU_EV = 50.0
# Of a spectrum's length as a vector; a record at this limit still has a cosine of 0.99 with its clean part.
_MOST_IMPOSSIBLE = 0.15
_FEWEST_PEAKS = 3
_HEAVIEST_SIMPLE_GAS = 50
_MULTI_ISOTOPIC = [ELEMENTS.index(symbol) for symbol in ("Br", "Cl")]


class Curation(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    other_energies: bool = False
    max_mass: int = Field(default=1000, ge=1, le=1000)


def curate(
    measured: Dataset, left_out: pd.DataFrame, curation: Curation, excluded: set[str]
) -> tuple[Dataset, pd.DataFrame]:
    """Of what `read_measurements` gave: the records fit for training, and all the others with their reasons.

    A record is excluded if its structure, or the parent of its derivative, has one of the `excluded` keys.
    Peaks that the molecule cannot give are removed from the records that stay.
    """
    kept, faulty, fingerprints = [], [left_out], set()
    for block in measured.blocks():
        reasons, spectra = _judge(block, curation, excluded)
        for row in np.flatnonzero(pd.isna(reasons)):
            fingerprint = (
                hashlib.blake2b(spectra[row].tobytes(), digest_size=8).digest(),
                block.records["key"][row],
            )
            if fingerprint in fingerprints:
                reasons[row] = "duplicate"
            fingerprints.add(fingerprint)
        good = pd.isna(reasons)
        faulty.append(block.records.loc[~good, WHERE].assign(reason=reasons[~good]))
        records = block.records[good].drop(columns=["doubt", "parent_key", "file", "line"])
        kept.append(Dataset.from_dense(records, spectra[good]))
    dataset, dropped = Dataset.concat(kept), pd.concat(faulty).sort_values(["file", "line"], ignore_index=True)
    if not len(dataset):
        raise ScreeningError(f"No record is fit for training ({describe(dropped['reason'])}). Give other data.")
    return dataset, dropped


def describe(reasons: Iterable[str]) -> str:
    return "; ".join(f"{count:,} {reason}" for reason, count in Counter(reasons).most_common())


def _judge(block: Dataset, curation: Curation, excluded: set[str]) -> tuple[np.ndarray, np.ndarray]:
    """Each record's first fault or None, and its spectrum without impossible peaks."""
    records, spectra = block.records, block.dense()
    graphs = Graphs.from_smiles(records["smiles"].tolist())
    range_faults = out_of_range(graphs, curation.max_mass)
    reasons = np.array([fault and fault.partition(":")[0] for fault in range_faults], object)
    reasons = np.where(records["doubt"] != "", records["doubt"].to_numpy(object), reasons)

    clean = spectra.copy()
    for row in np.flatnonzero(pd.isna(range_faults)):
        clean[row] *= _possible_masses(tuple(graphs.counts[row].tolist()))
    mass = np.minimum(graphs.nominal_mass, MZ_COLUMNS - 2)
    molecular, protonated = (spectra[np.arange(len(block)), mass + shift] for shift in (0, 1))
    few_isotopes = ~graphs.counts[:, _MULTI_ISOTOPIC].any(axis=1)
    faults = {
        "in an excluded file": records["key"].isin(excluded) | records["parent_key"].isin(excluded),
        f"measured below {PLATEAU_EV:.0f} eV": (records["energy_ev"] < PLATEAU_EV) & (not curation.other_energies),
        "strong peaks that the structure cannot give": (
            np.linalg.norm(spectra - clean, axis=1) > _MOST_IMPOSSIBLE * np.linalg.norm(spectra, axis=1)
        ),
        "a strong [M+H]+ peak, as in chemical ionization": few_isotopes & (protonated > np.maximum(molecular, 0.5)),
        "too few peaks": (np.count_nonzero(clean, axis=1) < _FEWEST_PEAKS) & (mass > _HEAVIEST_SIMPLE_GAS),
    }
    for reason, found in faults.items():
        reasons[np.asarray(found) & pd.isna(reasons)] = reason
    return reasons, clean / np.maximum(clean.max(axis=1, keepdims=True), np.finfo(np.float32).tiny)


@lru_cache(maxsize=16_384)
def _possible_masses(counts: tuple[int, ...]) -> np.ndarray:
    """Where any choice of the atoms could give a peak, allowing one more hydrogen and two carbon-13."""
    reachable = 1  # Bit m is mass m.
    for element, (count, isotopes) in enumerate(zip(counts, ISOTOPES.values(), strict=True)):
        masses = [round(mass) for mass, abundance in isotopes if abundance > 0.03]
        for _ in range(count + (element == HYDROGEN)):
            before = reachable
            for mass in masses:
                reachable |= before << mass
    reachable |= reachable << 1 | reachable << 2
    bits = (reachable & ((1 << MZ_COLUMNS) - 1)).to_bytes(MZ_COLUMNS // 8, "little")
    return np.unpackbits(np.frombuffer(bits, np.uint8), bitorder="little").astype(bool)
