"""A copy of the user's cross-section set, with its species' ionization replaced."""

import logging
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import pyarrow.compute as pc

from screening.api.cross_sections.exported import exported, warn_of_misnamed
from screening.api.cross_sections.labels import described
from screening.api.cross_sections.lxcat import blocks_of
from screening.cross_sections.notation import RING, composition, stored_form
from screening.errors import ScreeningError
from screening.formats.arrays import text_array
from screening.formats.lxcat import CrossSectionSet
from screening.formats.output import check_output, output

if TYPE_CHECKING:
    from screening.api.views import Results

# How surely a compound is one of a set's species.
_BY_FORMULA, _BY_RING, _BY_NAME = 1, 2, 3

Compound = dict[str, Any]  # A row of `described`, and its `results` alone.

log = logging.getLogger("screening")


class _Match(NamedTuple):
    certainty: int
    by_smiles: dict[str, Compound]


def write_merged(
    pieces: Iterable["Results"], into: str | Path, out: str | Path, form: str | None, overwrite: bool
) -> int:
    check_output(out, overwrite)
    users = CrossSectionSet.read(into)
    chosen = _chosen(_matches(pieces, users.targets), into)
    new = {}
    for target, compound in chosen.items():
        for batch in exported([compound["results"]], form):
            new[target] = blocks_of(batch, [target]).to_pylist()
            log.warning(f"{target}: ionization is now that of {_called(compound)} ({compound['smiles']}).")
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


def _chosen(matches: dict[str, _Match], into: str | Path) -> dict[str, Compound]:
    chosen, guessed = {}, dict[str, str]()
    for target, match in matches.items():
        first, *others = match.by_smiles.values()
        if others:
            raise ScreeningError(
                f"{target} in {into} could be {_called(first)} or {_called(others[0])}: "
                f"give the right one the name {target}, or choose it with --where."
            )
        if match.certainty < _BY_NAME and guessed.setdefault(first["smiles"], target) != target:
            raise ScreeningError(
                f"{_called(first)} could be {guessed[first['smiles']]} or {target} in {into}: "
                "give it the right one's name."
            )
        chosen[target] = first
    return chosen


def _matches(pieces: Iterable["Results"], targets: list[str]) -> dict[str, _Match]:
    """The surest compounds for each of a set's species that has any."""
    species = {target: _Species.of(target) for target in targets}
    found: dict[str, _Match] = {}
    misnamed = []
    for compound in _candidates(pieces, list(species.values())):
        fits = {target: each.certainty(compound) for target, each in species.items()}
        # A compound that is surely one species is not its isomer too.
        if not (surest := max(fits.values())) and compound["misnamed"]:
            misnamed.append(compound["misnamed"])
        for target, certainty in fits.items():
            if certainty and certainty == surest:
                if target not in found or certainty > found[target].certainty:
                    found[target] = _Match(certainty, {})
                if certainty == found[target].certainty:
                    found[target].by_smiles.setdefault(compound["smiles"], compound)
    warn_of_misnamed(misnamed)
    return found


def _candidates(pieces: Iterable["Results"], species: list["_Species"]) -> Iterator[Compound]:
    """The compounds that have a total, and the formula or name of any species."""
    formulas = text_array([each.formula for each in species if each.formula])
    names = text_array([each.name for each in species])
    for piece in pieces:
        near = pc.is_in(piece.compounds["formula"], formulas)
        for key in "name", "id":
            near = pc.or_(near, pc.is_in(pc.utf8_lower(piece.compounds[key]), names))
        compounds = piece.compounds.filter(near)
        for compound in described(replace(piece, compounds=compounds), None).to_pylist() if len(compounds) else ():
            alone = compounds.filter(pc.equal(compounds["row"], compound["row"]))
            yield compound | {"results": replace(piece, compounds=alone)}


class _Species(NamedTuple):
    """What a set's name for a species says of it. One such as Ar* or N2(v1) says nothing, and matches only itself."""

    name: str
    formula: str | None
    is_ring: bool

    @classmethod
    def of(cls, target: str) -> "_Species":
        atoms = composition(target.removeprefix(RING))
        return cls(_folded(target), stored_form(atoms) if atoms else None, target.startswith(RING))

    def certainty(self, compound: Compound) -> int:
        same_formula = self.formula == compound["formula"]
        # A name that spells a formula must spell the compound's, or Co would pass for CO.
        if self.name in _names(compound) and (same_formula or not self.formula):
            return _BY_NAME
        if self.is_ring:
            return _BY_RING * (same_formula and "1" in compound["smiles"])
        return _BY_FORMULA * same_formula


def _names(compound: Compound) -> set[str]:
    """An id that is only the SMILES is no name: CO is methanol there."""
    return {_folded(compound[key]) for key in ("name", "id") if compound[key] not in (None, compound["input"])}


def _folded(name: str) -> str:
    return name.strip().lower()


def _called(compound: Compound) -> str:
    return compound["name"] or compound["id"]
