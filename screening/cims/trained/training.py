"""From measurements to a stored model and the tables of its report."""

from collections.abc import Iterable, Sequence
from itertools import combinations, product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from rdkit import rdBase

from screening.chem.graphs import Graphs
from screening.cims.prediction import Reagent
from screening.cims.trained import descriptors, study
from screening.cims.trained.candidates import Candidate, candidate, descriptors_of, needs_geometry
from screening.cims.trained.descriptors import Circular, describable, prepared
from screening.cims.trained.domain import Domain
from screening.cims.trained.manifest import Manifest, ReagentEntry
from screening.cims.trained.measurements import Measurements
from screening.cims.trained.model import nominal_masses
from screening.cims.trained.settings import AVERAGE, Settings
from screening.cims.trained.study import Outcome
from screening.cims.trained.targets import SIGNAL, Target, targets_of
from screening.errors import ScreeningError
from screening.learning.domain import count_features
from screening.progress import Progress

# A kernel's cost grows with the cube of this.
MOST_COMPOUNDS = 5_000


class Training:
    """`measurements` and `targets` hold what can be learnt from, and `outcomes` what `study` has found."""

    def __init__(self, measurements: Measurements, settings: Settings, workers: int, progress: Progress) -> None:
        self.settings, self._workers, self._progress = settings, workers, progress
        self._names = list(dict.fromkeys(settings.descriptors))
        masses = measurements.signals.groupby("smiles")["mass"].first()
        inside = masses.between(settings.min_mass, settings.max_mass)
        reasons = dict.fromkeys(masses.index[~inside], "outside the recipe's range of mass")
        smiles = list(masses.index[inside])
        if len(smiles) > MOST_COMPOUNDS:
            raise ScreeningError(f"There are {len(smiles):,} compounds: train on {MOST_COMPOUNDS:,} at most.")
        embed = needs_geometry(settings)
        self.compounds, refusals = describable(
            smiles, self._run("Preparing structures", [delayed(prepared)(each, embed) for each in smiles])
        )
        reasons |= {each: reason for each, reason in zip(smiles, refusals, strict=True) if reason}
        self.measurements = measurements.without(reasons)
        self.targets = [
            target
            for reagent, signals in self.measurements.signals.groupby("reagent", sort=False)
            for target in targets_of(reagent, signals, self.rows_of(signals))
        ]
        self.outcomes: dict[Target, list[Outcome]] = {target: [] for target in self.targets}

    def rows_of(self, signals: pd.DataFrame) -> np.ndarray:
        return pd.Index(self.compounds.smiles).get_indexer(signals["smiles"])

    def study(self) -> None:
        for name in self._names:
            self._progress(f"Computing {name}", 0, None)
            jobs = []
            for target, split in product(self.targets, range(self.settings.splits)):
                members = self._candidate(name, target)
                matrices = self.compounds.matrices(descriptors_of(members))
                jobs.append((target, delayed(study.study)(target, name, split, members, matrices, self.settings)))
            outcomes = self._run(f"Cross-validating {name}", [job for _, job in jobs])
            for (target, _), outcome in zip(jobs, outcomes, strict=True):
                self.outcomes[target].append(outcome)
        if self.settings.average and len(self._names) > 1:
            for outcomes, split in product(self.outcomes.values(), range(self.settings.splits)):
                outcomes.append(study.best_average([each for each in outcomes if each.split == split]))

    def store(self, reagents: Iterable[Reagent], folder: Path) -> Manifest:
        """Fit the final models on all compounds, and write their files. The manifest is the caller's to write."""
        self._progress("Fitting the final models", 0, None)
        entries = []
        for number, reagent in enumerate(reagents, 1):
            signals = self.measurements.of(reagent.name)
            rows = self.rows_of(signals)
            graphs = Graphs.from_smiles([self.compounds.smiles[row] for row in rows])
            domain = f"{number}-domain.npz"
            counts = self.compounds.matrix(Circular())[rows]
            Domain.of(counts, nominal_masses(graphs), signals["key"]).save(folder / domain)
            parts = {
                target.kind: self._stored(target, folder, f"{number}-{target.kind}")
                for target in self.targets
                if target.reagent == reagent.name
            }
            ion = reagent.adduct.notation if reagent.adduct else None
            fields = {"name": reagent.name, "ion": ion, "basis": reagent.basis, "domain": domain}
            entries.append(ReagentEntry.model_validate(fields | parts | {"trained_on": count_features(graphs)}))
        files = [file for entry in entries for file in entry.files]
        return Manifest(files=files, descriptors=descriptors.VERSION, rdkit=rdBase.rdkitVersion, reagents=entries)

    def _stored(self, target: Target, folder: Path, stem: str) -> dict[str, Any]:
        """The descriptor and the settings that did best within the training parts, on average."""
        searches: dict[str, list[study.Search]] = {}
        for outcome in self.outcomes[target]:
            searches.setdefault(outcome.descriptor, []).append(outcome.search)
        # For each member, over the splits.
        losses = {
            name: [np.mean(lines, axis=0) for lines in zip(*(each.losses for each in found), strict=True)]
            for name, found in searches.items()
        }
        overall = {
            name: losses[name][0].min() if name == AVERAGE else np.mean([each.loss for each in found])
            for name, found in searches.items()
        }
        winner = min(overall, key=overall.__getitem__)
        names = list(combinations(self._names, 2))[losses[winner][0].argmin()] if winner == AVERAGE else (winner,)
        best = [
            trials[lines.argmin()]
            for name in names
            for trials, lines in zip(self._candidate(name, target), losses[name], strict=True)
        ]
        members, matrices = {}, self.compounds.matrices(descriptors_of([best]))
        for number, (settings, fitted) in enumerate(study.fit(target, best, matrices, self.settings.seed), 1):
            fitted.save(folder / (file := f"{stem}-{number}.npz"))
            members[file] = settings
        part = {"descriptor": " + ".join(names), "members": members, "compounds": len(target.rows)}
        if target.kind == SIGNAL:
            part |= {"reach": np.mean([each.reach for each in searches[winner]]), "median": np.median(target.values)}
        return part

    def _candidate(self, name: str, target: Target) -> Candidate:
        return candidate(name, target.kind, self.compounds, self.settings)

    def _run(self, step: str, jobs: Sequence[Any]) -> list[Any]:
        results = []
        for result in Parallel(self._workers, return_as="generator")(jobs):
            results.append(result)
            self._progress(step, len(results), len(jobs))
        return results
