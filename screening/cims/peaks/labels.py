"""Peak labels, such as C10H16O3Br-, (NH4)C3H6O, [C10H16O3+Br]- or C9[13C]H16O3·[81Br]-."""

import re
import unicodedata
from collections import Counter
from collections.abc import Mapping
from functools import cache, lru_cache
from typing import NamedTuple

from screening.chem.elements import SYMBOLS
from screening.chem.formulas import ELEMENTS, EXACT_MASSES, ISOTOPES

_LONGEST, _MOST_ATOMS = 200, 3000
_RAISED_ISOTOPE = re.compile(r"([⁰¹²³⁴-⁹]+)([A-Z][a-z]?)")
# As in j13C, ^13C, (13C) and [13]C.
_OTHER_ISOTOPE = re.compile(r"[j^](\d+)([A-Z][a-z]?)|\((\d+)([A-Z][a-z]?)\)|\[(\d+)\]([A-Z][a-z]?)")
_ANY_CASE = re.compile("|".join(sorted(ELEMENTS, key=len, reverse=True)), re.IGNORECASE)
_CHARGE = re.compile(r"\(([-+])\)|\^?([-+])(?=$|[()\]·•∙⋅.*_])")
_REMARK = re.compile(r"(?<=[-+]) ?[(\[](?=[^)\]]*[a-z]{2})[^\d()\[\]]+[)\]]$")  # as in C3H7O+ (ppb)
# The count may be of the bracket alone, as in 2(H2O)H+, or of more, as in ·2(NH4)NO3.
_UNCLEAR_COUNT = re.compile(r"(?<![A-Za-z\d)\]])[2-9]\([^()]*\)[A-Z(\[]")
_TOKEN = re.compile(
    r"(?:\[(?P<number>\d{1,3})(?P<isotope>[A-Z][a-z]?)\]|(?P<symbol>[A-Z][a-z]?)|(?P<close>[)\]]))(?P<count>\d{0,3})"
    r"|(?P<open>[(\[])|(?P<joint>[-+·•∙⋅.*_ ]|^)(?P<times>\d?)(?=[A-Z(\[])"
)

Atoms = Counter[tuple[str, int]]  # by symbol and mass number, which is 0 if not stated


class Label(NamedTuple):
    atoms: Atoms
    mass: float  # of these atoms as neutrals
    charge: int  # 0 if not stated


@lru_cache(maxsize=4096)
def read_label(text: str) -> Label | None:
    """None if the text is not the formula of a singly charged ion."""
    if len(text) > _LONGEST or len(text.strip().splitlines()) > 1:
        return None
    text = unicodedata.normalize("NFKC", _RAISED_ISOTOPE.sub(r"[\1\2]", text))
    text = re.sub(r" ?([^\w ()\[\]]) ?", r"\1", " ".join(re.sub("[−–‐]", "-", text).split()))  # noqa: RUF001
    text = _REMARK.sub("", text)
    signs = ["".join(found) for found in _CHARGE.findall(text)]
    if not signs and sum(bool(re.search(r"C\d*H", word)) for word in text.split()) > 1:  # A list, not a cluster.
        return None
    text = _OTHER_ISOTOPE.sub(r"[\1\2\3\4\5\6]", _CHARGE.sub("", text).rstrip("·•∙⋅.*"))
    # Without a count or a sign, a word such as "ions" is not a formula.
    spellings = [text, capitalised(text)]
    for spelling in spellings if signs or re.search(r"\d", text) else spellings[:1]:
        if len(signs) < 2 and (atoms := atoms_in(spelling)) and (mass := mass_of_atoms(atoms)):
            return Label(atoms, mass, int(f"{signs[0]}1") if signs else 0)
    return None


def capitalised(text: str) -> str:
    """c2h5cl as C2H5Cl."""
    return _ANY_CASE.sub(lambda symbol: symbol[0].capitalize(), text)


def atoms_in(text: str) -> Atoms | None:
    """Of a formula without a charge, which may have brackets and isotopes."""
    if _UNCLEAR_COUNT.search(text):
        return None
    # For each open bracket: what it holds, and the factor of its current term, as in ·2H2O or -H.
    groups: list[Atoms] = [Counter()]
    factors, end = [1], 0
    for token in _TOKEN.finditer(text):
        if token.start() != end:
            return None
        end = token.end()
        if token["open"]:
            groups.append(Counter())
            factors.append(1)
        elif token["joint"] is not None:
            if token["joint"] == "-" and not text.startswith("["):  # C5H9NO4-NO3 could be a cluster or a loss.
                return None
            factors[-1] = int(token["times"] or 1) * (-1 if token["joint"] == "-" else 1)
        else:
            if not token["close"]:
                symbol = token["symbol"] or token["isotope"]
                term = Counter([("H", 2) if symbol == "D" else (symbol, int(token["number"] or 0))])
            elif len(groups) > 1:
                term, _ = groups.pop(), factors.pop()
            else:
                return None
            groups[-1].update({atom: count * int(token["count"] or 1) * factors[-1] for atom, count in term.items()})
    sound = all(symbol in SYMBOLS and 0 <= count <= _MOST_ATOMS for (symbol, _), count in groups[0].items())
    return +groups[0] if sound and end == len(text) and len(groups) == 1 else None


def mass_of_atoms(atoms: Atoms) -> float | None:
    """With each element's commonest isotope where none is stated. None if there is no such isotope."""
    masses = [_atomic_mass(*atom) for atom in atoms]
    return sum(mass * count for mass, count in zip(masses, atoms.values(), strict=True)) if all(masses) else None


def elements_of(atoms: Atoms) -> Counter[str]:
    return Counter(symbol for symbol, _ in atoms.elements())


def as_formula(atoms: Mapping[tuple[str, int], int]) -> str:
    """In the order of a lake's formulas: C, H, then the alphabet."""
    ordered = sorted(atoms, key=lambda atom: (atom[0] != "C", atom[0] != "H", atom))
    names = [f"[{number}{symbol}]" if number else symbol for symbol, number in ordered]
    return "".join(f"{name}{atoms[atom] if atoms[atom] > 1 else ''}" for name, atom in zip(names, ordered, strict=True))


@cache
def _atomic_mass(symbol: str, number: int) -> float:
    if symbol in ISOTOPES and not number:
        return float(EXACT_MASSES[ELEMENTS.index(symbol)])
    if tabulated := [mass for mass, _ in ISOTOPES.get(symbol, ()) if round(mass) == number]:
        return tabulated[0]
    from rdkit.Chem import GetPeriodicTable

    table = GetPeriodicTable()
    return table.GetMassForIsotope(symbol, number) if number else table.GetMostCommonIsotopeMass(symbol)
