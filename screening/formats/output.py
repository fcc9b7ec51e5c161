"""The one way that a result file is written."""

import os
import secrets
import shutil
import sys
import tempfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

import pyarrow as pa

from screening.errors import ScreeningError
from screening.formats.text import COMPRESSIONS, FilePath, extension, label
from screening.object_storage import is_url, reaching, request

STDOUT = "-"

Target = FilePath | IO[bytes]


def check_output(path: FilePath, overwrite: bool = False) -> None:
    """Refuse now what `output` would refuse, before the work of computing a result."""
    if path == STDOUT:
        return
    if is_url(path):
        with suppress(FileNotFoundError):
            request("head_object", label(path))
            if not overwrite:
                raise _exists(path)
        return
    file = Path(path).expanduser()
    if file.is_dir():
        raise ScreeningError(f"{path} is a folder. Give the name of a file.")
    if file.is_file() and not overwrite:
        raise _exists(path)
    if not file.parent.is_dir():
        raise ScreeningError(f"Cannot write {path}: there is no folder {file.parent}. Create it first.")


@contextmanager
def output(target: Target, overwrite: bool = False) -> Iterator[IO[bytes]]:
    """A binary stream to a file that gets its name only once it is complete.

    It is compressed as the extension says. "-" is standard output, and an open stream is used as it is.
    """
    if not isinstance(target, str | os.PathLike):
        yield target
        return
    if target == STDOUT:
        sys.stdout.flush()
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
        return
    check_output(target, overwrite)
    file = Path(target).expanduser()
    compression = COMPRESSIONS.get(file.suffix.lower())
    staging = _uploaded(label(target), overwrite) if is_url(target) else _staged(file, overwrite)
    try:
        with staging as staged, staged.open("wb") as raw:
            if not compression:
                yield raw
                return
            with pa.CompressedOutputStream(raw, compression) as compressed:
                yield compressed
    except BrokenPipeError:
        raise
    except OSError as error:
        raise ScreeningError(f"Writing {target} failed: {error}. Check free space and permissions.") from error


def format_of(target: Target, known: Collection[str], asked: str | None) -> str:
    """The extension, one of `known`, that decides the format. A stream has the first unless told."""
    if asked:
        kind = "." + asked.lower().lstrip(".")
    elif isinstance(target, str | os.PathLike) and target != STDOUT:
        kind = extension(asked := label(target))
    else:
        kind = next(iter(known))
    if kind not in known:
        raise ScreeningError(f"Cannot tell the format of {asked}. End it in {', '.join(known)}.")
    return kind


@contextmanager
def _staged(file: Path, overwrite: bool) -> Iterator[Path]:
    if file.exists() and not file.is_file():  # a pipe or a device is written to, not replaced
        yield file
        return
    file = file.resolve()
    staged = file.with_name(f".{file.name[:50]}.{secrets.token_hex(4)}.part")
    try:
        staged.touch(exist_ok=False)
        if file.exists():
            shutil.copymode(file, staged)
        yield staged
        with staged.open("rb") as written:
            os.fsync(written.fileno())
        if not overwrite:
            try:
                file.touch(exist_ok=False)  # claim the name, which someone may have taken meanwhile
            except FileExistsError:
                raise _exists(file) from None
        staged.replace(file)
    finally:
        staged.unlink(missing_ok=True)


@contextmanager
def _uploaded(url: str, overwrite: bool) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        yield (staged := Path(folder, "result"))
        try:
            with reaching(url) as files:
                files.put_file(str(staged), url, mode="overwrite" if overwrite else "create")
        except FileExistsError:
            raise _exists(url) from None


def _exists(path: FilePath) -> ScreeningError:
    return ScreeningError(f"{path} exists already. Choose another name, or pass --overwrite.")
