"""Structures for records that have none, from compound lists. Libraries from instrument software seldom hold any."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from screening.chem.structures import Structure, standardise
from screening.ei.parallel import spread
from screening.ei.recovery import without_claim
from screening.errors import Rejected
from screening.formats.compounds import read_compounds
from screening.formats.spectra.fields import column_for

AMBIGUOUS = "several structures of that name or CAS number"

_CAS = re.compile(r"0*([1-9]\d{1,6})-?(\d\d)-?(\d)")


class NamedStructures:
    def __init__(self, sources: Iterable[str | Path] = ()) -> None:
        self._texts: list[str] = []
        self._by_cas: dict[str, set[str]] = defaultdict(set)
        self._by_name: dict[str, set[str]] = defaultdict(set)
        for table in (table for source in sources for table in read_compounds(source)):
            cas_columns = [name for name in table.column_names if column_for(name) == "cas"]
            for row in table.select(["input", "id", "name", *cas_columns]).to_pylist():
                if text := row["input"]:
                    self._texts.append(text)
                    # Without its hyphens, an id could be anybody's number.
                    for cas in [row["id"]] * ("-" in (row["id"] or "")) + [row[name] for name in cas_columns]:
                        self._by_cas[_cas(cas)].add(text)
                    for name in row["name"], row["id"]:
                        self._by_name[_name(name)].add(text)
        for index in self._by_cas, self._by_name:
            index.pop("", None)

    def find(self, fields: Mapping[str, str | None]) -> Structure:
        """By a record's InChIKey, else its CAS number, its name, or its name without the derivative."""
        name = fields["name"] or ""
        for texts in (
            self._by_key.get(first_block(fields["inchikey"])) if fields["inchikey"] else None,
            self._by_cas.get(_cas(fields["cas"])),
            self._by_name.get(_name(name)),
            self._by_name.get(_name(without_claim(name))),
        ):
            found = {}
            for text in sorted(texts or ()):
                with suppress(Rejected):
                    structure = standardise(text)
                    found[key_of(structure)] = structure
            if len(found) > 1:
                raise Rejected(AMBIGUOUS)
            if found:
                return found.popitem()[1]
        raise Rejected("no structure")

    @cached_property
    def _by_key(self) -> dict[str, set[str]]:
        return {key_of(each): {each.smiles} for each in spread(standardise, self._texts) if each}


def key_of(structure: Structure) -> str:
    """What stereoisomers share."""
    return first_block(structure.inchikey) if structure.inchikey else structure.smiles


def first_block(inchikey: str) -> str:
    return inchikey.upper().removeprefix("INCHIKEY=")[:14]


def _cas(value: object) -> str:
    number = _CAS.fullmatch(str(value).strip())
    return "".join(number.groups()) if number else ""


def _name(text: str | None) -> str:
    """A name without a letter is a row's number, which means nothing in another file."""
    name = " ".join((text or "").casefold().split()).rstrip(" ,;_()[]-")
    return name if any(map(str.isalpha, name)) else ""
