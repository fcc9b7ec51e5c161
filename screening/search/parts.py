"""A partition as a search sees it."""

from collections.abc import Hashable
from typing import NamedTuple

from screening.search.index import Index
from screening.search.rescoring import Selection


class Part(NamedTuple):
    name: Hashable  # the same name always means the same index
    index: Index
    selection: Selection
