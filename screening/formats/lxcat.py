"""LXCat files, which BOLSIG+ and other Boltzmann solvers read."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from screening.errors import ScreeningError
from screening.formats.text import FilePath, broken, open_bytes

LXCAT_FORMATS = (".txt", ".lxcat", ".dat")
LARGEST_SET = 1 << 28
IONIZATION = "IONIZATION"

_KEYWORD = re.compile(rb"(?:\xef\xbb\xbf)?\s*(ELASTIC|EFFECTIVE|MOMENTUM|EXCITATION|ROTATION|ATTACHMENT|IONIZATION)\s*")
_DASHES = "-" * 29


class Ionization(NamedTuple):
    products: str  # Such as "CF3^+ + F".
    threshold: float
    comments: Sequence[str]
    energies: NDArray[np.float64]
    sigma_m2: NDArray[np.float64]

    def block(self, target: str) -> str:
        lines = [
            IONIZATION,
            f"{target} -> {self.products}",
            f" {self.threshold:.6e}",
            f"SPECIES: e / {target}",
            f"PROCESS: E + {target} -> E + E + {self.products.replace('^', '')}, Ionization",
            f"PARAM.:  E = {self.threshold:g} eV",
            *(f"COMMENT: {_harmless(comment)}" for comment in self.comments),
            "COLUMNS: Energy (eV) | Cross section (m2)",
            _DASHES,
            *map(" %.6e\t%.6e".__mod__, zip(self.energies.tolist(), self.sigma_m2.tolist(), strict=True)),
            _DASHES,
        ]
        return "\n".join(lines) + "\n"


class Block(NamedTuple):
    kind: str
    target: str
    lines: range


@dataclass(frozen=True)
class CrossSectionSet:
    """A user's file. It stays bytes, so that whatever is not replaced is copied exactly."""

    lines: list[bytes]
    blocks: list[Block]

    @classmethod
    def read(cls, path: FilePath) -> "CrossSectionSet":
        with open_bytes(path) as stream:
            content = stream.read(LARGEST_SET + 1)
        if len(content) > LARGEST_SET:
            raise ScreeningError(f"{path} is over {LARGEST_SET >> 20} MB: give a set with only the plasma's species.")
        lines = content.splitlines(keepends=True)
        if not (blocks := list(_blocks(lines, str(path)))):
            raise ScreeningError(f"{path} holds no LXCat cross sections: give a text file as BOLSIG+ reads it.")
        return cls(lines, blocks)

    @property
    def targets(self) -> list[str]:
        return list(dict.fromkeys(block.target for block in self.blocks))

    def with_ionization(self, new: Mapping[str, Sequence[Ionization]]) -> bytes:
        """These targets' new blocks stand where their first ionization block stood, or else after their last block."""
        lines = self.lines.copy()
        ending = b"\r\n" if lines[0].endswith(b"\r\n") else b"\n"
        for target, processes in new.items():
            text = "\n".join(process.block(target) for process in processes)
            added = text.encode(errors="surrogateescape").replace(b"\n", ending)
            own = [block for block in self.blocks if block.target == target]
            old = [block for block in own if block.kind == IONIZATION]
            for block in old:
                lines[block.lines.start : block.lines.stop] = [b""] * len(block.lines)
            if old:
                lines[old[0].lines[0]] = added
            else:
                last = own[-1].lines[-1]
                lines[last] = lines[last].rstrip(b"\r\n") + 2 * ending + added
        return b"".join(lines)


def _blocks(lines: list[bytes], source: str) -> Iterator[Block]:
    kind, start, rules = None, 0, 0
    for number, line in enumerate(lines):
        keyword = _KEYWORD.fullmatch(line)
        if keyword and kind:
            break
        if keyword:
            kind, start, rules = keyword[1].decode(), number, 0
        elif kind and line.lstrip().startswith(b"-----") and (rules := rules + 1) == 2:
            target = re.split(rb"<?->", lines[start + 1])[0].strip()
            yield Block(kind, target.decode(errors="surrogateescape"), range(start, number + 1))
            kind = None
    if kind:
        raise broken(source, start + 1, f"the {kind} block has no table between two lines of dashes. Complete it")


def _harmless(text: str) -> str:
    """One short line of ASCII, without the dashes that start a table."""
    return re.sub("-{5,}", "-", " ".join(text.encode("ascii", "replace").decode().split()))[:240]
