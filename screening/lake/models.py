"""The lake's copies of users' models, since workers read only the lake."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

from screening.lake import layout, records
from screening.lake.store import Folder, Store


@dataclass(frozen=True)
class KeptModel:
    """`Path(model)` is its folder on this machine, into which it is fetched if the lake is on S3."""

    store: Store
    digest: str

    def __str__(self) -> str:
        return f"{self.store.root}/{layout.model(self.digest)}"

    def __fspath__(self) -> str:
        if isinstance(self.store, Folder):
            return str(self)
        from screening.lake import copies

        copies.mark_used(folder := copies.folder(self.digest))
        for key, checksum in self.checksums().items():
            copies.fetched(folder / Path(key).name, partial(records.read_checked, self.store, key, checksum))
        return str(folder)

    def checksums(self) -> dict[str, str]:
        return records.load(records.ModelFiles, self.store, layout.model_files(self.digest)).checksums
