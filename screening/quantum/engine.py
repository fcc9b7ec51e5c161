"""Import an engine of the extra `quantum`, or say how to get it."""

import os
import sys
from importlib import import_module
from types import ModuleType

from screening.errors import missing_extra

_KERNELS = "OPENBLAS_CORETYPE"


def require(module: str) -> ModuleType:
    try:
        if module.startswith("pyscf") and "pyscf" not in sys.modules:
            _load_pyscf()
        return import_module(module)
    except ModuleNotFoundError:
        raise missing_extra("quantum", "Quantum chemistry") from None


def _load_pyscf() -> None:
    """Its wheels hold an OpenBLAS of 2018, which takes a newer processor for a very old one unless it is told."""
    import scipy.linalg  # noqa: F401  Its own OpenBLAS must choose first.
    from numpy._core._multiarray_umath import __cpu_features__ as features

    tell = _KERNELS not in os.environ and features.get("AVX2") and features.get("FMA3")
    if tell:
        os.environ[_KERNELS] = "Haswell"
    try:
        import_module("pyscf")
    finally:
        if tell:
            del os.environ[_KERNELS]
