"""How long work says where it is. `api.progress` shows it."""

from collections.abc import Callable

# Takes the step's name, the count done, and the total if that is known.
Progress = Callable[[str, int, int | None], None]


def unreported(step: str, done: int, total: int | None) -> None:
    """The `Progress` of work that nobody watches."""
