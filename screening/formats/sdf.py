"""SD files, split into records without reading the chemistry."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from screening.formats.text import broken

MAX_RECORD = 1 << 24  # characters

MOLBLOCK_END = re.compile(r"\nM  END *\n")
_RECORD_END = re.compile(r"\n\$\$\$\$[ \t]*(?=\n)")
# A value ends at the next header, which after an empty line need have no name.
_FIELD = re.compile(r"\n>[^<\n]*+<(.+)>.*+((?:\n(?!>[^<\n]*+<.+>| *\n>).*+)*+)")
_COUNTS = re.compile(r"^.*V[23]000 *$", re.MULTILINE)
_NO_ATOMS = re.compile(r"\n  0  0.*\nM  END|\nM  V30 COUNTS 0 ")


class SdfRecord(NamedTuple):
    line: int
    molblock: str
    data: str  # from the line break that ends the molblock

    @property
    def title(self) -> str:
        return self.molblock.partition("\n")[0].strip()

    @property
    def has_atoms(self) -> bool:
        return not _NO_ATOMS.search(self.molblock)

    def fields(self) -> list[tuple[str, str]]:
        return [(name.strip(), value.strip()) for name, value in _FIELD.findall(self.data)]


def sdf_records(text: Iterable[str], source: str) -> Iterator[SdfRecord]:
    # Each piece starts with the line break before it, so that an empty title keeps its line.
    line, rest = 1, "\n"
    for block in text:
        *pieces, rest = _RECORD_END.split(rest + block)
        for piece in pieces:
            if piece.strip():
                yield _record(piece[1:] + "\n", line, source)
            line += piece.count("\n") + 1
        if len(rest) > MAX_RECORD:
            raise broken(source, line, f"the record is over {MAX_RECORD:,} characters. End each with $$$$")
    if rest.strip():
        yield _record(rest[1:], line, source)


def _record(text: str, line: int, source: str) -> SdfRecord:
    molblock_end = MOLBLOCK_END.search(text)
    end = molblock_end.end() if molblock_end else len(text)
    if MOLBLOCK_END.search(text, end) and not _FIELD.search(text, end - 1):
        raise broken(source, line, "two structures have no $$$$ between them. End each record with $$$$")
    molblock = text[:end]
    # The format is positional, so blank lines between records would move the counts off the fourth line.
    if molblock[0] == "\n" and (counts := _COUNTS.search(molblock)):
        surplus = max(molblock.count("\n", 0, counts.start()) - 3, 0)
        molblock = molblock[:surplus].lstrip("\n") + molblock[surplus:]
    return SdfRecord(line, molblock, text[end - 1 :])
