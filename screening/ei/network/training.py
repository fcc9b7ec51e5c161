"""Train or fine-tune the default kind of model, calibrate its confidence, and report on held-out molecules."""

import hashlib
import logging
import shutil
from collections import Counter
from dataclasses import asdict
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, create_model

from screening.chem.coverage import out_of_range
from screening.chem.graphs import Graphs
from screening.chem.structures import standardise
from screening.ei.curation import PLATEAU_EV, Curation
from screening.ei.dataset import Dataset, hash_keys, read_training_keys, write_training_keys
from screening.ei.domain import classes_of
from screening.ei.network import confidence
from screening.ei.network.analogues import analogues, silylated
from screening.ei.network.batches import Examples
from screening.ei.network.inference import infer
from screening.ei.network.model import HEAVIEST, NetworkModel, as_stored, load, torch_device
from screening.ei.network.network import INSTRUMENTS, QUALITIES, Network
from screening.ei.network.plan import Plan
from screening.ei.network.stages import is_gas, train_network
from screening.ei.parallel import spread
from screening.errors import ScreeningError
from screening.progress import Progress, unreported
from screening.search.dense import score_pairs

CURATION = Curation(other_energies=True, max_mass=HEAVIEST)
CHECKPOINTS = "checkpoints"

_BLOCK = 4096
_FEWEST_OF_INSTRUMENT = 20
_MOST_HELD_OUT = 5000
_SHORT_LIST = 10
_log = logging.getLogger("screening")

Settings: type[BaseModel] = create_model(
    "Settings",
    __config__=ConfigDict(extra="forbid"),
    **{name: (field.type, field.default) for name, field in Plan.__dataclass_fields__.items()},  # type: ignore[call-overload]
)


class Material(NamedTuple):
    training: Dataset
    held_out: Dataset
    examples: Examples
    unlabelled: list[str]


def train(
    dataset: Dataset,
    out: Path,
    settings: BaseModel,
    *,
    start_from: Path | None = None,
    device: str = "cpu",
    unlabelled: list[str] | None = None,
    excluded: set[str] | None = None,
    progress: Progress = unreported,
) -> pd.DataFrame:
    """Write a model into the folder `out`. The same call goes on from its last checkpoint."""
    plan, place = plan_of(settings), torch_device(device)
    if unlabelled and not plan.teachers:
        raise ScreeningError("Unlabelled compounds need teachers to label them: set `teachers` in a recipe.")
    material = prepare(dataset, plan, start_from, unlabelled or [], excluded or set(), progress)
    parent = load(start_from).network if start_from else None
    checkpoints = _claim_checkpoints(out, material, plan, start_from)
    network = train_network(material.examples, material.unlabelled, plan, parent, place, checkpoints, progress)
    report = finish(network, material, plan, out, start_from)
    shutil.rmtree(checkpoints)
    return report


def plan_of(settings: BaseModel) -> Plan:
    try:
        return Plan(**dict(settings))
    except ValueError as error:
        raise ScreeningError(f"The recipe's {error}. Correct that setting.") from None


def prepare(
    dataset: Dataset, plan: Plan, parent: Path | None, unlabelled: list[str], excluded: set[str], progress: Progress
) -> Material:
    held = _held_out(dataset, plan, parent)
    training, held_out = dataset.take(~held), dataset.take(held & (dataset.records["energy_ev"] >= PLATEAU_EV))
    structures = set()
    if plan.teachers:
        unseen = excluded | set(dataset.records["key"][held])
        measured = sorted(set(training.records["smiles"]))
        listed = _in_range(unlabelled)
        of_listed = plan.analogues // 2 if listed else 0
        sources = (
            spread(standardise, listed),
            silylated(listed, plan.silylated, plan.seed),
            analogues(measured, plan.analogues - of_listed, plan.seed),
            analogues(listed, of_listed, plan.seed),
        )
        for count, structure in enumerate(chain(*sources)):
            if structure and structure.inchikey and structure.inchikey[:14] not in unseen:
                structures.add(structure.smiles)
            if count % 1000 == 0:
                progress("Gathering structures", count, len(listed) + plan.silylated + plan.analogues)
    return Material(training, held_out, _examples(training), _in_range(sorted(structures)))


def finish(network: Network, material: Material, plan: Plan, out: Path, parent: Path | None) -> pd.DataFrame:
    """Calibrate the network as it will be stored, save it, and return the held-out report."""
    network, records = as_stored(network), material.training.records
    before = load(parent) if parent else None
    scores, evidence = _scores(network, material.held_out)
    calibration = before.calibration if before else None
    if scores["key"].nunique() >= confidence.FEWEST_HELD_OUT:
        calibration = confidence.calibrate(evidence, scores["cosine"].to_numpy())
    elif calibration is None:
        _log.warning("Too few molecules were held out to calibrate a confidence, so the model gives none.")
    else:
        _log.warning(
            f"Too few molecules were held out to show whether fine-tuning helped ({scores['key'].nunique()}, all new "
            "to the first model). Compare the two with `evaluate ei`, on spectra that --exclude kept out."
        )
    lines = {"trained": (scores, evidence, calibration)}
    if before:
        lines = {"before": (*_scores(before.network, material.held_out), before.calibration)} | lines

    molecules = records.drop_duplicates("key")["smiles"].tolist()
    trained_on = Counter(before.trained_on if before else {})
    for first in range(0, len(molecules), _BLOCK):
        classes = classes_of(Graphs.from_smiles(molecules[first : first + _BLOCK]))
        trained_on.update({name: int(members.sum()) for name, members in classes.items()})
    write_training_keys(out, records["key"], inherited_from=parent)
    description = f"A fragment network, {'fine-tuned' if parent else 'trained'} on {len(molecules):,} molecules"
    NetworkModel(network, calibration, dict(trained_on)).save(out, description=description, plan=asdict(plan))
    return pd.DataFrame([_report_line(name, *line) for name, line in lines.items()])


