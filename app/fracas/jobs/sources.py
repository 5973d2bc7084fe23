"""Videos that are not uploaded: a path under the media roots, or a download."""

import os
import re
import time
from collections.abc import Callable
from pathlib import Path

import httpx

from fracas.errors import DiskFullError, DownloadError, ForbiddenError, InvalidRequestError, UnreadableFileError
from fracas.jobs import outbound
from fracas.jobs.storage import Storage
from fracas.settings import Settings

MAX_REDIRECTS = 5
RETRY_DELAYS = (0.2, 0.5, 1, 2, 4)  # seconds, for tries in a row that bring nothing new
ROOM_CHECK_BYTES = 2**26


def resolve_path(path: str, settings: Settings) -> Path:
    """With links followed, so that none can lead out. A relative path is looked for under each root."""
    roots = [root.resolve() for root in settings.media_roots]
    candidates = (Path(os.path.realpath(root / path)) for root in roots)
    inside = [each for each in candidates if any(each.is_relative_to(root) for root in roots)]
    if not inside:
        raise ForbiddenError("The path is not under a folder in FRACAS_MEDIA_ROOTS. Upload the file instead.")
    for candidate in inside:
        if os.path.isfile(candidate):  # noqa: PTH113 (Path.is_file raises on names that are too long)
            return candidate
    raise UnreadableFileError("There is no file at that path.")


class Download:
    """Resumes with Range after a drop, and starts again if the file has changed meanwhile."""

    def __init__(self, url: str, target: Path, storage: Storage, on_wait: Callable[[], None]) -> None:
        self._allowed = storage.settings.allowed_hosts
        self._url = outbound.parse_url(url, self._allowed)
        self._target = target
        self._storage = storage
        self._on_wait = on_wait
        self._received = 0
        self._total: int | None = None
        self._validator: str | None = None

    def run(self) -> None:
        furthest, failures = 0, 0
        deadline = time.monotonic() + self._storage.settings.max_analysis_hours * 3600
        while True:
            try:
                self._fetch(deadline)
                if self._total in (None, self._received):
                    return
                cause = "the connection closed early"
            except httpx.HTTPError as error:
                cause = (
                    f"it answered {error.response.status_code}"
                    if isinstance(error, httpx.HTTPStatusError)
                    else type(error).__name__
                )
            except OSError as error:
                raise DiskFullError(f"The download could not be stored: {error.strerror}.") from error
            failures = 0 if self._received > furthest else failures + 1
            furthest = max(furthest, self._received)
            if failures >= len(RETRY_DELAYS):
                raise self._failure(cause)
            time.sleep(RETRY_DELAYS[failures])
            self._on_wait()

    def _failure(self, cause: str) -> DownloadError:
        return DownloadError(f"The download from {self._url.host} failed: {cause}. Check the URL and send it again.")

    def _fetch(self, deadline: float) -> None:
        url, headers = self._url, {"Accept-Encoding": "identity"}
        if self._received:
            headers |= {"Range": f"bytes={self._received}-"} | (
                {"If-Range": self._validator} if self._validator else {}
            )
        for _ in range(MAX_REDIRECTS + 1):
            with outbound.request("GET", url, self._allowed, headers=headers) as response:
                if not response.has_redirect_location:
                    return self._receive(response, deadline)
            try:
                url = outbound.parse_url(str(url.join(response.headers["location"])), self._allowed)
            except (InvalidRequestError, httpx.InvalidURL):
                raise self._failure("it redirects to something other than http or https") from None
        raise self._failure("it redirects too often")

    def _receive(self, response: httpx.Response, deadline: float) -> None:
        if response.is_server_error or response.status_code in (408, 429):
            response.raise_for_status()
        if response.status_code not in (200, 206):
            raise self._failure(f"it answered {response.status_code}")
        etag, length = response.headers.get("etag", "W/"), response.headers.get("content-length", "")
        validator = response.headers.get("last-modified") if etag.startswith("W/") else etag
        if response.status_code == 200:
            self._received, self._total, self._validator = 0, int(length) if length.isdecimal() else None, validator
        else:
            part = re.fullmatch(r"bytes (\d+)-\d+/(\d+)", response.headers.get("content-range", ""))
            same_file = not self._received or (
                part and validator == self._validator and self._total in (None, int(part[2]))
            )
            if not part or int(part[1]) != self._received or not same_file:
                self._received = 0
                raise httpx.RemoteProtocolError("The part does not continue the file.")
            self._total = int(part[2])
        self._storage.check_size(self._total or 0)
        self._storage.check_room((self._total or self._received) - self._received)
        with self._target.open("ab" if self._received else "wb") as file:
            for chunk in response.iter_raw():
                self._storage.check_size(self._received + len(chunk))
                if self._received // ROOM_CHECK_BYTES != (self._received + len(chunk)) // ROOM_CHECK_BYTES:
                    self._storage.check_room()
                self._received += file.write(chunk)
                self._on_wait()
                if time.monotonic() > deadline:
                    raise self._failure("it took longer than FRACAS_MAX_ANALYSIS_HOURS")
