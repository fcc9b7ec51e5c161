"""Local copies of what cannot be used from S3 directly: search indexes and users' models."""

import os
import shutil
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from screening.lake.records import checksum

_KEPT_SECONDS = 30 * 86_400
# A copy is dated back, so that any later write to it shows.
_UNTOUCHED = 10**9


def folder(name: str) -> Path:
    """The folder for one lake's indexes, or for one model."""
    caches = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return caches / "screening/s3" / checksum(name.encode())[:32]


def mark_used(used: Path) -> None:
    """Also remove the copies that nobody has used for a month."""
    used.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    used.mkdir(exist_ok=True)
    used.touch()
    for other in used.parent.iterdir():
        with suppress(OSError):
            if other.stat().st_mtime < time.time() - _KEPT_SECONDS:
                shutil.rmtree(other)


def fetched(path: Path, download: Callable[[], bytes]) -> Path:
    """Several processes may fetch one file at once."""
    with suppress(FileNotFoundError):
        if path.stat().st_mtime == _UNTOUCHED:
            return path
    content = download()
    if not path.parent.exists():
        mark_used(path.parent)
    with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
        with (staged := Path(scratch, path.name)).open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        os.utime(staged, (time.time(), _UNTOUCHED))
        return staged.replace(path)
