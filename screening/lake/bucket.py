"""A lake's file operations on S3."""

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass
from typing import IO, Any

from screening.errors import ScreeningError
from screening.lake.lease import leased
from screening.lake.store import Store
from screening.object_storage import CONNECTIONS, address, open_object, reaching, request
from screening.threads import Item, Result, overlapped

# S3 has no folders, so this object shows that one was made.
_MADE = ".folder"


@dataclass(frozen=True)
class Bucket(Store):
    """It holds its URL alone, so that no credentials travel with it to a worker."""

    root: str

    def url(self, key: str) -> str:
        return f"{self.root}/{key}"

    def exists(self, key: str) -> bool:
        try:
            request("head_object", self.url(key))
        except FileNotFoundError:
            return False
        return True

    def names(self, folder: str) -> list[str]:
        return sorted(name for name in self.versions(folder) if name and name[0] != ".")

    def versions(self, folder: str, **how: Any) -> dict[str, str]:
        """For each name in a folder, a tag that changes with its content. One request gives a thousand."""
        bucket, prefix = address(self.url(folder).rstrip("/") + "/").values()
        arguments = {"Bucket": bucket, "Prefix": prefix, "Delimiter": "/"} | how
        found: dict[str, str] = {}
        while True:
            with reaching(self.root) as files:
                page: dict[str, Any] = files.call_s3("list_objects_v2", **arguments)
            found |= {each["Key"][len(prefix) :]: each["ETag"].strip('"') for each in page.get("Contents", ())}
            found |= {each["Prefix"][len(prefix) : -1]: "" for each in page.get("CommonPrefixes", ())}
            if not page["IsTruncated"]:
                return found
            arguments["ContinuationToken"] = page["NextContinuationToken"]

    def read(self, key: str) -> bytes:
        with reaching(self.url(key)) as files:
            return files.cat_file(self.url(key))

    def open(self, key: str) -> IO[bytes]:
        return open_object(self.url(key), 1 << 14)

    def make_folder(self, key: str) -> None:
        self.stage(f"{key}/{_MADE}", b"")

    def stage(self, key: str, content: bytes) -> None:
        request("put_object", self.url(key), Body=content)

    def create(self, key: str, content: bytes) -> None:
        """Write if there is nothing yet, or raise FileExistsError."""
        for pause in 0.1, 0.5, 2, 0:
            try:
                request("put_object", self.url(key), Body=content, IfNoneMatch="*")
            except BlockingIOError:  # Another write of this key is under way, and may yet fail.
                time.sleep(pause)
            else:
                return
        raise ScreeningError(f"The object store stays busy with {self.url(key)}: run the same command again.")

    def claim(self, staged: str, key: str) -> None:
        content, _ = self.map(self.read, [staged, f"{staged.rpartition('/')[0]}/{_MADE}"])
        self.create(key, content)

    def move(self, staged: str, key: str) -> None:
        try:
            request("copy_object", self.url(key), CopySource=address(self.url(staged)))
        except ScreeningError:
            request("head_object", self.url(staged))  # Servers have several names for a source that is gone.
            raise
        self.remove(staged)

    def remove(self, key: str) -> None:
        with suppress(FileNotFoundError):
            request("delete_object", self.url(key))

    def remove_folder(self, key: str) -> None:
        self.each(self.remove, [f"{key}/{name}" for name in self.versions(key, Delimiter="")])

    def locked(self) -> AbstractContextManager[Callable[[], None]]:
        return leased(self)

    def map(self, function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        return overlapped(function, items, CONNECTIONS)
