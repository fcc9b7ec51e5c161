"""What a reagent's name says: which ion it forms, and whether it is CIMS at all."""

import re
import unicodedata

from screening.cims.adducts import KNOWN_IONS

ELECTROSPRAY = "electrospray"
_SIGNS = str.maketrans("−–", "--", " []")  # noqa: RUF001
# Without a sign, I may be an intensity and O2 a cation.
_UNSIGNED = {"br": "Br-", "h3o": "H3O+", "aceh": "AceH+", "no3": "NO3-", "nh4": "NH4+"}
_KNOWN = {name.lower(): name for name in KNOWN_IONS} | _UNSIGNED | {"(ch3)2coh+": "AceH+"}
_ELECTROSPRAY = re.compile(r"(?<![a-z])(h|nano)?esi(pos|neg|(?![a-z]))|electrospray")


def usual_name(name: str) -> str:
    """Br- for BR⁻, and likewise for the other known reagents. Any other name stays."""
    return _KNOWN.get(folded(name), name.strip())


def folded(name: str) -> str:
    """For comparing names. Unlike in other headings, signs count."""
    return unicodedata.normalize("NFKC", name).lower().translate(_SIGNS)


def is_ion(name: str) -> bool:
    return len(name) > 1 and folded(name).endswith(("+", "-"))


def says_electrospray(name: str) -> bool:
    return bool(_ELECTROSPRAY.search(name.lower()))
