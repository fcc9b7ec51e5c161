"""The few file operations that a lake's guarantees rest on, and how a folder does them."""

import fcntl
import os
import shutil
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from screening.errors import ScreeningError
from screening.lake import layout
from screening.object_storage import checked, is_url
from screening.threads import Item, Result

Location = str | Path


class Store(ABC):
    """Files named by keys such as `tables/ions/000003.parquet`. A missing one raises FileNotFoundError."""

    root: Location

    @staticmethod
    def at(location: Location) -> "Store":
        if is_url(location):
            from screening.lake.bucket import Bucket

            return Bucket(checked(str(location)))
        return Folder(Path(location).expanduser().resolve())

    @abstractmethod
    def exists(self, key: str) -> bool: ...

    @abstractmethod
    def names(self, folder: str) -> list[str]:
        """Sorted, and without the hidden files that file managers leave behind."""

    @abstractmethod
    def read(self, key: str) -> bytes: ...

    @abstractmethod
    def open(self, key: str) -> IO[bytes]:
        """For a few small parts of a file."""

    @abstractmethod
    def make_folder(self, key: str) -> None: ...

    @abstractmethod
    def stage(self, key: str, content: bytes) -> None:
        """Write a new file durably."""

    @abstractmethod
    def claim(self, staged: str, key: str) -> None:
        """Make a staged file appear whole at `key`, or raise FileExistsError. Its folder must have been made."""

    @abstractmethod
    def move(self, staged: str, key: str) -> None:
        """Readers of `key` see the old content or the new."""

    @abstractmethod
    def remove(self, key: str) -> None:
        """It need not exist."""

    @abstractmethod
    def remove_folder(self, key: str) -> None: ...

    @abstractmethod
    def locked(self) -> AbstractContextManager[Callable[[], None]]:
        """Keep a second run out, until this process ends at the latest. Gives a check that the lock still holds."""

    @abstractmethod
    def map(self, function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        """Lazily and in order, with as many calls under way as suit the store."""

    def each(self, function: Callable[[Item], object], items: Iterable[Item]) -> None:
        for _ in self.map(function, items):
            pass

    def busy(self) -> ScreeningError:
        return ScreeningError(f"Another run is writing {self.root}: wait for it, or stop it.")


@dataclass(frozen=True)
class Folder(Store):
    root: Path

    def exists(self, key: str) -> bool:
        return (self.root / key).exists()

    def names(self, folder: str) -> list[str]:
        try:
            return sorted(name for name in os.listdir(self.root / folder) if name[0] != ".")  # noqa: PTH208
        except FileNotFoundError:
            return []

    def read(self, key: str) -> bytes:
        with self.open(key) as file:
            return file.read()

    def open(self, key: str) -> IO[bytes]:
        return open(f"{self.root}/{key}", "rb")  # noqa: PTH123  Making a Path costs as much as reading a marker.

    def make_folder(self, key: str) -> None:
        (self.root / key).mkdir(parents=True, exist_ok=True)

    def stage(self, key: str, content: bytes) -> None:
        try:
            with (self.root / key).open("xb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
        except OSError as error:
            error.filename = error.filename or str(self.root)  # A full disk does not say which it is.
            raise

    def claim(self, staged: str, key: str) -> None:
        os.link(self.root / staged, self._place(key))

    def move(self, staged: str, key: str) -> None:
        (self.root / staged).replace(self._place(key))

    def remove(self, key: str) -> None:
        (self.root / key).unlink(missing_ok=True)

    def remove_folder(self, key: str) -> None:
        with suppress(FileNotFoundError):
            shutil.rmtree(self.root / key)

    @contextmanager
    def locked(self) -> Iterator[Callable[[], None]]:
        """A folder that does not become a lake meanwhile is left as it was found."""
        existed = self.root.exists()
        with self._place(layout.LOCK).open("a") as file:
            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise self.busy() from None
            try:
                yield lambda: None
            finally:
                if not self.exists(layout.MANIFEST):
                    self.remove(layout.LOCK)
                    for made in [layout.INGESTING, layout.STAGING] + [""] * (not existed):
                        with suppress(OSError):
                            (self.root / made).rmdir()

    def map(self, function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        return map(function, items)

    def _place(self, key: str) -> Path:
        path = self.root / key
        path.parent.mkdir(parents=True, exist_ok=True)
        return path
