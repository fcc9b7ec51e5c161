"""Who is in the cluster: workers come and go, and some have a GPU."""

import logging
import time
from collections import Counter

from distributed import Client

from screening.errors import ScreeningError

log = logging.getLogger("screening")

GPU = "GPU"
SECONDS_BETWEEN_LOOKS = 2


class Workers:
    """Looked at now and then, since asking a large cluster at each task would cost more than the task."""

    def __init__(self, client: Client, use_gpus: bool) -> None:
        self.client, self._use_gpus = client, use_gpus
        self.threads: dict[str, int] = {}
        self.gpus: list[str] = []  # Those that run the networks.
        self.slots: list[str] = []  # Each of the others, once for each of its threads.
        self._looked = -float("inf")
        self.refresh()

    def refresh(self) -> bool:
        """Whether anyone has joined or left."""
        if time.monotonic() - self._looked < SECONDS_BETWEEN_LOOKS:
            return False
        self._looked = time.monotonic()
        try:
            if (threads := self.client.nthreads()) == self.threads:
                return False
            gpus = [worker for worker in gpu_workers(self.client) if worker in threads] if self._use_gpus else []
        except (OSError, AttributeError, RuntimeError):  # What a client raises depends on how far it has closed.
            raise scheduler_lost() from None
        if not threads:
            log.warning("The cluster has no workers: waiting for one. Ctrl-C stops, and the same command resumes.")
        elif self.gpus and not gpus:
            log.warning("The last GPU worker has left: the networks run on CPUs until one joins.")
        self.threads, self.gpus = threads, gpus
        self.slots = [worker for worker in threads.keys() - gpus or threads for _ in range(threads[worker])]
        return True

    def sparing_gpus(self) -> set[str]:
        """Those to which other work is confined; empty if any worker will do."""
        return set(self.slots).difference(self.gpus) if self.gpus else set()

    def least_busy(self, count: int, load: Counter[str]) -> list[str]:
        """The workers for so many tasks, given how many each has."""
        turns = Counter[str]()

        def busyness(worker: str) -> float:
            turns[worker] += 1
            return (load[worker] + turns[worker]) / self.threads[worker]

        ranked = sorted(self.slots, key=busyness)
        return [ranked[task % len(ranked)] for task in range(count)]


def gpu_workers(client: Client) -> list[str]:
    # Older releases' `scheduler_info` may return the client's periodic summary instead, which has five workers.
    workers = client.sync(client.scheduler.identity, n_workers=-1)["workers"]  # type: ignore[union-attr]
    return [address for address, worker in workers.items() if worker["resources"].get(GPU, 0) >= 1]


def scheduler_lost() -> ScreeningError:
    return ScreeningError("The scheduler went away: start it again, and repeat the command. A run resumes.")
