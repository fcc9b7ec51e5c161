"""The failures that users are meant to see."""

# By the packages' own names, which hold however this one was installed.
EXTRAS = {"quantum": "pyscf tblite", "s3": "s3fs"}


class ScreeningError(Exception):
    """A mistake in the input, the settings or the lake. Its message is one line: the cause and the remedy."""


class Rejected(Exception):
    """One row cannot be used, and the run goes on. Its message is `kind` or `kind: detail`."""


def missing_extra(extra: str, needed_by: str) -> ScreeningError:
    return ScreeningError(f"{needed_by} needs the extra {extra}: pip install {EXTRAS[extra]}")
