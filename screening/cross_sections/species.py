"""What users know of particular species: their own spectra, thresholds, reactions, ionization energies and spins."""

import json
import logging
import math
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from screening.cross_sections.grid import REFERENCE_EV
from screening.cross_sections.notation import composition, read_ion, read_reaction, stored_form, written_products
from screening.errors import Rejected, ScreeningError
from screening.formats.recipes import read_toml

FAST, AB_INITIO = "fast", "ab-initio"
MOST_SPECIES = 10_000
_NAMED = 10

# Below 70 eV, where the branching ratios hold, and above any ionization energy that is not in another unit.
_Energy = Annotated[float, Field(gt=2, lt=REFERENCE_EV)]

log = logging.getLogger("screening")


class Entry(BaseModel):
    """One [[species]] table."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, coerce_numbers_to_str=True)

    smiles: str
    name: str | None = None  # For the reader of the file.
    ionization_energy: _Energy | None = None
    multiplicity: Annotated[int, Field(ge=1, le=9)] | None = None
    spectrum: dict[str, Annotated[float, Field(ge=0)]] | str | Path | None = Field(None, union_mode="left_to_right")
    thresholds: dict[str, _Energy] = {}
    reactions: list[str] = []


@dataclass(frozen=True)
class Given:
    """An entry once it is checked. Ions are stored formulas."""

    formula: str = ""
    ionization_energy: float | None = None
    multiplicity: int | None = None
    ratios: dict[str, float] = field(default_factory=dict)
    peaks: list[tuple[float, float]] = field(default_factory=list)  # A spectrum by m/z, instead of `ratios`.
    thresholds: dict[str, float] = field(default_factory=dict)
    products: dict[str, str] = field(default_factory=dict)

    def own_ratios(self, predicted: Mapping[str, float]) -> dict[str, float]:
        """Empty if no spectrum was given."""
        if not self.peaks:
            return self.ratios
        from screening.cross_sections.assignment import assign

        return assign(self.peaks, composition(self.formula) or {}, predicted)


def recorded(species: str | Path | Iterable[Mapping[str, Any]] | None, method: str) -> str:
    """Check a TOML file's [[species]] tables, or such tables in memory, and give the text that a lake keeps."""
    folder, source = Path(), "species"
    if isinstance(species, str | Path):
        folder, source, species = Path(species).expanduser().parent, str(species), _tables_in(species)
    tables = list(species or ())
    if len(tables) > MOST_SPECIES:
        raise ScreeningError(f"{source} has over {MOST_SPECIES:,} entries: keep those of this run.")
    found: dict[str, dict[str, Any]] = {}
    for number, table in enumerate(tables, 1):
        try:
            entry = Entry.model_validate({str(key).lower().replace("-", "_"): value for key, value in table.items()})
            smiles, given = _checked(entry, folder, method)
            if smiles in found:
                raise ValueError(f"{smiles} has an entry already: join the two")
        except (ValueError, Rejected) as error:
            raise ScreeningError(f"{source}, entry {number}: {_cause(error)}.") from None
        found[smiles] = {name: value for name, value in asdict(given).items() if value}
    return json.dumps(found, sort_keys=True) if found else ""


@lru_cache(maxsize=4)
def given_in(text: str) -> dict[str, Given]:
    """By canonical SMILES, from what `recorded` gave."""
    return {smiles: Given(**fields) for smiles, fields in json.loads(text or "{}").items()}


def warn_of_unused(text: str, batches: Iterable[Iterable[str]]) -> None:
    """Name the entries that are in no batch of canonical SMILES. Read no more batches than that takes."""
    unused = set(given_in(text))
    for smiles in batches:
        unused.difference_update(smiles)
        if not unused:
            return
    if unused:
        named = ", ".join(sorted(unused)[:_NAMED]) + (" and more" if len(unused) > _NAMED else "")
        log.warning(f"Species data not used, as no compound has the structure: {named}. Check each entry's smiles.")


