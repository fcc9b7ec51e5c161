"""A partition as a search sees it."""

from collections.abc import Hashable
from dataclasses import dataclass

from screening.search.index import Index
from screening.search.rescoring import Selection


@dataclass(slots=True)
class Part:
    name: Hashable  # the same name always means the same index
    index: Index
    selection: Selection
