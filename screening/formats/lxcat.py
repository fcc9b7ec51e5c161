"""LXCat files, which BOLSIG+ and other Boltzmann solvers read."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from screening.errors import ScreeningError
from screening.formats.arrays import number_array
from screening.formats.strings import TEXT, concatenated
from screening.formats.text import FilePath, broken, open_bytes

LXCAT_FORMATS = (".txt", ".lxcat", ".dat")
LARGEST_SET = 1 << 28
IONIZATION = "IONIZATION"

_KEYWORD = re.compile(rb"(?:\xef\xbb\xbf)?\s*(ELASTIC|EFFECTIVE|MOMENTUM|EXCITATION|ROTATION|ATTACHMENT|IONIZATION)\s*")
_DASHES = "-" * 29
_LONGEST_COMMENT = 240

# A number such as 1.234567e-20 is three words of four characters, which are looked up.
_HEADS = np.array([b"%.2f" % (digits / 100) for digits in range(1000)])
_TAILS = np.array([b"%04d" % digits for digits in range(10_000)])
_EXPONENTS = np.array([b"e%+03d" % power for power in range(-99, 100)])
_SCALES = 10.0 ** (6 - np.arange(-99, 100))
_POINT = b" 0.000000e+00\t0.000000e+00\n"


def ionization_blocks(
    target: pa.Array,
    products: pa.Array,
    comments: pa.Array,
    start: NDArray[np.int64],
    energies: NDArray[np.float64],
    sigma_m2: NDArray[np.float64],
) -> pa.Array:
    """Each block's text, after an empty line. `products` are such as "CF3^+ + F", and `comments` whole lines.

    Block i has the points start[i]:start[i + 1], and the first of them is its threshold.
    """
    points = np.tile(np.frombuffer(_POINT, np.uint8), (len(energies), 1))
    _write_numbers(energies, points[:, 1:13])
    _write_numbers(sigma_m2, points[:, 14:26])
    return concatenated(
        *("\nIONIZATION\n", target, " -> ", products, "\n"),
        _texts(points[start[:-1], :13], np.arange(len(start))),
        *("\nSPECIES: e / ", target),
        *("\nPROCESS: E + ", target, " -> E + E + ", pc.replace_substring(products, "^", ""), ", Ionization"),
        *("\nPARAM.:  E = ", number_array(energies[start[:-1]]).cast(TEXT), " eV\n"),
        comments,
        f"COLUMNS: Energy (eV) | Cross section (m2)\n{_DASHES}\n",
        _texts(points, start),
        f"{_DASHES}\n",
    )


def comment_lines(texts: pa.Array) -> pa.Array:
    """Each as one short line of ASCII, without the dashes that start a table. A null stays null."""
    if pc.any(pc.match_substring_regex(texts, "[^ -~]|-----")).as_py():
        for pattern, harmless in (r"\s+", " "), ("[^ -~]", "?"), ("-{5,}", "-"):
            texts = pc.replace_substring_regex(texts, pattern, harmless)
    short = pc.binary_slice(texts.cast(pa.large_binary()), 0, _LONGEST_COMMENT).view(TEXT)
    return concatenated("COMMENT: ", short, "\n")


def _write_numbers(values: NDArray[np.float64], out: NDArray[np.uint8]) -> None:
    """As "%.6e" would, twenty times as fast. What is below 1e-99 is written as zero."""
    is_zero = values < 1e-99
    # What rounds up to the next power of ten counts as that power.
    power = (np.log10(np.where(is_zero, 1, values * (1 + 5.001e-8))) + 99).astype(np.intp)
    head, tail = np.divmod(np.rint(values * _SCALES[power]).astype(np.int32), 10_000)
    words = out.view("S4")
    words[:, 0], words[:, 1], words[:, 2] = _HEADS[head], _TAILS[tail], _EXPONENTS[power]


def _texts(lines: NDArray[np.uint8], start: NDArray[np.int64]) -> pa.Array:
    return pa.LargeStringArray.from_buffers(len(start) - 1, pa.py_buffer(start * lines.shape[1]), pa.py_buffer(lines))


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

    def with_ionization(self, new: Mapping[str, Sequence[str]]) -> bytes:
        """These targets' new blocks stand where their first ionization block stood, or else after their last block."""
        lines = self.lines.copy()
        ending = b"\r\n" if lines[0].endswith(b"\r\n") else b"\n"
        for target, blocks in new.items():
            added = "".join(blocks).removeprefix("\n").encode().replace(b"\n", ending)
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