def _tables_in(path: str | Path) -> list[dict[str, Any]]:
    tables = read_toml(path, 'Put quotes round text and round an ion, as in "NH2+"').get("species")
    if not isinstance(tables, list) or not all(isinstance(table, dict) for table in tables):
        raise ScreeningError(f"{path} lists no species: start each with the line [[species]].")
    return tables


def _cause(error: Exception) -> str:
    if not isinstance(error, ValidationError):
        return " ".join(str(error).split())
    first = error.errors()[0]
    name = str(first["loc"][0]).replace("_", "-")
    if first["type"] == "extra_forbidden":
        return f"unknown setting {name}: the settings are {', '.join(Entry.model_fields).replace('_', '-')}"
    return f"bad {name}: {first['msg'].replace('Input should', 'it should').replace('Field', 'it is')}"


def _checked(entry: Entry, folder: Path, method: str) -> tuple[str, Given]:
    from screening.chem.structures import standardise

    structure = standardise(entry.smiles)
    atoms = composition(structure.formula)
    if not atoms or "D" in atoms:
        raise ValueError("an isotope-labelled species takes no entry: use the unlabelled one")
    parent = stored_form(atoms)
    thresholds = _by_ion(entry.thresholds, atoms)
    # No ion appears before the molecule is ionized.
    energy = entry.ionization_energy or thresholds.get(parent)
    if energy and (thresholds.pop(parent, energy) != energy or min(thresholds.values(), default=energy) < energy):
        raise ValueError(f"the parent ion must appear at the ionization energy, {energy} eV, and no other ion below it")
    products = _products(entry.reactions, atoms)
    if entry.multiplicity and method == FAST:
        raise ValueError("the fast method knows only the ground state: add --method ab-initio")
    if products.keys() - thresholds.keys() and method != AB_INITIO:
        raise ValueError("a reaction needs a threshold: give it under thresholds, or add --method ab-initio")
    ratios, peaks = _spectrum(entry.spectrum, atoms, folder)
    given = Given(parent, energy, entry.multiplicity, ratios, peaks, thresholds, products)
    given.own_ratios({})  # Refuses peaks that are not this molecule's.
    return structure.smiles, given


def _by_ion(values: Mapping[str, float], atoms: Counter[str]) -> dict[str, float]:
    found = {}
    for text, value in values.items():
        if not (ion := read_ion(text)) <= atoms:
            raise ValueError(f"{text} is not a fragment of {stored_form(atoms)}: check both formulas")
        if stored_form(ion) in found:
            raise ValueError(f"{text} is there twice: keep one")
        found[stored_form(ion)] = value
    return found


def _products(reactions: list[str], atoms: Counter[str]) -> dict[str, str]:
    found = {}
    for text in reactions:
        ion, neutrals = read_reaction(text)
        if sum(neutrals, ion) != atoms:
            raise ValueError(f"the products of '{text}' do not add up to {stored_form(atoms)}: balance it")
        if stored_form(ion) in found:
            raise ValueError(f"{stored_form(ion)}+ has two reactions: keep one")
        if neutrals:
            found[stored_form(ion)] = written_products(neutrals)
    return found


def _spectrum(
    spectrum: dict[str, float] | str | Path | None, atoms: Counter[str], folder: Path
) -> tuple[dict[str, float], list[tuple[float, float]]]:
    if spectrum is None:
        return {}, []
    if not isinstance(spectrum, dict):
        return {}, _peaks_in(folder / Path(spectrum).expanduser())
    if not (whole := math.fsum(spectrum.values())):
        raise ValueError("the spectrum is empty: give each ion or m/z its intensity")
    if all(key.replace(".", "", 1).isdecimal() for key in spectrum):
        return {}, sorted((float(mz), height) for mz, height in spectrum.items() if height)
    return {ion: height / whole for ion, height in _by_ion(spectrum, atoms).items()}, []


def _peaks_in(file: Path) -> list[tuple[float, float]]:
    from screening.formats.spectra import read_spectra

    spectra = next(read_spectra(file))
    if len(spectra) > 1 or not spectra.intensity.any():
        raise ValueError(f"{file} must hold one spectrum, with peaks: save this species' alone")
    return list(zip(spectra.mz.tolist(), spectra.intensity.tolist(), strict=True))
