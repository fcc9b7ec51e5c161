"""The curves of an export, and the warnings about them."""

import logging
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

import numpy as np

from screening.api.cross_sections.batches import Batch, read_batches

if TYPE_CHECKING:
    from screening.api.views import Results

_NAMED = 5

log = logging.getLogger("screening")


def exported(pieces: Iterable["Results"], form: str | None) -> Iterator[Batch]:
    """Those that hold a curve. At the end, warn of compounds that had none, or whose name is another formula."""
    omitted, misnamed = list[str](), list[str]()
    for piece in pieces:
        for batch in read_batches(piece, form):
            has_none = np.bincount(batch.wanted.owner, minlength=len(batch.compounds)) == 0
            omitted += batch.compounds["target"].filter(has_none).to_pylist()
            misnamed += batch.compounds["misnamed"].drop_null().to_pylist()
            if not has_none.all():
                yield batch
    warn_of_misnamed(misnamed)
    if omitted:
        log.warning(
            f"Left out, having a total but no spectrum to share it by: {_some(omitted, ', ')}. "
            "Export the totals, or give their spectra with --species."
        )


def warn_of_misnamed(cautions: list[str]) -> None:
    if cautions:
        log.warning(
            f"Check these compounds: {_some(cautions, '; ')}. SMILES adds hydrogens to an atom outside brackets: "
            "write radicals and atoms as F[C]F and [O], and carbon monoxide as [C-]#[O+]."
        )


def _some(texts: list[str], between: str) -> str:
    return between.join(texts[:_NAMED]) + f" and {len(texts) - _NAMED:,} more" * (len(texts) > _NAMED)
