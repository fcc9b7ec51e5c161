"""The release number, apart from the package so that any layer may import it."""

__version__ = "0.1.0"
