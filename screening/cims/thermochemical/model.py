"""The thermochemical model: estimated energies with their errors, and what they mean for each reagent."""

from dataclasses import dataclass
from pathlib import Path
from statistics import NormalDist
from typing import ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr

from screening.chem.coverage import out_of_range
from screening.chem.formulas import CARBON, ELEMENTS, EXACT_MASSES, HYDROGEN
from screening.chem.graphs import Graphs
from screening.cims.adducts import REAGENT_IONS
from screening.cims.models import MODELS
from screening.cims.prediction import COVERAGE, Prediction, Reagent
from screening.cims.thermochemical.analogues import closed_shell
from screening.cims.thermochemical.estimator import ACIDITY, AFFINITY, BROMIDE, DIPOLE, HEAVIEST, Estimator
from screening.cims.thermochemical.keys import find, structure_keys
from screening.cims.thermochemical.signals import CHEMISTRY, WEAKEST, Values, collision_rate, log_efficiency
from screening.errors import ScreeningError
from screening.learning.arrays import Arrays
from screening.learning.domain import unfamiliar

KIND = "thermochemical"
NETWORKS, CALIBRATION = "networks.npz", "calibration.npz"
# Raise this whenever a code, a shell, a head or a key changes its meaning.
VERSION = 1
NAMES = {AFFINITY: "proton_affinity", ACIDITY: "acidity", BROMIDE: "bromide_binding"}
RADICAL = "radical, estimated as its closed-shell analogue"
ALKANE = "alkane, whose proton affinity is underestimated"
INORGANIC = "no carbon or no hydrogen, so bromide binding is unreliable"

# In kJ/mol. Both are assumed: the tables give no uncertainties, and only the smallest radicals were measured.
_MEASUREMENT_ERROR, _ANALOGUE_ERROR = 4.0, 25.0
# Of the affinity of a radical with one or two heavy atoms: about that of the analogues of the measured ones.
_SMALL_RADICAL_ERROR = 160.0
# Of a log10 collision rate, mostly from the dipole.
_RATE_ERROR = 0.08
SIGMAS = NormalDist().inv_cdf(0.5 + COVERAGE / 2)


@dataclass(frozen=True, eq=False)
class Calibration(Arrays):
    LAYOUT: ClassVar = {
        "keys": ("uint64", ("measured",)),
        "corrections": ("float32", ("measured", 2)),
        "is_measured": ("bool", ("measured", 2)),
        "errors": ("float32", (2, 3)),
        "polarizabilities": ("float32", (len(ELEMENTS) + 1,)),
    }
    keys: NDArray[np.uint64]  # Sorted, of the structures with a measured affinity or acidity.
    corrections: NDArray[np.floating]  # What takes the networks' mean to the measurement.
    is_measured: NDArray[np.bool_]
    errors: NDArray[np.floating]  # For each energy, if the most acidic site is not oxygen and if it is.
    polarizabilities: NDArray[np.floating]  # In Å³, for `polarizability_terms`.


class Energies(NamedTuple):
    values: Values  # Molecules by heads.
    errors: Values  # Molecules by the three energies.


def polarizability_terms(graphs: Graphs) -> NDArray[np.int64]:
    return np.column_stack([graphs.counts, graphs.sum_atoms(graphs.pi_bonds)])


def analogues_for(head: int, graphs: Graphs) -> Graphs:
    """The closed shells whose energies stand for those of these molecules."""
    return Graphs.from_smiles(closed_shell(graphs, methyl=head != AFFINITY))


def uncorrected(estimator: Estimator, graphs: Graphs, head: int) -> Values:
    """The networks' mean that a measurement corrects. For a radical it is that of the analogue."""
    return estimator(analogues_for(head, graphs)).values[..., head].mean(axis=1)


