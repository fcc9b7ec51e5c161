"""Formulas and reactions as plasma modellers write them (NH2+, SF5+ + F), and as the tables store them (H2N)."""

import re
import unicodedata
from collections import Counter
from collections.abc import Mapping

from screening.chem.elements import SYMBOLS
from screening.chem.formulas import atoms_of

FORMULA = re.compile(r"([A-Z][a-z]?([1-9]\d{0,2})?)+")
RING = "c-"  # As in c-C4F8.
_KNOWN = {*SYMBOLS, "D"}
_TERM = re.compile(r"\s*(\d{0,2})\s*([A-Za-z][A-Za-z0-9]*)\s*")
# IUPAC's order for compounds without carbon, which gives SiH4, NH3, H2O and SF6. Metals come before all of these.
_INORGANIC = ("Xe", "Kr", "B", "Ge", "Si", "Sb", "As", "P", "N", "H", "D", "Te", "Se", "S", "I", "Br", "Cl", "O", "F")
_CUSTOMARY = {"HO": "OH"}


def composition(formula: str) -> Counter[str] | None:
    """The atoms of a plain formula in any order, such as CH3OH; None for other text."""
    if not FORMULA.fullmatch(formula):
        return None
    atoms = Counter[str]()
    for symbol, count in atoms_of(formula):
        atoms[symbol] += count
    return atoms if atoms.keys() <= _KNOWN else None


def stored_form(atoms: Mapping[str, int]) -> str:
    """C, H, then the alphabet, as in the tables."""
    return _spelled(atoms, sorted(atoms, key=lambda symbol: (symbol != "C", symbol != "H", symbol)))


def customary(formula: str) -> str:
    """A stored formula as solver files have it: SF6 for F6S."""
    has_carbon = formula[:1] == "C" and not formula[1:2].islower()
    if has_carbon or not (atoms := composition(formula)):
        return formula
    text = _spelled(atoms, sorted(atoms, key=lambda symbol: _INORGANIC.index(symbol) if symbol in _INORGANIC else -1))
    return _CUSTOMARY.get(text, text)


def read_ion(text: str) -> Counter[str]:
    """The atoms of NH2+, NH2^+, NH₂⁺ or NH2. Raises ValueError."""
    atoms = composition(_plain(text).replace(" ", "").removesuffix("+"))
    if not atoms:
        raise ValueError(f"'{text[:40]}' is not the formula of a singly charged ion, such as CF3+")
    return atoms


def read_reaction(text: str) -> tuple[Counter[str], list[Counter[str]]]:
    """The ion and the neutrals of "C2F+ + 2 F2". What stands before an arrow, and electrons, are passed over."""
    products = re.split("->|→|=>", _plain(text))[-1].replace("e-", "e")
    ions: list[Counter[str]] = []
    neutrals: list[Counter[str]] = []
    # A plus sign is a charge if another one, or nothing, follows it.
    for term in re.sub(r"\+(?=\s*(\+|$))", "!", products).split("+"):
        match = _TERM.fullmatch(term.strip().removesuffix("!"))
        if match and match[2] in ("e", "E"):
            continue
        if not match or not (atoms := composition(match[2])):
            raise ValueError(f"cannot read the reaction '{text[:60]}': write it as C2F+ + 2 F2")
        (ions if "!" in term else neutrals).extend([atoms] * int(match[1] or 1))
    if len(ions) != 1:
        raise ValueError(f"the reaction '{text[:60]}' needs one ion: write it as C2F+ + 2 F2")
    return ions[0], neutrals


def written_products(neutrals: list[Counter[str]]) -> str:
    """Such as "2 F2 + F"."""
    names = Counter(customary(stored_form(atoms)) for atoms in neutrals)
    return " + ".join(name if count == 1 else f"{count} {name}" for name, count in names.items())


def _plain(text: str) -> str:
    return unicodedata.normalize("NFKC", text).replace("^", "")


def _spelled(atoms: Mapping[str, int], order: list[str]) -> str:
    return "".join(symbol + (str(atoms[symbol]) if atoms[symbol] > 1 else "") for symbol in order if atoms[symbol])
