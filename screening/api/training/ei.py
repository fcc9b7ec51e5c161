"""Train a spectrum model on the user's own measurements."""

import logging
from collections import Counter
from pathlib import Path

import pandas as pd
import pyarrow as pa

from screening.api.models import Files, file_list
from screening.api.progress import progress_bar
from screening.api.training.folders import creating
from screening.ei.curation import curate
from screening.ei.dataset import TRAINING_KEYS, write_training_keys
from screening.ei.measurements import keys_in, read_measurements, read_structures
from screening.ei.models import MODELS
from screening.ei.named_structures import NamedStructures
from screening.ei.recipes import read_recipe
from screening.errors import ScreeningError
from screening.formats.tables import write_table
from screening.model_folders import check_unused

REPORT, DROPPED = "held_out.csv", "dropped.csv"

log = logging.getLogger(__name__)


def train(
    data: Files,
    *,
    out: str | Path,
    recipe: str | Path = "default",
    start_from: str | Path | None = None,
    device: str = "cpu",
    structures: Files = (),
    exclude: Files = (),
    unlabelled: Files = (),
    progress: bool = True,
) -> pd.DataFrame:
    """Train a model on spectrum files, write it to the folder `out`, and return its held-out report.

    The report's `attrs["dropped"]` counts the records that were not used, by reason. `start_from` is a model
    to fine-tune, and `exclude` names spectrum files whose molecules must stay unseen. `structures` names compound
    lists that give records their missing structures, and `unlabelled` lists to distil on.
    """
    out = Path(out).expanduser()
    check_unused(out, TRAINING_KEYS)
    chosen = read_recipe(recipe)
    parent = None if start_from is None else MODELS.folder(start_from)
    if parent and (chosen.kind, MODELS.manifest(parent)["kind"]) != ("network", "network"):
        raise ScreeningError(
            "The paper's model cannot be fine-tuned: leave out --from, or use the default recipe and model."
        )

    with progress_bar(progress) as update:
        update("Reading spectra", 0, None)
        named = NamedStructures(file_list(structures))
        excluded = keys_in(file_list(exclude), named)
        dataset, faulty = curate(*read_measurements(file_list(data), named), chosen.curation, excluded)
        compounds = {key: smiles for key, smiles in read_structures(file_list(unlabelled)) if key not in excluded}
    log.info(f"Kept {len(dataset):,} records of {dataset.records['key'].nunique():,} molecules.")
    with creating(out):
        write_training_keys(out, dataset.records["key"], inherited_from=parent)
        write_table([pa.Table.from_pandas(faulty)], out / DROPPED, overwrite=True)
    if dropped := Counter(faulty["reason"]):
        lines = [f"{count:>10,}  {reason}" for reason, count in dropped.most_common()]
        log.warning("\n".join([f"Dropped {dropped.total():,} records, which {out / DROPPED} names:", *lines]))
    if "no structure" in dropped and not structures:
        log.warning("To use the records without a structure, name a list of their compounds with --structures.")

    with progress_bar(progress) as update:
        report = chosen.trainer.train(
            dataset,
            out,
            chosen.settings,
            start_from=parent,
            device=device,
            unlabelled=list(compounds.values()),
            excluded=excluded,
            progress=update,
        )
    report.to_csv(out / REPORT, index=False, float_format="%.4f")
    report.attrs["dropped"] = dict(dropped.most_common())
    return report
