"""Loops that run as plain Python, or compiled by numba on demand.

Loading numba takes longer than a whole one-query search, so no module here imports it until it must.
"""

import hashlib
import logging
import threading
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

Function = TypeVar("Function", bound=Callable)

# Kernels allocate nothing, so they need no reference counts, which threads would fight over.
_OPTIONS: dict[str, Any] = {"error_model": "numpy", "_nrt": False}
_unregistered: list[Callable] = []
_compiled: dict[Callable, Callable] = {}
_lock = threading.Lock()


def kernel(function: Function) -> Function:
    """Mark a function that compiled code may call."""
    _unregistered.append(function)
    return function


def compiled(function: Function) -> Function:
    """The machine-code form of a kernel."""
    if function not in _compiled:
        with _lock:
            _compiled.setdefault(function, _compile(function))
    return _compiled[function]  # type: ignore[return-value]


def _compile(function: Callable) -> Callable:
    import numba.extending

    _announce_compiling()
    while _unregistered:
        numba.extending.register_jitable(**_OPTIONS)(_unregistered.pop())
    # numba's cache notices a change to the function's own file only, and kernels call across files.
    sources = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
    function.__qualname__ = f"{function.__name__}_{hashlib.sha256(sources).hexdigest()[:8]}"
    return numba.njit(cache=True, nogil=True, **_OPTIONS)(function)


@cache
def _announce_compiling() -> None:
    """Say why the first search is slow. Code that comes from numba's cache raises no event."""
    from numba.core import event

    class Notice(event.Listener):
        given = False

        def on_start(self, compiling: event.Event) -> None:
            if not self.given and compiling.data["dispatcher"] in _compiled.values():
                self.given = True
                logging.getLogger("screening").info("Compiling the search for this computer, which is done only once.")

        def on_end(self, compiling: event.Event) -> None:
            pass

    event.register("numba:compile", Notice())
