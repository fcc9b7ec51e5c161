"""The run lock on S3: an object that its holder keeps rewriting, and that lapses once it no longer does."""

import logging
import threading
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from email.utils import parsedate_to_datetime
from typing import TYPE_CHECKING

from screening.errors import ScreeningError
from screening.lake.layout import LOCK
from screening.object_storage import request

if TYPE_CHECKING:
    from screening.lake.bucket import Bucket

log = logging.getLogger("screening")

BEAT_SECONDS: float = 5
LAPSE_SECONDS: float = 30


@contextmanager
def leased(store: "Bucket") -> Iterator[Callable[[], None]]:
    holder, ended = uuid.uuid4().hex.encode(), threading.Event()

    def check() -> None:
        with suppress(FileNotFoundError):
            if store.read(LOCK).startswith(holder):
                return
        raise ScreeningError(f"Another run took over {store.root} while this one stalled: let that one finish.")

    def beat() -> None:
        while not ended.wait(BEAT_SECONDS):
            with suppress(ScreeningError):  # The run itself reports a lost store or lock.
                check()
                store.stage(LOCK, holder + uuid.uuid4().hex.encode())

    _acquire(store, holder)
    heart = threading.Thread(target=beat, daemon=True)
    heart.start()
    try:
        _probe(store, holder)
        yield check
    finally:
        ended.set()
        heart.join()
        with suppress(ScreeningError):
            check()
            store.remove(LOCK)


def _acquire(store: "Bucket", holder: bytes) -> None:
    try:
        store.create(LOCK, holder)
    except FileExistsError:
        with suppress(FileNotFoundError):  # It was given up meanwhile.
            _await_lapse(store)
            store.remove(LOCK)
        try:
            store.create(LOCK, holder)
        except FileExistsError:
            raise store.busy() from None


def _await_lapse(store: "Bucket") -> None:
    """By the server's clock alone, since machines' clocks differ."""
    first = lock = request("head_object", store.url(LOCK))
    age = parsedate_to_datetime(lock["ResponseMetadata"]["HTTPHeaders"]["date"]) - lock["LastModified"]
    lapse = time.monotonic() + LAPSE_SECONDS - max(age.total_seconds(), 0)
    if (left := lapse - time.monotonic()) > 0:
        log.info("%s is locked: waiting up to %.0f s to see whether its run is alive.", store.root, left)
    while time.monotonic() < lapse:
        time.sleep(BEAT_SECONDS / 5)
        if request("head_object", store.url(LOCK))["ETag"] != first["ETag"]:
            raise store.busy()


def _probe(store: "Bucket", holder: bytes) -> None:
    try:
        store.create(LOCK, holder)
    except FileExistsError:
        return
    raise ScreeningError(
        f"The server of {store.root} ignores If-None-Match, so results could be mixed up: "
        "upgrade it, or build the lake in a folder and copy it there."
    )
