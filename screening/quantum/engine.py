"""Import an engine of the extra `quantum`, or say how to get it."""

from importlib import import_module
from types import ModuleType

from screening.errors import ScreeningError


def require(module: str) -> ModuleType:
    try:
        return import_module(module)
    except ModuleNotFoundError as missing:
        raise ScreeningError(
            f"quantum chemistry needs {missing.name}, which is not installed: pip install 'ms-screening[quantum]'"
        ) from None
