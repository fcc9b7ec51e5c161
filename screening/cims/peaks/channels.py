"""The ways in which a look-up lets a molecule become an ion."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import NamedTuple, Self

from screening.chem.formulas import ELECTRON_MASS, ELEMENTS
from screening.cims.adducts import KNOWN_IONS, Adduct
from screening.cims.peaks.labels import Atoms, Label, as_formula, atoms_in, mass_of_atoms, read_label
from screening.errors import ScreeningError
from screening.formats.text import excerpt

LOSSES = ("H2O", "H2O2", "HNO3")
_NOTATION = re.compile(r"\[?M[-+\]]")
_NAMES = {
    "bromide": "Br-",
    "superoxide": "O2-",
    "hydronium": "H3O+",
    "iodide": "I-",
    "nitrate": "NO3-",
    "ammonium": "NH4+",
    "acetate": "CH3COO-",
    "benzene": "C6H6+",
    "uronium": "CH5N2O+",
}
# These move a proton, an electron, a hydride or a fluoride. Taking them for plain adducts would name wrong molecules.
_PRODUCTS = {
    "CH3COO-": ("[M-H]-", "[M+CH3COO]-"),
    "OH-": ("[M-H]-",),
    "CF3O-": ("[M+CF3O]-", "[M+F]-"),
    "(H2O)H3O+": ("[M+H]+", "[M+H3O]+"),
    "NO+": ("[M]+", "[M-H]+", "[M+NO]+"),
    "O2+": ("[M]+",),
    "C6H6+": ("[M]+", "[M+C6H6]+"),
}
_FORMULAS = {"AceH+": "C3H7O+"}
_ONE_GAIN = re.compile(r"\[M\+([^-+]+)\]([-+])")


class Channel(NamedTuple):
    notation: str
    gained: Atoms
    lost: Atoms
    charge: int
    reagent: str = ""
    predicted: bool = False  # whether the lake's predictions for the reagent hold for this ion

    @classmethod
    def of(cls, adduct: Adduct) -> Self:
        change = Counter({(symbol, 0): count for symbol, count in zip(ELEMENTS, adduct.change, strict=True)})
        return cls(adduct.notation, +change, -change, adduct.charge)

    @classmethod
    def between(cls, formula: str, ion: str) -> Self:
        """The channel that made a stored ion, such as C3H7O+, from its molecule."""
        before, after = atoms_in(formula) or Counter(), atoms_in(ion[:-1]) or Counter()
        gained, lost, charge = after - before, before - after, int(f"{ion[-1]}1")
        terms = "".join(sign + as_formula(atoms) for sign, atoms in (("+", gained), ("-", lost)) if atoms)
        known = (each for each in map(cls.of, KNOWN_IONS.values()) if each[1:4] == (gained, lost, charge))
        return next(known, cls(f"[M{terms}]{ion[-1]}", gained, lost, charge))

    @property
    def shift(self) -> float:
        """The ion's m/z less the molecule's mass."""
        return (mass_of_atoms(self.gained) or 0) - (mass_of_atoms(self.lost) or 0) - self.charge * ELECTRON_MASS

    def losing(self, neutral: str) -> "Channel":
        notation = f"{self.notation[:-2]}-{neutral}{self.notation[-2:]}"
        return Channel(notation, self.gained, self.lost + (atoms_in(neutral) or Counter()), self.charge, self.reagent)


def channels_of(reagents: Iterable[str], losses: Iterable[str], stored: Mapping[str, Channel | None]) -> list[Channel]:
    """Each reagent's own channels, then its losses. `stored` has the reagents for which there are predictions."""
    neutrals = [name for loss in losses for name in _losses(loss)]
    channels = [channel for reagent in reagents for channel in _channels(reagent, stored)]
    channels += [channel.losing(neutral) for channel in channels for neutral in neutrals]
    # Of Br- and [M+Br]-, which are one ion, the one with predictions stays.
    last = sorted(channels, key=lambda channel: channel.predicted)
    return list({(channel.notation, channel.reagent): channel for channel in channels + last}.values())


def _channels(reagent: str, stored: Mapping[str, Channel | None]) -> list[Channel]:
    text = "".join(unicodedata.normalize("NFKC", reagent).replace("−", "-").replace("–", "-").split())  # noqa: RUF001
    usual = _usual(text)
    if name := _named(text, stored) or next((each for each in stored if _usual(each) == usual), None):
        if (channel := stored[name]) is None:
            raise ScreeningError(f"The lake's model does not say which ion {name} forms: give one, such as [M+H]+.")
        return [channel._replace(reagent=name, predicted=True)]
    if usual in KNOWN_IONS:
        return [Channel.of(KNOWN_IONS[usual])._replace(reagent=usual)]
    if usual in _PRODUCTS:
        return [Channel.of(Adduct.parse(ion))._replace(reagent=usual) for ion in _PRODUCTS[usual]]
    if gain := _ONE_GAIN.fullmatch(text := usual):
        text = gain[1] + gain[2]
    elif _NOTATION.match(text):
        return [Channel.of(Adduct.parse(text))._replace(reagent=text)]
    if (ion := read_label(text)) and ion.charge:
        written = text[:-1] if text[-1] in "+-" else as_formula(ion.atoms)
        return [Channel(f"[M+{written}]{'+' if ion.charge > 0 else '-'}", ion.atoms, Counter(), ion.charge, text)]
    raise ScreeningError(
        f"{excerpt(reagent)} is not a reagent ion: choose from {', '.join({**stored, **KNOWN_IONS})}, "
        "or write another with its sign, like Cl- or [M-H]-."
    )


def _usual(text: str) -> str:
    """A known reagent's own name. Else O2•- or (CH3)2COH+ would be taken for an adduct of those atoms."""
    ion = read_label(text)
    alike = (name for name in (*KNOWN_IONS, *_PRODUCTS) if ion and _same(ion, read_label(_FORMULAS.get(name, name))))
    return _NAMES.get(text.lower()) or _named(text.replace("0", "O"), KNOWN_IONS) or next(alike, text)


def _same(one: Label, other: Label | None) -> bool:
    return other is not None and (one.atoms, one.charge) == (other.atoms, other.charge)


def _named(text: str, names: Iterable[str]) -> str | None:
    """In any letter case, and without its sign if only one has that name."""
    found = [name for name in names if name.lower().replace(" ", "") in (text.lower() + end for end in ("", "+", "-"))]
    return found[0] if len(found) == 1 else None


def _losses(text: str) -> list[str]:
    names: list[str] = []
    for word in re.findall(r"[^\s,;]+", text):
        if word.lower() == "all":
            names += LOSSES
        elif (neutral := read_label(word := word.lstrip("-"))) and not neutral.charge:
            names.append(word if atoms_in(word) else as_formula(neutral.atoms))
        else:
            raise ScreeningError(f"Cannot read {excerpt(word)} as a loss: give {', '.join(LOSSES)}, a formula, or all.")
    return names
