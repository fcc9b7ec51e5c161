"""Cross sections for a Boltzmann solver, as a file of their own."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from screening.api.cross_sections.batches import Batch
from screening.api.cross_sections.exported import exported
from screening.api.cross_sections.labels import CAUTIONS, MISSING, ORIGINS
from screening.cross_sections.rates import M2_PER_A2
from screening.errors import ScreeningError
from screening.formats.arrays import text_array
from screening.formats.lxcat import comment_lines, ionization_blocks
from screening.formats.output import output
from screening.formats.strings import TEXT, characters, concatenated, grouped
from screening.threads import overlapped
from screening.version import __version__

if TYPE_CHECKING:
    from screening.api.views import Results

_SCOPE = "single ionization only, which is trusted to 100 eV"
_HEADER = f"""Electron-impact ionization cross sections, predicted by screening {__version__}.
They are of {_SCOPE}. A solver also needs elastic and excitation data:
see `screening export --merge-into`.
"""


def write_lxcat(pieces: Iterable["Results"], out: str | Path, form: str | None, overwrite: bool) -> int:
    count = 0
    with output(out, overwrite) as stream:
        stream.write(_HEADER.encode())
        for blocks in overlapped(lambda named: blocks_of(*named), _with_targets(exported(pieces, form))):
            stream.write(characters(blocks))
            count += len(blocks)
        if not count:
            raise ScreeningError(
                "There are no such curves to write: run the cross-sections stage, or widen the choice."
            )
    return count


def _with_targets(batches: Iterable[Batch]) -> Iterator[tuple[Batch, list[str]]]:
    """A solver would add up the curves of two isomers that had one name."""
    taken = set[str]()
    for batch in batches:
        targets = []
        for target, row in zip(*batch.compounds.select(["target", "row"]).to_pydict().values(), strict=True):
            targets.append(f"{target}_{row}" if target in taken else target)
            taken.add(target)
        yield batch, targets


def blocks_of(batch: Batch, targets: list[str]) -> pa.Array:
    """One for each wanted curve that is not missing. `targets` name the compounds."""
    lines, compounds = batch.wanted, batch.compounds
    title = concatenated(
        *(pc.coalesce(compounds["name"], compounds["id"]), " (SMILES ", compounds["smiles"]),
        *(", row ", compounds["row"].cast(TEXT), ")"),
    )
    missing = comment_lines(
        concatenated("the channel ", lines.labels["ion"].filter(lines.is_missing), f" is {MISSING}")
    )
    about = concatenated(
        comment_lines(title),
        *(comment_lines(compounds[name]) for name in ORIGINS + CAUTIONS),
        grouped(missing, np.searchsorted(lines.owner[lines.is_missing], np.arange(len(compounds) + 1))),
        nulls="replace",
    )
    known = np.flatnonzero(~lines.is_missing)
    owner, labels = lines.owner[known], lines.labels.take(known)
    target = text_array(targets).cast(TEXT).take(owner)
    ion = pc.if_else(labels["is_parent"], target, pc.ascii_rtrim(labels["ion"], "+"))
    products = concatenated(ion, "^+", concatenated(" + ", labels["products"]), nulls="replace")
    note = comment_lines(concatenated("this channel is ", labels["note"]))
    origin = f"COMMENT: predicted by screening {__version__}; {_SCOPE}\n"
    return ionization_blocks(
        target,
        products,
        concatenated(about.take(owner), note, origin, nulls="replace"),
        np.unique(lines.start),
        lines.energies,
        lines.sigma * M2_PER_A2,
    )
