"""Scores, the index and exact top-k, on arrays alone.

`screening.search(lakes, queries, ...)` is also the verb: see `screening.Lake.search` for its options.
"""

import sys
from importlib import import_module
from types import ModuleType
from typing import Any


class _AlsoTheVerb(ModuleType):
    """Importing any module here binds the name `screening.search` to this package, which would hide a function."""

    def __call__(self, lakes: Any, queries: Any, **options: Any) -> Any:
        return import_module("screening.api.search").search(lakes, queries, **options)


sys.modules[__name__].__class__ = _AlsoTheVerb
