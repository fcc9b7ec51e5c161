"""The folders that a training writes to."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from screening.errors import ScreeningError


@contextmanager
def creating(*folders: Path) -> Iterator[None]:
    """Make the folders, and have their first files written, so that a bad place is refused before the work."""
    try:
        for folder in folders:
            folder.mkdir(parents=True, exist_ok=True)
        yield
    except OSError as error:
        place = error.filename or folders[0]
        raise ScreeningError(f"Cannot write to {place}: {error.strerror}. Choose another folder.") from None
