"""S3 and its likes, through s3fs, which is imported only when a URL is used.

Every process takes its credentials and endpoint from its own environment. No message repeats a server's or a
library's words, which may hold them.
"""

import errno
import io
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import IO, Any

from screening.errors import ScreeningError, missing_extra

CONNECTIONS = 32
# For an answer to one request, with all its tries; and for one that follows a request that got none.
PATIENCE_SECONDS: float = 60
DOUBTING_SECONDS: float = 5
_SLOWEST_UPLOAD = 50_000  # bytes a second

_SCHEME = re.compile(r"([a-z][a-z0-9+.-]+)://", re.IGNORECASE)
_PLAIN = re.compile(r"s3://([\w.-]+)(/[^?]*)?", re.IGNORECASE)
_CREDENTIALS = "set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE"
_REFUSALS = {
    "401",
    "403",
    "AccessDenied",
    "ExpiredToken",
    "InvalidAccessKeyId",
    "InvalidToken",
    "SignatureDoesNotMatch",
}


class _NoAnswer(Exception):
    """No TimeoutError, after which s3fs would try again."""


def is_url(location: object) -> bool:
    return isinstance(location, str) and bool(_SCHEME.match(location))


def checked(url: str) -> str:
    """s3://BUCKET/KEY without a closing slash. What is refused is not repeated, since it may hold a secret."""
    if plain := _PLAIN.fullmatch(url):
        return f"s3://{plain[1]}{plain[2] or ''}".rstrip("/")
    scheme = url.partition(":")[0].lower()
    if scheme != "s3":
        raise ScreeningError(f"{scheme}:// is not supported: give a path, or s3://BUCKET/KEY.")
    raise ScreeningError(f"Give S3 locations as s3://BUCKET/KEY, without credentials or a query: {_CREDENTIALS}.")


@cache
def filesystem() -> Any:
    import asyncio

    try:
        import fsspec.asyn
        import s3fs
    except ImportError:
        raise missing_extra("s3", "s3://") from None

    class Bounded(s3fs.S3FileSystem):
        """s3fs multiplies botocore's tries by up to 25, and aiohttp puts no time limit on an upload."""

        silent = False

        async def _call_s3(self, *arguments: Any, **named: Any) -> Any:
            seconds = DOUBTING_SECONDS if self.silent else PATIENCE_SECONDS
            try:
                async with asyncio.timeout(seconds + len(named.get("Body", b"")) / _SLOWEST_UPLOAD) as limit:
                    return await super()._call_s3(*arguments, **named)
            except TimeoutError:
                raise _NoAnswer from None
            finally:
                self.silent = limit.expired()

        call_s3 = fsspec.asyn.sync_wrapper(_call_s3)

    settings = {"max_pool_connections": CONNECTIONS} | fsspec.config.conf.get("s3", {}).get("config_kwargs", {})
    # With one transfer a file, s3fs does not ask for its size before reading it.
    return Bounded(config_kwargs=settings, max_concurrency=1, use_listings_cache=False, skip_instance_cache=True)


@contextmanager
def reaching(url: str) -> Iterator[Any]:
    """The file system, for one request. Raises FileNotFoundError, FileExistsError or ScreeningError."""
    files = filesystem()
    try:
        yield files
    except Exception as error:
        raise _explained(error, url) from None


def request(operation: str, url: str, **arguments: Any) -> dict[str, Any]:
    """One call of the S3 API on one object."""
    with reaching(url) as files:
        return files.call_s3(operation, **address(url), **arguments)


def address(url: str) -> dict[str, str]:
    bucket, _, key = url.removeprefix("s3://").partition("/")
    return {"Bucket": bucket, "Key": key}


def open_object(url: str, buffer: int) -> IO[bytes]:
    """A seekable stream that fetches at least `buffer` bytes at a time, and fails if the object changes."""
    return io.BufferedReader(_Object(url), buffer)


class _Object(io.RawIOBase):
    def __init__(self, url: str) -> None:
        self.url = url
        with reaching(url) as files:
            self.file = files.open(url, cache_type="none")
        if self.file.details["type"] != "file":
            raise IsADirectoryError(errno.EISDIR, os.strerror(errno.EISDIR), url)

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        return self.file.seek(offset, whence)

    def readall(self) -> bytes:
        with reaching(self.url):
            return self.file.read()

    def readinto(self, buffer: Any) -> int:
        with reaching(self.url):
            return self.file.readinto(buffer)


def _explained(error: Exception, url: str) -> Exception:
    answer = getattr(error.__cause__, "response", None) or getattr(error, "response", None)
    code = answer["Error"].get("Code", "") if isinstance(answer, dict) else type(error).__name__
    if isinstance(error, _NoAnswer):
        code = "no answer"
    if code in ("404", "NoSuchKey", "FileNotFoundError"):
        return FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), url)
    if code in ("412", "PreconditionFailed", "FileExistsError"):
        return FileExistsError(errno.EEXIST, os.strerror(errno.EEXIST), url)
    if code == "ConditionalRequestConflict":
        return BlockingIOError(errno.EAGAIN, os.strerror(errno.EAGAIN), url)
    if code == "FileExpired":
        return ScreeningError(f"{url} changed while it was being read: run the same command again.")
    if code == "NoSuchBucket":
        return ScreeningError(f"There is no bucket {address(url)['Bucket']}: create it, or check AWS_ENDPOINT_URL.")
    if code in _REFUSALS or "Credential" in code or "Profile" in code:
        return ScreeningError(f"The object store refuses access to {url} ({code}): {_CREDENTIALS}.")
    return ScreeningError(
        f"The object store failed at {url} ({code}): check it and AWS_ENDPOINT_URL, and run the same command again."
    )
