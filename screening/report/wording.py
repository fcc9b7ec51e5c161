"""How values are put for people, on a terminal, a page or a plot."""

import re
from collections.abc import Iterable, Mapping
from itertools import groupby
from pathlib import PurePosixPath
from typing import Any

_LOWERED, _RAISED = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉"), str.maketrans("0123456789+-", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻")

Hit = Mapping[str, Any]


def subscripted(formula: str | None) -> str:
    """C9[13C]H16O3- as C₉¹³CH₁₆O₃⁻."""
    text = re.sub(r"\[(\d+)([A-Z][a-z]?)\]", lambda found: found[1].translate(_RAISED) + found[2], formula or "")
    text = re.sub(r"(?<=[A-Za-z)])\d+", lambda found: found[0].translate(_LOWERED), text)
    return re.sub(r"[-+]$", lambda found: found[0].translate(_RAISED), text)


def number(value: float | None, form: str) -> str:
    return "" if value is None or value != value else format(value, form)


def shortened(text: str | None, length: int) -> str:
    return text or "" if len(text or "") <= length else f"{(text or '')[: length - 1]}…"


def score_form(scores: Iterable[float]) -> str:
    """NIST's match factors are whole numbers up to 999."""
    return ".0f" if max(scores, default=0) > 1.001 else ".3f"


def by_query(hits: Iterable[Hit]) -> dict[int, list[Hit]]:
    queries: dict[int, list[Hit]] = {}
    for hit in hits:
        queries.setdefault(hit["query_number"], []).append(hit)
    return queries


def by_ion(hits: Iterable[Hit]) -> list[list[Hit]]:
    """One peak's hits, as runs of isomers."""
    return [list(run) for _, run in groupby(hits, lambda hit: (hit["mz"], hit["adduct"], hit["reagent"]))]


def hit_notes(hit: Hit) -> list[str]:
    rows = list(zip(hit.get("all_names", ()), hit.get("all_ids", ()), strict=False))[1:]
    others = [*dict.fromkeys(name for name, _ in rows if name and name != hit["name"])]
    others += [id_ for name, id_ in rows if not name or name == hit["name"]]
    derivative = hit.get("derivative") or ""
    notes = [
        hit.get("spectrum") == "measured" and "measured",
        derivative not in (hit["name"] or hit["id"]) and derivative,
        hit["outside_domain"] and f"outside the domain: {hit['outside_domain']}",
        others and f"also {' | '.join(others[:5])}" + (f" and {len(others) - 5:,} more" if others[5:] else ""),
    ]
    return [note for note in notes if note]


def isotopologue_note(hit: Hit) -> str:
    if hit["abundance"] == 1:
        return ""
    listed = "is listed too" if hit["main_peak_listed"] else "is not listed"
    return f"{hit['abundance']:.0%} of its main peak, which {listed}"


def isomers_note(hits: list[Hit]) -> str:
    isomers, structures = hits[0]["isomers"], hits[0]["structures"]
    remarks = [f"{structures:,} distinct"] * (structures < isomers) + [f"{len(hits):,} shown"] * (len(hits) < isomers)
    return counted(isomers, "isomer") + f" ({', '.join(remarks)})" * bool(remarks)


def counted(count: int, noun: str) -> str:
    plural = f"{noun[:-1]}ies" if noun.endswith("y") else f"{noun}s"
    return f"{count:,} {noun if count == 1 else plural}"


def settings_line(lakes: Iterable[str], settings: Mapping[str, Any]) -> str:
    """What a report says of how it was made. It names a lake without its path, since it goes to other people."""
    values = {name: " ".join(value) if isinstance(value, tuple) else value for name, value in settings.items()}
    given = [f"{name.replace('_', ' ')} {value}" for name, value in values.items() if value or value == 0]
    return "; ".join([f"Lake {', '.join(PurePosixPath(lake).name for lake in lakes)}", *given])


def printable(text: str | None) -> str:
    """A name in a file must not be able to send commands to a terminal."""
    return "".join(character if character.isprintable() else " " for character in text or "")