class ThermochemicalModel:
    reagents = tuple(Reagent(name, adduct, KIND) for name, adduct in REAGENT_IONS.items())

    def __init__(self, folder: Path) -> None:
        self.manifest = MODELS.manifest(folder)
        if self.manifest.get("version") != VERSION or not {"features", "most_atoms"} <= set(self.manifest):
            raise ScreeningError(f"{folder} was trained by another version of screening: train it again.")
        self.estimator, self.calibration = Estimator.load(folder / NETWORKS), Calibration.load(folder / CALIBRATION)
        references = Graphs.from_smiles([CHEMISTRY[reagent.name].reference for reagent in self.reagents])
        self._zero = self._responses(references, self.energies(references))[1].diagonal()

    def predict(self, graphs: Graphs) -> Prediction:
        reasons = out_of_range(graphs, HEAVIEST)
        if reasons.any():  # Methane keeps their places.
            graphs = Graphs.from_smiles(np.where(reasons.astype(bool), "C", np.array(graphs.smiles, object)).tolist())
        radical = graphs.sum_atoms(graphs.radicals) > 0
        shells = Graphs.from_smiles(closed_shell(graphs, methyl=False)) if radical.any() else graphs
        energies = self.energies(shells)
        if radical.any():
            values, errors = energies
            capped = self.energies(Graphs.from_smiles(closed_shell(graphs.take(radical), methyl=True)))
            values[radical, ACIDITY:], errors[radical, ACIDITY:] = (part[:, ACIDITY:] for part in capped)
            errors[radical] = np.hypot(errors[radical], _ANALOGUE_ERROR)
            errors[radical & (np.diff(graphs.atom_start) <= 2), AFFINITY] = _SMALL_RADICAL_ERROR
            self._use_measurements(graphs, np.flatnonzero(radical), energies)
            no_hydrogen = graphs.counts[:, HYDROGEN] == 0
            values[no_hydrogen, ACIDITY] = errors[no_hydrogen, ACIDITY] = np.nan
        responses = self._responses(graphs, energies)
        signal, low, high = np.maximum(responses[1:] - self._zero, WEAKEST)
        energetics = {}
        for head, name in NAMES.items():
            energetics[f"{name}_kj_mol"], energetics[f"{name}_error_kj_mol"] = (part[:, head] for part in energies)
        flags = self._flags(shells, radical)
        return Prediction(reasons, responses[0], signal, low, high, flags, energetics)

    def energies(self, graphs: Graphs, networks: NDArray[np.bool_] | None = None) -> Energies:
        """Of closed shells. Given `networks`, the ones to ask about each molecule, no measured value is used."""
        estimates, calibration = self.estimator(graphs), self.calibration
        values = estimates.values.mean(axis=1, where=True if networks is None else networks[:, :, None])
        values[:, BROMIDE:] = np.maximum(values[:, BROMIDE:], 0)
        usual = calibration.errors[(estimates.acidic_element == 8).astype(int)]
        errors = np.hypot(usual, estimates.values[..., :DIPOLE].std(axis=1, ddof=1))
        if networks is None:
            molecules, entries = find(calibration.keys, structure_keys(graphs))
            values[molecules, :BROMIDE] += calibration.corrections[entries]
            known = calibration.is_measured[entries]
            errors[molecules, :BROMIDE] = np.where(known, _MEASUREMENT_ERROR, errors[molecules, :BROMIDE])
        return Energies(values, errors)

    def _use_measurements(self, graphs: Graphs, radicals: NDArray[np.intp], energies: Energies) -> None:
        """A small radical is least like its analogue: NO's proton affinity is far below that of HNO."""
        found, entries = find(self.calibration.keys, structure_keys(graphs)[radicals])
        for head in AFFINITY, ACIDITY:
            if (known := self.calibration.is_measured[entries, head]).any():
                rows, corrections = radicals[found[known]], self.calibration.corrections[entries[known], head]
                energies.values[rows, head] = uncorrected(self.estimator, graphs.take(rows), head) + corrections
                energies.errors[rows, head] = _MEASUREMENT_ERROR

    def _responses(self, graphs: Graphs, energies: Energies) -> NDArray[np.float64]:
        """p_detect, then the log10 rate of ionization in cm³/s and its bounds, each by molecule and reagent."""
        mass, dipole = graphs.counts @ EXACT_MASSES, energies.values[:, DIPOLE]
        polarizability = np.maximum(polarizability_terms(graphs) @ self.calibration.polarizabilities, 0.5)
        responses = np.empty((4, len(graphs), len(self.reagents)))
        for column, reagent in enumerate(self.reagents):
            chemistry = CHEMISTRY[reagent.name]
            energy, error = (part[:, chemistry.head] for part in energies)
            responses[0, :, column] = np.nan_to_num(ndtr(chemistry.sense * (energy - chemistry.allowed) / error))
            rate = np.log10(collision_rate(chemistry.mass, mass, polarizability, dipole))
            sigmas = np.array([0, -SIGMAS, SIGMAS])[:, None]
            efficiency = log_efficiency(chemistry, energy + chemistry.sense * sigmas * error)
            responses[1:, :, column] = rate + sigmas * _RATE_ERROR + efficiency
        return responses

    def _flags(self, shells: Graphs, radical: NDArray[np.bool_]) -> NDArray[np.object_]:
        """By molecule and reagent."""
        flags, most = unfamiliar(shells, self.manifest["features"]), self.manifest["most_atoms"]
        atoms = np.diff(shells.atom_start)
        flags = _flagged(_flagged(flags, atoms > most, f"over {most} heavy atoms"), radical, RADICAL)
        # The labels protonate an alkane's carbons, but from ethane on the proton does better on a C-C bond.
        saturated_carbons = shells.sum_atoms((shells.element == 6) & (shells.degree + shells.hydrogens == 4))
        by_head = {
            AFFINITY: _flagged(flags, (saturated_carbons == atoms) & (atoms > 2), ALKANE),
            ACIDITY: flags,
            # xTB lets bromide's charge leak into O2, CO2 and their like.
            BROMIDE: _flagged(flags, (shells.counts[:, [CARBON, HYDROGEN]] == 0).any(axis=1), INORGANIC),
        }
        return np.column_stack([by_head[CHEMISTRY[reagent.name].head] for reagent in self.reagents])


def _flagged(flags: NDArray[np.object_], members: NDArray[np.bool_], text: str) -> NDArray[np.object_]:
    flags = flags.copy()
    flags[members] = [f"{text}; {other}" if other else text for other in flags[members]]
    return flags


def load(folder: Path) -> ThermochemicalModel:
    return ThermochemicalModel(folder)