def _held_out(dataset: Dataset, plan: Plan, parent: Path | None) -> NDArray[np.bool_]:
    """The records of a share of the molecules, but of none that the parent model has seen."""
    records = dataset.records
    share = min(plan.held_out, _MOST_HELD_OUT / records["key"].nunique())
    if not share:
        return np.zeros(len(records), bool)
    held = (dataset.folds(round(1 / share), plan.seed) == 0) & ~is_gas(records["smiles"].tolist())
    if parent and (seen := read_training_keys(parent)) is not None:
        held &= ~np.isin(hash_keys(records["key"]), seen)
    return held & ~held.all()


def _examples(dataset: Dataset) -> Examples:
    records, peaks = dataset.records, np.diff(dataset.start)
    instrument = records["instrument"].where(records["instrument"] != "", records["source"])
    counts = instrument.value_counts()
    common = counts.index[counts >= _FEWEST_OF_INSTRUMENT][: INSTRUMENTS - 1]
    weakest = np.minimum.reduceat(dataset.intensity, dataset.start[:-1])
    return Examples(
        smiles=records["smiles"].to_numpy(object),
        peaks=peaks,
        mz=dataset.mz,
        intensity=dataset.intensity,
        energy_ev=records["energy_ev"].to_numpy(np.float32),
        instrument=(common.get_indexer(instrument) + 1).astype(np.int32),
        scan=np.ascontiguousarray(records[["first_mz", "last_mz"]], np.int32),
        floor=weakest * (peaks <= _SHORT_LIST),
        weight=np.sqrt(dataset.replicate_weights()),
        qualities=np.full((len(dataset), QUALITIES - 1), np.nan, np.float32),
    )


def _in_range(smiles: list[str]) -> list[str]:
    blocks = (smiles[first : first + _BLOCK] for first in range(0, len(smiles), _BLOCK))
    reasons = (reason for block in blocks for reason in out_of_range(Graphs.from_smiles(block), HEAVIEST))
    return [text for text, reason in zip(smiles, reasons, strict=True) if reason is None]


def _claim_checkpoints(out: Path, material: Material, plan: Plan, parent: Path | None) -> Path:
    """The folder of checkpoints, which must be of this very training."""
    digest = hashlib.sha256(repr((plan, parent, material.examples.smiles.tolist(), material.unlabelled)).encode())
    digest.update(material.examples.intensity.tobytes())
    folder = out / CHECKPOINTS
    folder.mkdir(exist_ok=True)
    owner = folder / "digest"
    if any(folder.glob("*.safetensors")) and not (owner.exists() and owner.read_text() == digest.hexdigest()):
        raise ScreeningError(f"{out} holds a training with other data or settings: repeat those, or use a new folder.")
    owner.write_text(digest.hexdigest())
    return folder


def _scores(network: Network, held_out: Dataset) -> tuple[pd.DataFrame, NDArray[np.float64]]:
    """Each record's scores inside its scan range, and its evidence for the confidence."""
    scores, evidence = [np.empty((0, 2))], [np.empty((0, confidence.EVIDENCE))]
    for block in held_out.blocks(_BLOCK) if len(held_out) else ():
        graphs = Graphs.from_smiles(block.records["smiles"].tolist())
        inferred = infer(network, graphs, np.arange(len(block)))
        pairs = [score_pairs(block.dense(), inferred.spectra, score) for score in ("cosine", "dot:1,0.5")]
        scores.append(np.column_stack(pairs))
        evidence.append(confidence.evidence(inferred, graphs.nominal_mass))
    table = pd.DataFrame(np.concatenate(scores), columns=["cosine", "dp"])
    return table.assign(key=held_out.records["key"]), np.concatenate(evidence)


def _report_line(
    name: str, scores: pd.DataFrame, evidence: NDArray[np.float64], calibration: NDArray[np.float64] | None
) -> dict[str, object]:
    expected = np.nan if calibration is None else confidence.expected_cosine(evidence, calibration)
    rated = scores[["cosine"]].assign(expected=expected)
    return {
        "model": name,
        "molecules": scores["key"].nunique(),
        "records": len(scores),
        "mean_cosine": scores["cosine"].mean(),
        "median_cosine": scores["cosine"].median(),
        "dp_1_0.5": scores["dp"].mean(),
        "confidence_correlation": rated.corr("spearman", min_periods=confidence.FEWEST_HELD_OUT).iloc[0, 1],
    }
