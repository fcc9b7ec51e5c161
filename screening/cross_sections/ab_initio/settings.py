"""What can be asked for one molecule."""

import hashlib
import json
from dataclasses import asdict, dataclass

# Raise it with any change that moves a result, so that caches are not read across it.
METHOD_VERSION = 1


@dataclass(frozen=True)
class Settings:
    multiplicity: int | None = None
    """2S + 1. Unset: that of the ground state."""
    ionization_energy_ev: float | None = None
    """An empirical value, for the outer orbital and for equation 5."""
    ions: tuple[str, ...] = ()
    """Formulas that want a threshold, with the neutral products of lowest energy."""
    reactions: tuple[str, ...] = ()
    """Such as "C2F+ + 2 F2". Each gives its ion a threshold, with these products."""


USUAL = Settings()


def cache_key(smiles: str, settings: Settings) -> str:
    asked = asdict(settings) | {"ions": sorted(set(settings.ions)), "reactions": sorted(set(settings.reactions))}
    return digest(smiles, asked)


def digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps([METHOD_VERSION, *parts]).encode()).hexdigest()[:32]
