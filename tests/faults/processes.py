"""Real processes to break: a scheduler and workers as an administrator starts them, and the command."""

import os
import signal
import subprocess
import sys
import tempfile
from contextlib import contextmanager, suppress

import dask
import psutil
from distributed import Client

from tests.seaweed import HOST, until
from tests.support import COMMAND, ROOT

# The cheapest stage and model, in partitions so small that a run can be caught in the middle.
CHEAP = {"stages": "ei", "ei_model": "paper", "partition_size": 16}


class Cluster:
    """Over TLS, as the guide sets it up. Each process has a working folder of its own."""

    def __init__(self, folder, environment):
        self.folder, self.scheduler, self.workers, self.started = folder, None, {}, []
        subprocess.run([ROOT / "deploy/certificate.sh", folder / "tls"], check=True, capture_output=True)
        self.config = {"DASK_CONFIG": str(folder / "tls/dask.yaml")}
        self.environment = environment | self.config

    def restore(self):
        """To a scheduler and one worker, whatever the last test did."""
        if self.scheduler is None or self.scheduler.poll() is not None:
            self.stop()
            (file := self.folder / "scheduler.json").unlink(missing_ok=True)
            self.scheduler = self._start("scheduler", "--port", "0", "--scheduler-file", file)
            with self.trusted(), Client(scheduler_file=file, set_as_default=False, timeout=120) as client:
                self.address = client.scheduler.address
        self.workers = {address: worker for address, worker in self.workers.items() if worker.poll() is None}
        if not self.workers:
            self.join()

    @contextmanager
    def trusted(self):
        """Give this process's clients the keys."""
        keys = dask.config.collect([self.config["DASK_CONFIG"]], env={})["distributed"]["comm"]["tls"]
        with dask.config.set({f"distributed.comm.tls.{name}": keys[name] for name in ("ca-file", "client")}):
            yield

    def client(self):
        return Client(self.address, set_as_default=False)

    def join(self, *options):
        with self.trusted(), self.client() as client:
            before = set(client.nthreads())
            worker = self._start("worker", self.address, "--no-nanny", "--nthreads", "1", *options)
            until(lambda: set(client.nthreads()) - before)
            (address,) = set(client.nthreads()) - before
        self.workers[address] = worker
        return address

    @contextmanager
    def frozen(self, address):
        self.workers[address].send_signal(signal.SIGSTOP)
        try:
            yield
        finally:
            self.workers[address].send_signal(signal.SIGCONT)

    def remove(self, address):
        self.workers.pop(address).kill()
        with self.client() as client:
            until(lambda: address not in client.nthreads())

    def stop(self):
        while self.started:
            self.started[-1].kill()
            self.started.pop().wait()

    def _start(self, role, *options):
        folder = tempfile.mkdtemp(prefix=role, dir=self.folder)
        loopback = ["--host", HOST, "--no-dashboard", "--dashboard-address", f"{HOST}:0"]
        self.started.append(
            subprocess.Popen(
                [sys.executable, "-m", "dask", role, *options, *loopback],
                cwd=folder,
                env=self.environment | {"DASK_TEMPORARY_DIRECTORY": folder},
                stderr=subprocess.DEVNULL,
            )
        )
        return self.started[-1]


def run_arguments(source, lake, **settings):
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in (CHEAP | settings).items()]
    return ["run", source, "--out", lake, *flags]


@contextmanager
def running(arguments, condition, cluster=None, pause=0.005):
    """The command and its descendants, from the moment that `condition` holds."""
    process = subprocess.Popen(
        [*COMMAND, *map(str, arguments)],
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        env=os.environ | (cluster.config if cluster else {}),
    )
    with process:
        try:
            until(lambda: process.poll() is not None or condition(), pause)
            assert process.poll() is None, process.stderr.read()
            yield process, psutil.Process(process.pid).children(recursive=True)
        finally:
            process.kill()


def last_words(process):
    """Its messages but for progress, once it has ended."""
    return [line for line in process.communicate()[1].splitlines() if not line.startswith("Compounds")]


def await_end(processes):
    def ended(process):
        with suppress(psutil.NoSuchProcess):
            return process.status() == psutil.STATUS_ZOMBIE
        return True

    until(lambda: all(map(ended, processes)))


def markers(lake):
    return {path: path.read_bytes() for path in lake.glob("_commits/*/*.json")}
