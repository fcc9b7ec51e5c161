"""Files, S3 objects and standard input as streams of bytes or of whole lines."""

import io
import os
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

import pyarrow as pa

from screening.errors import ScreeningError
from screening.object_storage import checked, is_url, open_object

STDIN = "-"
MAX_LINE = 1 << 20  # characters; also the size of a block, so that only its first and last lines can be longer
COMPRESSIONS = {".gz": "gzip", ".tgz": "gzip", ".bz2": "bz2", ".zst": "zstd"}
_FETCHED = 1 << 22  # bytes in one request to S3

FilePath = str | os.PathLike[str]


def label(path: FilePath) -> str:
    """What messages call a source."""
    if is_url(path):
        return checked(str(path))
    return "standard input" if path == STDIN else os.fspath(path)


def extension(path: FilePath) -> str:
    """The lower-case extension under any compression: ".sdf" for "a.SDF.gz"."""
    name = Path(os.fspath(path).lower())
    if name.suffix == ".tgz":
        return ".tar"
    return name.with_suffix("").suffix if name.suffix in COMPRESSIONS else name.suffix


@contextmanager
def open_bytes(path: FilePath) -> Iterator[IO[bytes]]:
    """Open a file or an S3 object, decompressed as its extension says, or standard input for "-"."""
    if path == STDIN:
        yield sys.stdin.buffer
        return
    file = Path(path).expanduser()
    try:
        raw = open_object(label(path), _FETCHED) if is_url(path) else file.open("rb")
    except OSError as error:
        raise ScreeningError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    with raw:
        compression = COMPRESSIONS.get(file.suffix.lower())
        try:
            yield pa.CompressedInputStream(raw, compression) if compression else raw
        except OSError as error:
            raise ScreeningError(f"{path} is damaged or cut short ({error}). Copy it again.") from None


def blocks(stream: IO[bytes], source: str, errors: str = "strict") -> Iterator[str]:
    """UTF-8 text in blocks of whole lines, each line ended by "\\n"."""
    text = io.TextIOWrapper(stream, encoding="utf-8-sig", errors=errors)
    not_text = f"{source} is not UTF-8 text. Save it as UTF-8; if it is compressed, name it .gz or unpack it."
    lines = 0
    try:
        while block := text.read(MAX_LINE):
            if "\0" in block:
                raise ScreeningError(not_text)
            last_line = block.rfind("\n") + 1
            block += text.readline(MAX_LINE + 1) if last_line < len(block) else ""
            if len(block) - last_line > MAX_LINE + 1:
                line = lines + block.count("\n", 0, last_line) + 1
                raise broken(source, line, f"the line is over {MAX_LINE:,} characters. Check the line breaks")
            lines += block.count("\n")
            yield block if block.endswith("\n") else block + "\n"
    except UnicodeDecodeError:
        raise ScreeningError(not_text) from None
    finally:
        if not text.closed:
            text.detach()  # the stream is the caller's to close


def lines(text: Iterable[str]) -> Iterator[str]:
    """The lines of blocks, without their ends."""
    for block in text:
        yield from block[:-1].split("\n")


def broken(source: str, line: int, problem: str) -> ScreeningError:
    """The error for a fault at a known place."""
    return ScreeningError(f"{source}, line {line}: {problem}.")


def excerpt(text: str) -> str:
    """Users' text, quoted and short enough for a one-line message."""
    text = text.strip()
    return repr(text if len(text) <= 60 else text[:57] + "...")


def letters(name: str) -> str:
    """A name without case, spaces or punctuation, for comparing."""
    return re.sub(r"[\W_]", "", name.lower())
