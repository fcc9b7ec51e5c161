"""The failures that users are meant to see."""


class ScreeningError(Exception):
    """A mistake in the input, the settings or the lake. Its message is one line: the cause and the remedy."""


class Rejected(Exception):
    """One row cannot be used, and the run goes on. Its message is `kind` or `kind: detail`."""
