"""Predict EI mass spectra, CIMS response and ionization cross sections for millions of compounds."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from screening.errors import ScreeningError
from screening.version import __version__

if TYPE_CHECKING:
    from screening import search
    from screening.api.lake import Lake, open_lake
    from screening.api.models import evaluate
    from screening.api.peaks.lookup import assign
    from screening.api.predict import predict
    from screening.api.run import run
    from screening.report.notebook import show
    from screening.report.training import train

__all__ = [
    "Lake",
    "ScreeningError",
    "__version__",
    "assign",
    "evaluate",
    "open_lake",
    "predict",
    "run",
    "search",
    "show",
    "train",
]

# Each verb is imported when first used, so that a look-up never loads torch or Dask.
_MODULES = {
    "Lake": "api.lake",
    "assign": "api.peaks.lookup",
    "evaluate": "api.models",
    "open_lake": "api.lake",
    "predict": "api.predict",
    "run": "api.run",
    "search": "search",
    "show": "report.notebook",
    "train": "report.training",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'screening' has no attribute {name!r}")
    module = import_module(f"screening.{_MODULES[name]}")
    return module if name == "search" else getattr(module, name)


def __dir__() -> list[str]:
    return __all__
