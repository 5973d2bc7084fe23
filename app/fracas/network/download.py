"""One whole file over HTTP, through drops, redirects and throttling."""

import asyncio
import re
from collections.abc import Callable
from contextlib import aclosing
from typing import BinaryIO

import httpx

from fracas.errors import DownloadError, DownloadRefusedError, InvalidRequestError, LinkExpiredError, NotThereError
from fracas.network.addresses import parse_url
from fracas.network.outbound import CONNECTION_ERRORS, Outbound, retry_after
from fracas.network.pace import Pace
from fracas.settings import Settings

MAX_REDIRECTS = 5
RETRY_DELAYS = (0.2, 0.5, 1, 2, 4)  # seconds, for tries in a row that bring nothing new
MAX_WAIT_SECONDS = 10  # a longer Retry-After is waited out in the queue
EXPIRED_STATUSES = {400, 401, 403, 410}
PASSING_STATUSES = {408, 425, 429}


class _InterruptedError(Exception):
    def __init__(self, cause: str, wait_seconds: float = 0) -> None:
        self.cause, self.wait_seconds = cause, wait_seconds


class Download:
    """Resumes with Range only if the server can say that the file is still the same; otherwise starts again.

    `check_size` is told the size so far and the bytes still to come, and may raise.
    """

    def __init__(
        self, outbound: Outbound, url: str, file: BinaryIO, settings: Settings, check_size: Callable[[int, int], None]
    ) -> None:
        self._outbound, self._file, self._check_size = outbound, file, check_size
        self._allowed = settings.allowed_hosts
        self._url = self.final_url = parse_url(url, self._allowed)
        self._pace = Pace(settings)
        self._total: int | None = None
        self._validator: str | None = None
        self.version: dict[str, str] = {}  # the headers that would change with the file
        self.end_is_sure = False  # a body that ends by closing the connection looks the same as one cut off

    async def run(self) -> None:
        furthest, failures = 0, 0
        while True:
            try:
                return await self._try_once()
            except TimeoutError:
                raise DownloadError(self._failure("it is slower than FRACAS_MIN_TRANSFER_RATE")) from None
            except CONNECTION_ERRORS as error:
                cause, wait = type(error).__name__, 0.0
            except _InterruptedError as error:
                cause, wait = error.cause, error.wait_seconds
            failures = 0 if self._file.tell() > furthest else failures + 1
            furthest = max(furthest, self._file.tell())
            if failures >= len(RETRY_DELAYS) or wait > MAX_WAIT_SECONDS:
                raise DownloadError(self._failure(cause), retry_after=wait)
            await asyncio.sleep(max(RETRY_DELAYS[failures], wait))

    def _failure(self, cause: str) -> str:
        return f"The download from {self._url.host} failed: {cause}. Check the URL and send it again."

    async def _try_once(self) -> None:
        url, headers = self._url, {"Accept-Encoding": "identity"} | self._range()
        for _ in range(MAX_REDIRECTS + 1):
            async with aclosing(await self._pace.wait(self._outbound.send("GET", url, headers))) as response:
                if not response.has_redirect_location:
                    self.final_url = url
                    return await self._receive(response)
            try:
                url = parse_url(str(url.join(response.headers["location"])), self._allowed)
                if (url.scheme, url.netloc) == (self._url.scheme, self._url.netloc) and not url.userinfo:
                    url = url.copy_with(userinfo=self._url.userinfo)
            except (InvalidRequestError, httpx.InvalidURL, ValueError):
                raise DownloadRefusedError(
                    self._failure("it redirects to something other than http or https")
                ) from None
        raise DownloadRefusedError(self._failure("it redirects too often"))

    def _range(self) -> dict[str, str]:
        if self._validator and self._file.tell():
            return {"Range": f"bytes={self._file.tell()}-", "If-Range": self._validator}
        return {}

    async def _receive(self, response: httpx.Response) -> None:
        status = response.status_code
        if response.is_server_error or status in PASSING_STATUSES:
            raise _InterruptedError(f"it answered {status}", retry_after(response))
        if status in (206, 416):
            self._continue(response)
        elif status == 200:
            self._begin(response)
        elif self._file.tell() and status in EXPIRED_STATUSES:
            raise LinkExpiredError.because(self._refusal(status).cause)
        else:
            raise self._refusal(status)
        self._check_size(self._file.tell(), max((self._total or 0) - self._file.tell(), 0))
        async for chunk in self._pace.chunks(response.aiter_bytes()):
            self._check_size(self._file.tell(), len(chunk))
            self._file.write(chunk)
        if self._total not in (None, self._file.tell()):
            raise _InterruptedError("the connection closed early")
        self.end_is_sure = bool({"content-length", "content-range", "transfer-encoding"} & set(response.headers))

    def _refusal(self, status: int) -> NotThereError:
        return NotThereError.because(f"the server answered {status}", self._failure(f"it answered {status}"))

    def _begin(self, response: httpx.Response) -> None:
        self._file.seek(0)
        self._file.truncate()
        headers = response.headers
        length, plain = headers.get("content-length", ""), headers.get("content-encoding", "identity") == "identity"
        self._total = int(length) if plain and length.isdecimal() and "transfer-encoding" not in headers else None
        self.version = {name: headers[name] for name in ("etag", "last-modified") if name in headers}
        strong = (value for value in self.version.values() if value.isascii() and not value.startswith("W/"))
        self._validator = next(strong, None) if plain else None

    def _continue(self, response: httpx.Response) -> None:
        part = re.fullmatch(r"bytes (\d+)-\d+/(?:(\d+)|\*)", response.headers.get("content-range", ""))
        first, total = (int(part[1]), int(part[2]) if part[2] else self._total) if part else (None, None)
        if total and first == 0:
            self._begin(response)
        elif not (total and first == self._file.tell() and self._is_same_file(response, total)):
            self._validator = None
            raise _InterruptedError("the file changed meanwhile")
        self._total = total

    def _is_same_file(self, response: httpx.Response, total: int) -> bool:
        """A part need not repeat the validator, since the server has checked If-Range."""
        unchanged = all(response.headers.get(name, value) == value for name, value in self.version.items())
        return bool(self._validator) and unchanged and self._total in (None, total)


class RangesIgnoredError(Exception):
    pass


class RangeDownload(Download):
    """A range of a file's bytes, or as many of them as there are. Each try starts again."""

    first = size = 0

    def _range(self) -> dict[str, str]:
        return {"Range": f"bytes={self.first}-{self.first + self.size - 1}"}

    def _begin(self, response: httpx.Response) -> None:
        raise RangesIgnoredError

    def _continue(self, response: httpx.Response) -> None:
        if response.status_code == 416:
            raise self._refusal(416)
        if not response.headers.get("content-range", "").startswith(f"bytes {self.first}-"):
            raise RangesIgnoredError
        super()._begin(response)
