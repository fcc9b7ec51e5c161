"""Run stages in a subprocess, so that a molecule that crashes, hangs or eats memory costs only its own row.

`multiprocessing` cannot start a child from a Dask worker, which is a daemon, so the child is a plain subprocess
that stays for the worker's life. It loads each model once.
"""

import math
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from multiprocessing.connection import Connection, Pipe
from typing import Any, Protocol

import numpy as np
import psutil
import pyarrow as pa

from screening.errors import ScreeningError
from screening.pipeline import startup
from screening.pipeline.stages.base import BLOCK_ROWS

Limits = tuple[float, float]  # Seconds and gigabytes, for one molecule.

CHILD_ENVIRONMENT = {
    **{f"{library}_NUM_THREADS": "1" for library in ("OMP", "MKL", "OPENBLAS", "NUMBA")},
    # The nanny makes glibc return freed memory at once, and every large array would then be paged in afresh.
    "MALLOC_TRIM_THRESHOLD_": str(2**28),
    "MALLOC_MMAP_THRESHOLD_": str(2**25),
}
_SECONDS_BETWEEN_LOOKS = 0.05
_this_thread = threading.local()


class Preparable(Protocol):
    """Must be picklable, and compare equal when its settings do."""

    def prepare(self) -> None:
        """Load and try out all that computing needs. It is not timed, and a failure here ends the run."""


class Isolated(Preparable, Protocol):
    def compute(self, rows: pa.Table) -> Any: ...

    def reject(self, rows: pa.Table, reason: str) -> Any: ...


class Failed(Exception):
    """The child died or raised. The message is a reject's reason."""


def compute_isolated(stage: Isolated, rows: pa.Table, time_limit: float, memory_limit: float) -> Iterator[Any]:
    """The stage's output for each block of rows. A block that fails is done again row by row."""
    for start in range(0, len(rows), BLOCK_ROWS):
        # `take` copies, where a pickled slice would carry the whole table.
        block = rows.take(np.arange(start, min(start + BLOCK_ROWS, len(rows))))
        try:
            yield try_isolated(stage, stage.compute, (block,), time_limit, memory_limit)
        except Failed:
            for offset in range(len(block)):
                row = block.take([offset])
                try:
                    yield try_isolated(stage, stage.compute, (row,), time_limit, memory_limit)
                except Failed as failure:
                    yield stage.reject(row, str(failure))


def call_isolated(function: Callable, *arguments: Any) -> Any:
    """For work that no molecule can break: it is not timed, and a failure ends the run."""
    try:
        return _child().call(function, arguments, time_limit=0, memory_limit=math.inf)
    except Failed as failure:
        raise ScreeningError(
            f"A worker's subprocess {failure}. Check its memory and installation, and run the same command again."
        ) from None


def try_isolated(
    stage: Preparable, function: Callable, arguments: tuple, time_limit: float, memory_limit: float
) -> Any:
    """One timed call, once `stage` is prepared, in which the child may grow by `memory_limit` GB. Raises `Failed`."""
    child = _child()
    if stage not in child.prepared:
        call_isolated(stage.prepare)
        child.prepared.append(stage)
    return child.call(function, arguments, time_limit, memory_limit)


def _child() -> "_Child":
    if not hasattr(_this_thread, "child") or _this_thread.child.process.poll() is not None:
        _this_thread.child = _Child()
    return _this_thread.child


class _Child:
    def __init__(self) -> None:
        self.prepared: list[Preparable] = []
        self.connection, theirs = Pipe()
        with theirs:
            self.process = subprocess.Popen(
                [sys.executable, "-P", "-c", f"from {__name__} import serve; serve({theirs.fileno()})"],
                stdin=subprocess.PIPE,  # Never written: it closes when this process ends.
                pass_fds=[theirs.fileno()],
                env=os.environ | CHILD_ENVIRONMENT | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
                start_new_session=True,  # Ctrl-C must not look like a crash.
            )
        self.watched = psutil.Process(self.process.pid)

    def call(self, function: Callable, arguments: tuple, time_limit: float, memory_limit: float) -> Any:
        try:
            ceiling = self._gigabytes() + memory_limit
            self.connection.send((function, arguments, time_limit))
            # A resource limit would count address space, of which BLAS and CUDA reserve far more than they use.
            while not self.connection.poll(_SECONDS_BETWEEN_LOOKS):
                if self._gigabytes() > ceiling:
                    self.process.kill()
                    self.process.wait()
                    raise Failed(f"out of memory: over {memory_limit:g} GB")
            result, error = self.connection.recv()
        except (EOFError, ConnectionError):
            code = self.process.wait()
            if code == -signal.SIGALRM:
                raise Failed(f"timed out: over {time_limit:g} s") from None
            raise Failed(f"crashed: {signal.strsignal(-code) if code < 0 else f'exit code {code}'}") from None
        if error is None:
            return result
        # Starting afresh proves that the stage still works, before its next failure is blamed on a molecule.
        self.connection.close()
        self.process.wait()
        if isinstance(error, str):
            raise Failed(f"failed: {error}")
        raise error

    def _gigabytes(self) -> float:
        try:
            return self.watched.memory_info().rss / 1e9
        except psutil.Error:  # It has just ended, which the connection will show.
            return 0


def serve(descriptor: int) -> None:
    """The child's loop. It ends when the parent does."""
    startup.dask_setup()
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    with Connection(descriptor) as connection, suppress(EOFError, ConnectionError):
        while True:
            function, arguments, time_limit = connection.recv()
            # An unhandled alarm ends the process even inside C code, and even if the parent is gone.
            signal.setitimer(signal.ITIMER_REAL, time_limit)
            reply: tuple[Any, Exception | str | None]
            try:
                reply = function(*arguments), None
            except (ScreeningError, OSError) as error:  # Never the molecule's fault.
                reply = None, error
            except Exception as error:
                reply = None, " ".join(f"{type(error).__name__} {error}".split())
            signal.setitimer(signal.ITIMER_REAL, 0)
            connection.send(reply)
    os._exit(0)  # Someone may be waiting, and unloading the libraries takes a while.


def _end_with_parent() -> None:
    """Or an ab initio calculation would outlive Ctrl-C by up to an hour."""
    os.read(sys.stdin.fileno(), 1)
    os._exit(0)
