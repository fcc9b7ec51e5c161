"""Start a local Dask cluster, or join a running one."""

import logging
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from multiprocessing import resource_tracker
from pathlib import Path
from types import ModuleType

from dask.system import CPU_COUNT
from distributed import Client, LocalCluster
from distributed.utils import silence_logging_cmgr

from screening.errors import ScreeningError
from screening.version import __version__

log = logging.getLogger("screening")

_LOOPBACK = "127.0.0.1"


@contextmanager
def connect(scheduler: str | None, workers: int | None, lakes: list[Path]) -> Iterator[Client]:
    """A client whose workers can all read `lakes`."""
    with ExitStack() as stack:
        if scheduler is None:
            stack.enter_context(_leaving_the_caller_alone())
            with _holding_ctrl_c():
                cluster = stack.enter_context(_local_cluster(workers or CPU_COUNT))
            yield stack.enter_context(Client(cluster, set_as_default=False))
            return
        stack.enter_context(silence_logging_cmgr(logging.CRITICAL))
        try:
            client = stack.enter_context(Client(scheduler, set_as_default=False, timeout=10))
        except (OSError, ValueError):
            raise ScreeningError(
                f"No Dask scheduler answers at {scheduler}: start one, or give its address as tcp://HOST:PORT."
            ) from None
        if not client.nthreads():
            log.warning("Waiting for a worker to join %s.", scheduler)
            client.wait_for_workers(1)
        _check_workers(client, lakes)
        yield client


def _local_cluster(workers: int) -> LocalCluster:
    return LocalCluster(
        n_workers=workers,
        threads_per_worker=1,
        host=_LOOPBACK,
        # These would listen on every interface, whatever `host` says.
        dashboard_address=f"{_LOOPBACK}:0",
        worker_dashboard_address=f"{_LOOPBACK}:0",
        scheduler_kwargs={"dashboard": False},
        silence_logs=logging.CRITICAL,
    )


def _check_workers(client: Client, lakes: list[Path]) -> None:
    # Nested, so that it travels whole to a worker that lacks this package.
    def report() -> tuple[str | None, list[Path]]:
        try:
            from screening.version import __version__ as version
        except ImportError:
            return None, []
        return version, [lake for lake in lakes if not lake.is_dir()]

    for worker, (version, unseen) in client.run(report).items():
        if version != __version__:
            has = f"screening {version}" if version else "no screening"
            raise ScreeningError(f"Worker {worker} has {has}: install version {__version__} there.")
        if unseen:
            raise ScreeningError(f"Worker {worker} cannot see {unseen[0]}: put the lake on a shared file system.")


@contextmanager
def _leaving_the_caller_alone() -> Iterator[None]:
    """A spawned worker would run the caller's script again, and a nanny edits the caller's environment."""
    main, environment = sys.modules["__main__"], dict(os.environ)
    stand_in = ModuleType("__main__")
    vars(stand_in).update({name: value for name, value in vars(main).items() if not name.startswith("__")})
    sys.modules["__main__"] = stand_in
    try:
        yield
    finally:
        sys.modules["__main__"] = main
        for name in set(os.environ) - set(environment):
            del os.environ[name]
        os.environ.update(environment)


@contextmanager
def _holding_ctrl_c() -> Iterator[None]:
    """What starts meanwhile inherits the mask, so Ctrl-C reaches the client alone, which closes the workers."""
    resource_tracker.ensure_running()  # Starting it later would lift the mask.
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)
