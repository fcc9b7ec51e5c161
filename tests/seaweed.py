"""A real S3 server on loopback: SeaweedFS, whose program `weed` must be on the PATH."""

import json
import os
import socket
import subprocess
import time
from contextlib import ExitStack, contextmanager, suppress
from unittest import mock

import psutil

from screening import ScreeningError, object_storage

HOST = "127.0.0.1"
BUCKET = "s3://lakes"
# The client and the workers have keys of their own.
SECRETS = {"client": "dummy-secret-of-the-client", "worker": "dummy-secret-of-a-worker"}


def until(condition, pause=0.02):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(pause)


def listening(process):
    return {each.laddr for each in psutil.Process(process.pid).net_connections() if each.status == psutil.CONN_LISTEN}


def free_ports(stack):
    """SeaweedFS's parts take each other's gRPC port to be the HTTP port plus 10,000."""
    while True:
        port = stack.enter_context(socket.create_server((HOST, 0))).getsockname()[1]
        with suppress(OSError):
            stack.enter_context(socket.create_server((HOST, port - 10_000)))
            return port - 10_000, port


def environment(port, identity, folder):
    """Nothing of the tester's own S3 settings applies."""
    return {name: value for name, value in os.environ.items() if not name.startswith(("AWS_", "FSSPEC_"))} | {
        "AWS_ENDPOINT_URL": f"http://{HOST}:{port}",
        "AWS_ACCESS_KEY_ID": identity,
        "AWS_SECRET_ACCESS_KEY": SECRETS[identity],
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
        "AWS_MAX_ATTEMPTS": "3",
        "XDG_CACHE_HOME": str(folder / f"cache-of-{identity}"),
    }


class Seaweed:
    """Its parts run apart, since `weed server` leaves sockets in /tmp."""

    def __init__(self, folder):
        self.folder, self.processes = folder, {}
        with ExitStack() as stack:
            self.ports = {part: free_ports(stack) for part in ("master", "volume", "filer", "s3")}
        identities = [
            {"name": name, "credentials": [{"accessKey": name, "secretKey": secret}], "actions": ["Admin"]}
            for name, secret in SECRETS.items()
        ]
        (folder / "s3.json").write_text(json.dumps({"identities": identities}))

    def environment(self, identity):
        return environment(self.ports["s3"][0], identity, self.folder)

    @contextmanager
    def used(self, **changes):
        """Make this process, and those that it starts, clients."""
        object_storage.filesystem.cache_clear()
        with mock.patch.dict(os.environ, self.environment("client") | changes, clear=True):
            yield self
        object_storage.filesystem.cache_clear()

    def start(self):
        master, filer = (f"{HOST}:{self.ports[part][0]}" for part in ("master", "filer"))
        options = {
            "master": f"-ip={HOST} -mdir=. -peers=none -telemetry=false -volumeSizeLimitMB=64",
            "volume": f"-ip={HOST} -master={master} -dir=. -max=32 -minFreeSpace=100MiB",
            "filer": f"-ip={HOST} -master={master} -defaultStoreDir=. -localSocket=filer.sock",
            "s3": f"-filer={filer} -config=s3.json -port.iceberg=0 -localSocket=s3.sock",
        }
        for part in options:
            if part not in self.processes:
                self._start(part, options[part])
        until(self._writable)

    def kill(self, part):
        process = self.processes.pop(part)
        process.kill()
        process.wait()

    def _start(self, part, options):
        command = f"weed -logtostderr {part} -ip.bind={HOST} -port={self.ports[part][0]} {options}".split()
        log = self.folder / f"{part}.log"
        # With more threads, most of its time on a busy machine goes to spinning.
        environment = {"PATH": os.environ["PATH"], "HOME": str(self.folder), "GOMAXPROCS": "1", "GOGC": "400"}
        with log.open("a") as file:
            process = subprocess.Popen(command, cwd=self.folder, stdout=file, stderr=file, env=environment)
        self.processes[part] = process
        until(lambda: process.poll() is not None or len(listening(process)) >= 2)
        assert process.poll() is None, log.read_text()
        assert listening(process) == {(HOST, port) for port in self.ports[part]}

    def _writable(self):
        with suppress(OSError):
            object_storage.filesystem().call_s3("create_bucket", Bucket=object_storage.address(BUCKET)["Bucket"])
        with suppress(ScreeningError):
            return object_storage.request("put_object", f"{BUCKET}/ready", Body=b"ready")


@contextmanager
def serving(folder):
    server = Seaweed(folder)
    try:
        with server.used():
            server.start()
        yield server
    finally:
        for part in reversed(list(server.processes)):
            server.kill(part)
