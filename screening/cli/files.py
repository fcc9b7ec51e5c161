"""The further files that a command may be asked to write."""

from collections.abc import Collection

from screening.errors import ScreeningError


def check_file(path: str | None, formats: Collection[str], overwrite: bool) -> None:
    """Refuse a wrong extension or a name in use before the work, not after it."""
    from screening.formats.output import check_output, format_of

    if path == "-" and ".csv" not in formats:
        raise ScreeningError(f"A report or a plot needs a file: give a name that ends in {next(iter(formats))}.")
    if path:
        format_of(path, formats, None)
        check_output(path, overwrite)
