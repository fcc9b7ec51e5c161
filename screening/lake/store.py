"""The few file operations that a lake's guarantees rest on."""

import fcntl
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from screening.errors import ScreeningError
from screening.lake import layout


@dataclass(frozen=True)
class Store:
    """A folder whose files are named by keys such as `tables/ions/000003.parquet`."""

    root: Path

    @classmethod
    def at(cls, location: str | Path) -> "Store":
        if "://" in str(location):
            raise ScreeningError(f"{location} is a URL: give a folder on a local or shared file system.")
        return cls(Path(location).expanduser().resolve())

    def path(self, key: str) -> Path:
        return self.root / key

    def exists(self, key: str) -> bool:
        return self.path(key).exists()

    def names(self, folder: str) -> list[str]:
        """Without the hidden files that file managers leave behind."""
        try:
            return sorted(name for name in os.listdir(self.path(folder)) if name[0] != ".")  # noqa: PTH208
        except FileNotFoundError:
            return []

    def read(self, key: str) -> bytes:
        return self.path(key).read_bytes()

    def make_folder(self, key: str) -> None:
        self.path(key).mkdir(parents=True, exist_ok=True)

    def stage(self, key: str, content: bytes) -> None:
        """Write durably into a folder that must exist."""
        with self.path(key).open("xb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())

    def claim(self, staged: str, key: str) -> None:
        """Make a staged file appear whole at `key`, or raise FileExistsError."""
        self.path(key).parent.mkdir(parents=True, exist_ok=True)
        os.link(self.path(staged), self.path(key))

    def move(self, staged: str, key: str) -> None:
        self.path(key).parent.mkdir(parents=True, exist_ok=True)
        self.path(staged).replace(self.path(key))

    def remove(self, key: str) -> None:
        if self.path(key).is_dir():
            shutil.rmtree(self.path(key))
        else:
            self.path(key).unlink(missing_ok=True)

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keep a second run out. The lock ends with its process, however that ends."""
        with self.path(layout.LOCK).open("a") as file:
            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise ScreeningError(f"Another run is writing {self.root}: wait for it, or stop it.") from None
            yield
