"""What a lake holds at one moment, from its JSON files alone."""

import re
from dataclasses import dataclass
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, cast

from screening.errors import ScreeningError
from screening.lake import commits, layout, records
from screening.lake.models import KeptModel
from screening.lake.records import DERIVATIVE_STAGES, PARSE, STAGES, Batch, Manifest, Marker
from screening.lake.store import Location, Store

if TYPE_CHECKING:
    from screening.lake.bucket import Bucket


@dataclass(frozen=True)
class Partition:
    number: int
    first_row: int
    rows: int
    batch: int
    label: str
    first_record: int  # Within its input, from 0.
    checksum: str = ""  # Of its raw records, so that a task need not read its whole batch's.


def is_lake(location: Location) -> bool:
    return Store.at(location).exists(layout.MANIFEST)


class Catalog:
    """Each property is read when first used and then stays as it is; open the lake again to see more."""

    def __init__(self, location: Location) -> None:
        self.store = Store.at(location)
        if not self.store.exists(layout.MANIFEST):
            raise ScreeningError(f"{location} is not a lake: give the folder that `screening run --out` made.")
        self.manifest = records.load(Manifest, self.store, layout.MANIFEST)
        self.staging = layout.staging(self.manifest.id)
        self.stages = [PARSE, *(stage for stage in STAGES if stage in self.manifest.stages)]

    def __getstate__(self) -> dict[str, Any]:
        """No listing travels with a task."""
        return {name: value for name, value in vars(self).items() if not hasattr(Catalog, name)}

    @cached_property
    def batches(self) -> list[Batch]:
        keys = map(layout.batch, range(len(self._numbered(layout.BATCHES))))
        return list(self.store.map(partial(records.load, Batch, self.store), keys))

    @cached_property
    def partitions(self) -> list[Partition]:
        """Indexed by their numbers."""
        size = self.manifest.partition_size
        return [
            Partition(number, number * size, min(size, batch.rows - start), index, batch.label, start, checksum)
            for index, batch in enumerate(self.batches)
            for number, start, checksum in zip(
                batch.partitions, range(0, batch.rows, size), batch.checksums, strict=True
            )
        ]

    @property
    def length(self) -> int:
        """Of the arrays: one past the last row."""
        return self.partitions[-1].first_row + self.partitions[-1].rows if self.partitions else 0

    @cached_property
    def committed(self) -> dict[str, list[int]]:
        """For each stage, the partitions whose files are all in place."""
        # Later stages are listed first, so that during a run none is seen without those that it rests on.
        marked = {stage: self._numbered(layout.markers(stage)) for stage in reversed(self.stages)}
        beyond = any(number >= len(self.partitions) for numbers in marked.values() for number in numbers)
        if beyond and not self.store.exists(following := layout.batch(len(self.batches))):
            raise records.damaged(self.store, following)
        unfinished = commits.unfinished(self.store, self.staging)
        return {
            stage: [
                number
                for number in marked[stage]
                if number < len(self.partitions) and (stage, number) not in unfinished
            ]
            for stage in self.stages
        }

    @cached_property
    def missing(self) -> dict[int, list[str]]:
        """For each partition that is not done, the stages that it lacks."""
        done = {stage: set(numbers) for stage, numbers in self.committed.items()}
        lacking = {
            partition.number: [
                stage for stage in self.stages_of(partition.number) if partition.number not in done[stage]
            ]
            for partition in self.partitions
        }
        return {number: stages for number, stages in lacking.items() if stages}

    @property
    def underived(self) -> list[int]:
        """The inputs whose derivatives are asked for and not yet listed."""
        if not self.manifest.derivatize:
            return []
        derived = {batch.derived_from for batch in self.batches}
        return [
            number for number, batch in enumerate(self.batches) if batch.derived_from is None and number not in derived
        ]

    @property
    def complete(self) -> bool:
        return bool(self.batches) and not self.missing and not self.underived

    @property
    def user_columns(self) -> list[str]:
        return list(dict.fromkeys(name for batch in self.batches for name in batch.columns))

    def stages_of(self, partition: int) -> list[str]:
        """Those that a partition has once it is done."""
        derived = self.batches[self.partitions[partition].batch].derived_from is not None
        return [stage for stage in self.stages if stage in DERIVATIVE_STAGES or not derived]

    def done(self, partition: int) -> list[str]:
        """The stages that a partition has now."""
        return [stage for stage in self.stages_of(partition) if stage not in self.missing.get(partition, ())]

    def marker(self, stage: str, partition: int) -> Marker:
        return records.load(Marker, self.store, layout.marker(stage, partition))

    def read_committed(self, stage: str, partition: int, key: str) -> bytes:
        return records.read_checked(self.store, key, self.marker(stage, partition).checksums.get(key))

    @cached_property
    def index_versions(self) -> dict[str, str]:
        """On S3, by which a search knows that its local copies are current."""
        return cast("Bucket", self.store).versions(layout.INDEX)

    def kept_model(self, digest: str) -> KeptModel | None:
        """The lake's copy of a user's model."""
        return KeptModel(self.store, digest) if self.store.exists(layout.model_files(digest)) else None

    def _numbered(self, folder: str) -> list[int]:
        """Without strays such as a file synchroniser's `3 (1).json`."""
        return sorted(int(name[:-5]) for name in self.store.names(folder) if re.fullmatch(r"\d+\.json", name))
