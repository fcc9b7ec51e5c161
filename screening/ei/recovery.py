"""The structure behind a record that shows a derivative but gives its parent's SMILES.

The record's text proposes a derivative ("3 TMS; 1 MEOX", or only "n TMS"); the spectrum decides.
"""

import re
from typing import NamedTuple

import numpy as np

from screening.chem.derivatives import Derivative, every_form
from screening.chem.graphs import Graphs
from screening.chem.structures import Structure, standardise

# The fields in which records name their derivative.
TITLE_FIELDS = ("derivative_type", "title", "name")
UNCERTAIN = "derivative of uncertain structure"

_SILYL = re.compile(r"(?<![A-Z0-9])(?:(\d+|[NX]) ?)?(TMS|TBDMS|TBS)(?![A-Z])", re.IGNORECASE)
_OXIME = re.compile(r"(?<![A-Z])(?:\d+ ?)?(MEOX|MOX)(?![A-Z])", re.IGNORECASE)
_OTHER = re.compile(r"(?<![A-Z])(TFA|PFP|HFB|PFB)(?![A-Z])", re.IGNORECASE)

_GROUP_MASS = {"TMS": 72, "TBDMS": 114}
_METHOXIME_MASS = 29
# The molecular ion is often missing, but its loss of methyl or tert-butyl seldom is.
_MARKER_LOSSES = {"TMS": (0, 15), "TBDMS": (0, 15, 57)}
_ISOTOPE_TAIL = 6
_WEAKEST_MARKER = 0.0015
_CLEAR_MARKER = 0.003
_NOISE = 0.012


class Claim(NamedTuple):
    """What a record's text says of its derivative."""

    reagent: str | None
    silyl_groups: int | None
    methoximated: bool
    other_reagent: bool


def read_claim(text: str) -> Claim | None:
    """The derivative that a title or a derivative field names, if any."""
    silyls, oxime = _SILYL.findall(text), _OXIME.search(text)
    if not silyls and not oxime:
        return None
    counts = [int(count) for count, _ in silyls if count.isdigit()]
    reagent = None if not silyls else "TMS" if silyls[0][1].upper() == "TMS" else "TBDMS"
    groups = counts[0] if counts else None if silyls else 0
    return Claim(reagent, groups, bool(oxime), bool(_OTHER.search(text)))


def without_claim(name: str) -> str:
    """The parent's name, and perhaps punctuation, from one such as "Glycine, 3TMS derivative"."""
    if not read_claim(name):  # A "phenol derivative" is not phenol.
        return name
    return re.sub("(?i)derivative", "", _OXIME.sub("", _SILYL.sub("", name)))


def recover(parent: str, parent_mass: int, claim: Claim, spectrum: np.ndarray) -> Derivative | None:
    """The derivative that was measured, or None if neither the claim nor the spectrum settles it.

    `spectrum` is dense, with base peak 1.
    """
    if claim.other_reagent:
        return None
    reagent = claim.reagent or "TMS"
    # Laboratories methoximate as a matter of course and often leave it out of the title.
    forms = every_form(parent, reagent, True)
    if forms[0].methoximes and not claim.methoximated:
        forms += every_form(parent, reagent, False)

    confirmed, possible = [], []
    for form in forms:
        mass = parent_mass + form.silyl_groups * _GROUP_MASS[reagent] + form.methoximes * _METHOXIME_MASS
        losses = _MARKER_LOSSES[reagent] + ((31,) if form.methoximes else ())
        marker = max((spectrum[mass - loss] for loss in losses if 0 < mass - loss < len(spectrum)), default=0)
        above = spectrum[mass + _ISOTOPE_TAIL :].max(initial=0)
        if marker >= max(_WEAKEST_MARKER, 3 * above):
            # The heaviest clear marker wins, since a lighter one may be a fragment of that form.
            confirmed.append((-mass if marker >= _CLEAR_MARKER else mass, form))
        if above <= max(_NOISE, marker / 3):
            possible.append(form)

    ranked = [form for _, form in sorted(confirmed)]
    stated = [form for form in ranked + possible if form.silyl_groups == claim.silyl_groups]
    if stated:
        return stated[0]
    if seen := [form for form in ranked if form.complete]:
        return seen[0]
    # Sugars and polyols show no marker, but have only one fully silylated form.
    complete = [form for form in forms if form.complete and form.methoximes == forms[0].methoximes]
    if claim.silyl_groups is None and len(complete) == 1 and complete[0] in possible:
        return complete[0]
    return None


def measured_form(parent: Structure, text: str, spectrum: np.ndarray) -> tuple[Structure, str] | None:
    """What a record with this structure and title shows, and its derivative label or ""; None if uncertain."""
    claim = read_claim(text)
    if not claim or "[Si" in parent.smiles:
        return parent, ""
    form = recover(parent.smiles, int(Graphs.from_smiles([parent.smiles]).nominal_mass[0]), claim, spectrum)
    return (standardise(form.smiles), form.label) if form else None
