"""A bucket as the store of the service's own files."""

import errno
import logging
import threading
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext, suppress
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO, TypeVar, cast

from cachetools import TTLCache, cached
from prometheus_client import Counter

from fracas.errors import AccessDeniedError, BucketAwayError, DownloadError, DownloadRefusedError, NotThereError
from fracas.media.demux.file import MediaFile
from fracas.network.buckets import Location, parse_s3
from fracas.network.objects import ObjectReader, open_object
from fracas.network.s3 import FOR_CLIENTS, S3, Patience
from fracas.storage.breaker import Breaker
from fracas.storage.folder import remove

if TYPE_CHECKING:
    from types_boto3_s3 import S3Client

T = TypeVar("T")
SMALL_BLOCK_BYTES = 2**18  # most reads are of one member of a zip
STORAGE_FAILURES = Counter("fracas_storage_failures", "Calls that the storage bucket refused or did not answer.")
LOG_SECONDS = 10
ONE_REQUEST_BYTES = 2**23  # boto3 sends a larger file in parts

log = logging.getLogger(__name__)


@cached(TTLCache(16, LOG_SECONDS), key=lambda error: str(error).partition("cannot be used")[2], lock=threading.Lock())
def _log_now_and_then(error: Exception) -> None:
    """Each cause, whichever file it struck."""
    log.warning("the storage bucket cannot be used", extra={"detail": str(error)})


class _OwnS3(S3):
    """Whatever keeps Fracas from its own bucket is an outage: it passes or the operator mends it, and jobs wait."""

    def __init__(self, patience: Patience, guard: Callable[[], AbstractContextManager[None]]) -> None:
        super().__init__(patience)
        self._guard = guard

    def call(self, location: Location, request: "Callable[[S3Client], T]", *, opening: bool = False) -> T:
        with self._guard():
            try:
                return super().call(location, request, opening=opening)
            except (DownloadError, DownloadRefusedError) as error:
                if isinstance(error, NotThereError) and not isinstance(error, AccessDeniedError):
                    raise
                STORAGE_FAILURES.inc()
                _log_now_and_then(error)
                raise BucketAwayError(f"The storage at FRACAS_STORAGE_URL is unavailable. {error}") from None


class Bucket:
    def __init__(self, url: str, for_videos: Patience) -> None:
        self._bucket, folder = parse_s3(url)
        self._prefix = f"{folder.rstrip('/')}/" if folder.strip("/") else ""
        self._breaker = Breaker(lambda: self._probe(_OwnS3(FOR_CLIENTS, nullcontext)))
        self._brief, self._patient = (_OwnS3(each, self._breaker.guarding) for each in (FOR_CLIENTS, for_videos))

    def _at(self, name: str) -> Location:
        return Location(self._bucket, self._prefix + name)

    def where(self, name: str) -> str:
        return str(self._at(name))

    def move_in(self, path: Path, name: str, *, awaited: bool = False) -> None:
        def upload(client: "S3Client") -> None:
            with path.open("rb") as file:
                client.upload_fileobj(file, *self._at(name))

        is_small = path.stat().st_size < ONE_REQUEST_BYTES
        (self._brief if awaited and is_small else self._patient).call(self._at(name), upload, opening=True)
        remove(path)

    def write(self, name: str, content: bytes) -> None:
        at = self._at(name)
        self._patient.call(
            at, lambda client: client.put_object(Bucket=at.bucket, Key=at.key, Body=content), opening=True
        )

    def open(self, name: str) -> BinaryIO:
        try:
            return cast(BinaryIO, ObjectReader(self._at(name), self._brief, SMALL_BLOCK_BYTES))
        except NotThereError:
            raise FileNotFoundError(errno.ENOENT, "There is no such object", self.where(name)) from None

    def open_video(self, name: str) -> AbstractContextManager[MediaFile]:
        return open_object(self._at(name), self._patient)

    def remove(self, name: str) -> None:
        at = self._at(name)
        with suppress(NotThereError):
            self._brief.call(at, lambda client: client.delete_object(Bucket=at.bucket, Key=at.key))

    def listing(self, prefix: str) -> dict[str, float]:
        def list_all(client: "S3Client") -> dict[str, float]:
            pages = client.get_paginator("list_objects_v2").paginate(Bucket=self._bucket, Prefix=self._prefix + prefix)
            objects = (each for page in pages for each in page.get("Contents", []))
            return {each["Key"].removeprefix(self._prefix): each["LastModified"].timestamp() for each in objects}

        return self._brief.call(self._at(prefix), list_all)

    def check_answers(self) -> None:
        with suppress(BucketAwayError):  # a quick refusal is for the caller's own call to meet
            self._probe(self._brief)
        self._breaker.check()

    def _probe(self, s3: S3) -> None:
        at = self._at("")
        s3.call(at, lambda client: client.list_objects_v2(Bucket=at.bucket, Prefix=at.key, MaxKeys=1))
