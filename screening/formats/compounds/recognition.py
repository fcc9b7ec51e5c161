"""What structures, and the names of columns, look like."""

# ruff: noqa: SIM905

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from screening.formats.text import letters

# Usual names of columns, best first, compared by their letters and digits alone.
SMILES_NAMES = """smiles isomericsmiles isosmiles pubchemsmiles pubchemopeneyeisosmiles canonicalsmiles smi
    smile""".split()
INCHI_NAMES = "inchi stdinchi standardinchi inchistring inchicode pubchemiupacinchi".split()
MOLBLOCK_NAMES = "molblock molfile ctab".split()
ID_NAMES = """id identifier compoundid cmpdid cpdid moleculeid molid speciesid substanceid idnumber cid
    pubchemcid pubchemcompoundcid chemblid moleculechemblid chebiid zincid dtxsid cas casrn casno casnumber
    casregistrynumber""".split()
NAME_NAMES = """name compoundname cmpdname moleculename molname chemicalname speciesname substancename
    commonname preferredname prefname compound species substance chemical analyte molecule iupacname
    pubchemiupacname title""".split()
_OTHER_HEADINGS = "structure mol input formula inchikey mw mass comment notes".split()
_HEADINGS = {*ID_NAMES, *NAME_NAMES, *_OTHER_HEADINGS}

_ATOM = r"(?:Cl|Br|[BCNOPSFIbcnops*]|\[\d*[A-Za-z*][^\]\s]*\])"
_SMILES = re.compile(rf"({_ATOM}(?:{_ATOM}|[-=#$:/\\.()\d%<>])*+)(?: \|.*\|)?")
_SPELT_OUT = re.compile(r"\[.*?\]|Cl|Br")
_FORMULA = re.compile(r"(c-)?([A-Z][a-z]?\d*)+")
_INCHI = re.compile(r"InChI=1S?/\S+")


def names_structures(name: str) -> bool:
    key = letters(name)
    return "smiles" in key or key in SMILES_NAMES or key in INCHI_NAMES or key in MOLBLOCK_NAMES


def is_heading(name: str) -> bool:
    return letters(name) in _HEADINGS


def looks_like_structure(text: str) -> bool:
    """By spelling alone. Unlike in most ids and words, digits come in pairs, and small letters need them."""
    text = text.strip()
    if smiles := _SMILES.fullmatch(text):
        bare = _SPELT_OUT.sub("", smiles[1])
        ring_bonds = Counter(filter(str.isdigit, bare))
        return all(count % 2 == 0 for count in ring_bonds.values()) if ring_bonds else bare == bare.upper()
    return bool(_INCHI.fullmatch(text)) or text.endswith("\nM  END")


def looks_like_formula(text: str) -> bool:
    """And like nothing else: CO may be a SMILES."""
    return bool(_FORMULA.fullmatch(text)) and not looks_like_structure(text)


def structure_text(cells: Iterable[str]) -> int:
    """How many characters of these cells spell structures: ids such as CO and NO weigh little."""
    return sum(len(cell.strip()) for cell in cells if looks_like_structure(cell))


def mostly_structures(cells: Sequence[str]) -> bool:
    return 2 * structure_text(cells) > sum(len(cell.strip()) for cell in cells)


def unique_names(names: Iterable[str], taken: Sequence[str] = ()) -> list[str]:
    """Names that differ in more than letter case, from each other and from those taken."""
    seen = {name.lower() for name in taken}
    result = []
    for position, name in enumerate(names, 1):
        stem = unique = " ".join(name.split()) or f"column_{position}"
        repeat = 1
        while unique.lower() in seen:
            repeat += 1
            unique = f"{stem}_{repeat}"
        seen.add(unique.lower())
        result.append(unique)
    return result
