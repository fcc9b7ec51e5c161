"""Cross sections for a Boltzmann solver: a file of their own, or a copy of the user's set with them in it."""

import logging
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from screening.api.cross_sections.reading import Curves, read_curves, warning_of_omissions
from screening.cross_sections.notation import composition, stored_form
from screening.cross_sections.rates import M2_PER_A2
from screening.errors import ScreeningError
from screening.formats.lxcat import CrossSectionSet, Ionization
from screening.formats.output import check_output, output
from screening.version import __version__

if TYPE_CHECKING:
    from screening.api.views import Results

_SCOPE = "single ionization only, which is trusted to 100 eV"
_HEADER = f"""Electron-impact ionization cross sections, predicted by screening {__version__}.
They are of {_SCOPE}. A solver also needs elastic and excitation data:
see `screening export --merge-into`.
"""
# How surely a compound is one of a set's species.
_BY_FORMULA, _BY_RING, _BY_NAME = 1, 2, 3

log = logging.getLogger("screening")


class _Match(NamedTuple):
    certainty: int
    by_smiles: dict[str, Curves]


def write_lxcat(pieces: Iterable["Results"], out: str | Path, form: str | None, overwrite: bool) -> int:
    taken, count = set[str](), 0
    with output(out, overwrite) as stream:
        stream.write(_HEADER.encode())
        with warning_of_omissions(form) as chosen:
            for piece in pieces:
                for each in filter(chosen, read_curves(piece, form)):
                    # A solver would add up the curves of two isomers that had one name.
                    target = f"{each.target}_{each.row}" if each.target in taken else each.target
                    taken.add(each.target)
                    processes = _processes(each, target, form)
                    stream.write("".join(f"\n{process.block(target)}" for process in processes).encode())
                    count += len(processes)
        if not count:
            raise ScreeningError(
                "There are no such curves to write: run the cross-sections stage, or widen the choice."
            )
    return count


def write_merged(
    pieces: Iterable["Results"], into: str | Path, out: str | Path, form: str | None, overwrite: bool
) -> int:
    check_output(out, overwrite)
    users = CrossSectionSet.read(into)
    new, guessed = {}, dict[str, str]()
    with warning_of_omissions(form) as chosen:
        for target, match in _matches(pieces, users.targets, form).items():
            first, *others = match.by_smiles.values()
            if others:
                raise ScreeningError(
                    f"{target} in {into} could be {first.id} or {others[0].id}: "
                    f"give the right one the name {target}, or choose it with --where."
                )
            if match.certainty < _BY_NAME and guessed.setdefault(first.smiles, target) != target:
                raise ScreeningError(
                    f"{first.id} could be {guessed[first.smiles]} or {target} in {into}: give it the right one's name."
                )
            if chosen(first):
                new[target] = _processes(first, target, form)
                log.warning(f"{target}: ionization is now that of {first.name or first.id} ({first.smiles}).")
    if not new:
        raise ScreeningError(
            f"No species of {into} ({', '.join(users.targets[:10])}) has these curves: "
            "a compound needs the same formula, name or id."
        )
    if kept := [target for target in users.targets if target not in new]:
        log.warning(f"Unchanged: {', '.join(kept)}.")
    if effective := [block.target for block in users.blocks if block.kind == "EFFECTIVE" and block.target in new]:
        log.warning(f"The EFFECTIVE cross section of {', '.join(effective)} still includes the old ionization.")
    with output(out, overwrite) as stream:
        stream.write(users.with_ionization(new))
    return sum(map(len, new.values()))


def _matches(pieces: Iterable["Results"], targets: list[str], form: str | None) -> dict[str, _Match]:
    """The surest compounds for each of a set's species that has any."""
    species = {target: _Species.of(target) for target in targets}
    formulas = {each.formula for each in species.values()}
    names = {each.name for each in species.values()}
    found: dict[str, _Match] = {}
    for piece in pieces:
        compounds = piece.compounds.select(["row", "id", "name", "input", "smiles", "formula"]).to_pylist()
        near = [at for at, each in enumerate(compounds) if each["formula"] in formulas or names & _names(each)]
        if not near:
            continue
        by_row = {compounds[at]["row"]: compounds[at] for at in near}
        for curves in read_curves(replace(piece, compounds=piece.compounds.take(near)), form):
            fits = {target: each.certainty(by_row[curves.row]) for target, each in species.items()}
            # A compound that is surely one species is not its isomer too.
            surest = max(fits.values())
            for target, certainty in fits.items():
                if certainty and certainty == surest:
                    if target not in found or certainty > found[target].certainty:
                        found[target] = _Match(certainty, {})
                    if certainty == found[target].certainty:
                        found[target].by_smiles.setdefault(curves.smiles, curves)
    return found


class _Species(NamedTuple):
    """What a set's name for a species says of it. One such as Ar* or N2(v1) says nothing, and matches only itself."""

    name: str
    formula: str | None
    is_ring: bool

    @classmethod
    def of(cls, target: str) -> "_Species":
        atoms = composition(target.removeprefix("c-"))
        return cls(_folded(target), stored_form(atoms) if atoms else None, target.startswith("c-"))

    def certainty(self, compound: dict[str, Any]) -> int:
        same_formula = self.formula == compound["formula"]
        # A name that spells a formula must spell the compound's, or Co would pass for CO.
        if self.name in _names(compound) and (same_formula or not self.formula):
            return _BY_NAME
        if self.is_ring:
            return _BY_RING * (same_formula and "1" in compound["smiles"])
        return _BY_FORMULA * same_formula


def _names(compound: dict[str, Any]) -> set[str]:
    """An id that is only the SMILES is no name: CO is methanol there."""
    return {_folded(compound[key]) for key in ("name", "id") if compound[key] not in (None, compound["input"])}


def _folded(name: str) -> str:
    return name.strip().lower()


def _processes(compound: Curves, target: str, form: str | None) -> list[Ionization]:
    about = [
        f"{compound.name or compound.id} (SMILES {compound.smiles}, row {compound.row})",
        *compound.remarks,
        *(f"the channel {curve.ion} is {curve.note}" for curve in compound.missing),
    ]
    origin = f"predicted by screening {__version__}; {_SCOPE}"
    if not form:
        total = compound.total
        return [Ionization(f"{target}^+", total.threshold, [*about, origin], total.energies, total.sigma * M2_PER_A2)]
    processes = []
    for curve in compound.channels:
        ion = target if curve.ion == f"{compound.target}+" else curve.ion.removesuffix("+")
        products = " + ".join(filter(None, [f"{ion}^+", curve.products]))
        comments = [*about, *([f"this channel is {curve.note}"] if curve.note else []), origin]
        processes.append(Ionization(products, curve.threshold, comments, curve.energies, curve.sigma * M2_PER_A2))
    return processes
