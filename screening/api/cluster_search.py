"""A search whose partitions are shared out among Dask workers."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

from screening.api.collection import Collection
from screening.api.filters import Filters
from screening.api.library import Library
from screening.api.search import Task
from screening.lake.catalog import Catalog
from screening.lake.reader import Reader
from screening.lake.store import Location
from screening.pipeline.cluster import connect
from screening.pipeline.search import search_shares
from screening.search.best import Best


@contextmanager
def on_cluster(scheduler: str, parts: Collection) -> Iterator[Callable[[Task], Best]]:
    paths = [library.reader.catalog.store.root for library in parts.libraries]
    with connect(scheduler, None, paths) as client:
        yield lambda task: search_shares(
            client, partial(_search_share, task, paths, parts.filters, parts.retention), parts.partitions
        )


def _search_share(
    task: Task, paths: list[Location], filters: Filters | None, retention: bool, partitions: list[tuple[int, int]]
) -> Best:
    libraries = [Library(Reader(Catalog(path))) for path in paths]
    return task.run(Collection(libraries, partitions, filters, retention, one_off=False, threads=1))
