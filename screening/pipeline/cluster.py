"""Start a local Dask cluster, or join a running one."""

import logging
import os
import signal
import sys
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager
from multiprocessing import resource_tracker
from types import ModuleType

import dask.config
from dask.system import CPU_COUNT
from distributed import Client, KilledWorker, LocalCluster
from distributed.client import ClosedClientError
from distributed.comm import CommClosedError
from distributed.utils import silence_logging_cmgr

from screening.errors import ScreeningError
from screening.lake.store import Location
from screening.pipeline import startup
from screening.pipeline.workers import GPU, scheduler_lost
from screening.version import __version__

log = logging.getLogger("screening")

_LOOPBACK = "127.0.0.1"
# Dask's watch on itself costs each process 3% of a core, and feeds a dashboard that a local run does not have.
_UNWATCHED = {
    "distributed.admin.system-monitor.interval": "5s",
    "distributed.admin.tick.interval": "500ms",
    "distributed.worker.memory.monitor-interval": "1s",
    "distributed.worker.profile.enabled": False,
}


@contextmanager
def connect(
    scheduler: str | None, workers: int | None, lakes: list[Location], local_gpu: bool = False
) -> Iterator[Client]:
    """A client whose workers can all read `lakes`. The cluster's failures leave it as one-line errors."""
    try:
        with _joined(scheduler, lakes) if scheduler else _started(workers or CPU_COUNT, local_gpu) as client:
            yield client
    except KilledWorker:
        raise ScreeningError(
            "Workers keep dying, perhaps for lack of memory: repeat the command with fewer. A run resumes."
        ) from None
    except (CancelledError, ClosedClientError, CommClosedError):
        raise scheduler_lost() from None


@contextmanager
def _started(workers: int, with_gpu: bool) -> Iterator[Client]:
    with ExitStack() as stack:
        stack.enter_context(_leaving_the_caller_alone())
        stack.enter_context(dask.config.set(_UNWATCHED))
        with _holding_ctrl_c():
            cluster = stack.enter_context(_local_cluster(workers))
            if with_gpu:
                options = cluster.new_spec["options"] | {"nthreads": 2, "resources": {GPU: 1}}
                cluster.worker_spec["gpu"] = cluster.new_spec | {"options": options}
                cluster.scale(workers + 1)
                cluster.wait_for_workers(workers + 1)
        yield stack.enter_context(Client(cluster, set_as_default=False))


@contextmanager
def _joined(scheduler: str, lakes: list[Location]) -> Iterator[Client]:
    with ExitStack() as stack:
        stack.enter_context(silence_logging_cmgr(logging.CRITICAL))
        try:
            client = stack.enter_context(Client(scheduler, set_as_default=False, timeout=10))
        except TypeError:  # What Dask raises for want of an SSL context.
            raise ScreeningError(f"{scheduler} needs TLS keys: set DASK_CONFIG to the cluster's dask.yaml.") from None
        except (OSError, ValueError):
            raise ScreeningError(
                f"No Dask scheduler answers at {scheduler}: start one, or check its TLS keys and that it is tcp://HOST:PORT."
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
        preload=[startup.__name__],
    )


def _check_workers(client: Client, lakes: list[Location]) -> None:
    wanted = __version__

    # Nested, so that it travels whole to a worker that lacks this package.
    def fault() -> str | None:
        try:
            from screening.version import __version__ as version
        except ImportError:
            return f"has no screening: install version {wanted} there."
        if version != wanted:
            return f"has screening {version}: install version {wanted} there."
        from screening.errors import ScreeningError
        from screening.lake.catalog import is_lake

        for lake in lakes:
            try:
                if not is_lake(lake):
                    return f"cannot see {lake}: put the lake on a shared file system, or on S3."
            except ScreeningError as error:
                return f"cannot open {lake}. {error}"
        return None

    for worker, found in client.run(fault).items():
        if found:
            raise ScreeningError(f"Worker {worker} {found}")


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
