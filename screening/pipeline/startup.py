"""A quicker start for processes that are ours alone: the commands, local workers and their subprocesses."""

import gc
import sys
from typing import Any


class _WithoutPandas:
    @staticmethod
    def find_spec(name: str, *_: Any, **__: Any) -> None:
        if name == "pandas":
            raise ModuleNotFoundError(name)


def spare_pandas() -> None:
    """Arrow imports pandas at its first conversion, only to ask whether it was handed a Series.

    That is a seventh of a cold prediction. Having found none it asks no more, so it must never be handed one.
    """
    import pyarrow as pa

    sys.meta_path.insert(0, _WithoutPandas)
    try:
        pa.array([0])
    finally:
        sys.meta_path.remove(_WithoutPandas)


def dask_setup(worker: object = None) -> None:
    """Dask calls this in a worker that preloads the module."""
    gc.set_threshold(50_000)  # Imports make many objects and no garbage.
    spare_pandas()
