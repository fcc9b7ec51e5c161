"""Which records are not centroided EI spectra, and why."""

import re
from pathlib import PurePath

import numpy as np

from screening.formats.spectra.batch import Spectra

_OTHER_IONIZATION = re.compile(
    r"(?<![a-z])([hn]?ESI|APCI|APPI|APGC|MALDI|FAB|DART|[PN]?I?CI|ECNI|FD|FI|LC(?!-[A-Z]{2,4}-)|electrospray|chemical)(?![a-z])",
    re.IGNORECASE,
)
_EI = re.compile(r"(?<![a-z])(EI|electron (impact|ioni))", re.IGNORECASE)
_REAGENT_GAS = re.compile(r"(methane|CH4|isobutane|ammonia|NH3)[ _-]*[PN]?CI(?![a-z])", re.IGNORECASE)
_TANDEM = re.compile(r"(MS)? ?[2-9n]|MS/?MS", re.IGNORECASE)
_PROFILE = re.compile("profile|continu", re.IGNORECASE)
_ADDUCT = re.compile(r"\[?\d?M ?[+-] ?(H|Na|K|NH4)\b")
_COLUMNS = (
    "ionization",
    "instrument_type",
    "ion_mode",
    "ms_type",
    "spectrum_type",
    "precursor_type",
    "sample_description",
    "source",
)


def unusable(spectra: Spectra) -> list[str | None]:
    """For each record, why it cannot be compared with any library, or None."""
    owners = spectra.owners()
    counts = np.diff(spectra.start)

    def count(where: np.ndarray) -> np.ndarray:
        return np.bincount(owners[: len(where)][where], minlength=len(spectra))

    # A profile has close points and few summits; in a list of peaks, one in three is a summit.
    rise = np.diff(spectra.intensity)
    close = count(np.abs(np.diff(spectra.mz)) <= 0.25) > 0.7 * counts
    smooth = count((rise[:-1] > 0) & (rise[1:] <= 0)) < 0.25 * counts
    sampled = (counts >= 50) & close & smooth
    empty = count(spectra.intensity > 0) == 0
    stated = np.array([_PROFILE.search(kind) for kind in _texts(spectra, "spectrum_type")], bool)
    return [
        "a profile spectrum" if is_profile else "no peaks" if is_empty else None
        for is_profile, is_empty in zip(sampled | stated, empty, strict=True)
    ]


def not_ei(spectra: Spectra) -> list[str | None]:
    """For each record, why it is `unusable` or is not an EI spectrum, or None. One that does not say is EI."""
    rows = list(zip(*(_texts(spectra, column) for column in _COLUMNS), strict=True))
    reasons = {row: _other_method(*row) for row in set(rows)}
    return [reason or reasons[row] for reason, row in zip(unusable(spectra), rows, strict=True)]


def _other_method(
    ionization: str, instrument: str, mode: str, level: str, kind: str, adduct: str, sample: str, source: str
) -> str | None:
    method = f"{ionization} {instrument}"
    if other := _OTHER_IONIZATION.search(method):
        return f"not EI: {other[1].upper()}"
    if _TANDEM.fullmatch(level) or _TANDEM.fullmatch(kind):
        return "not EI: a tandem spectrum"
    if mode.lower() in ("n", "neg", "negative") or ionization.lower() == "negative":
        return "not EI: negative ions"
    if _EI.search(method):
        return None
    if _ADDUCT.match(adduct):
        return "not EI: an adduct ion"
    # Shimadzu's JCAMP has no field for the method, which shows only in the names of files.
    return "not EI: CI" if _REAGENT_GAS.search(f"{sample} {PurePath(source).name}") else None


def _texts(spectra: Spectra, column: str) -> list[str]:
    if column not in spectra.fields.column_names:
        return [""] * len(spectra)
    return [value or "" for value in spectra.fields[column].to_pylist()]
