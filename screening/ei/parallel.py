"""Spread RDKit's work on long lists over the cores, which threads cannot do."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import TypeVar

from joblib import Parallel, delayed

from screening.errors import Rejected

_BLOCK = 256
# Fewer items are done before the processes would have started.
FEWEST_TO_SPREAD = 4096
Item = TypeVar("Item")
Result = TypeVar("Result")
Failures = tuple[type[Exception], ...]


def spread(
    function: Callable[[Item], Result], items: Sequence[Item], failures: Failures = ()
) -> Iterator[Result | None]:
    """`map`, with None for each item that the function rejects, or on which it raises one of `failures`."""
    blocks = (items[first : first + _BLOCK] for first in range(0, len(items), _BLOCK))
    parallel = Parallel(-1 if len(items) >= FEWEST_TO_SPREAD else 1, return_as="generator")
    for results in parallel(delayed(_attempts)(function, block, failures) for block in blocks):
        yield from results


def _attempts(function: Callable[[Item], Result], items: Sequence[Item], failures: Failures) -> list[Result | None]:
    results: list[Result | None] = [None] * len(items)
    for index, item in enumerate(items):
        with suppress(Rejected, *failures):
            results[index] = function(item)
    return results
