"""The three origins of files: the disk, S3 and web servers. Each reads a part into memory, and opens a whole file."""

import io
import os
import threading
import uuid
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, Protocol

import httpx

from fracas.errors import NotThereError, NotVideoError, TooLargeError
from fracas.media.adaptive.ladder import Part
from fracas.media.demux.file import open_file
from fracas.media.demux.footage import Footage
from fracas.media.integrity.losses import UNSURE_END
from fracas.network.addresses import parse_url
from fracas.network.buckets import readable_s3
from fracas.network.download import Download, RangesIgnoredError
from fracas.network.objects import open_object
from fracas.network.s3 import S3, Patience
from fracas.network.web import Web
from fracas.settings import Settings
from fracas.sources.addresses import inside_roots
from fracas.sources.disk_space import check_disk_space
from fracas.sources.manifests.limits import MAX_MANIFEST_BYTES, check_manifest_size, looks_like_manifest

Opened = tuple[Footage, str]  # with its address after redirects


@dataclass(frozen=True)
class Fetched:
    data: bytes
    address: str  # after redirects
    version: object  # differs if the file has changed


class Origin(Protocol):
    """Both raise NotThereError for a file that is missing or withheld."""

    def read(self, part: Part, limit: int) -> Fetched: ...

    def open(self, address: str) -> AbstractContextManager[Opened]: ...


def check_part_size(size: int, limit: int) -> None:
    if size > limit:
        raise TooLargeError(
            f"A segment or playlist is over the limit of {limit >> 20} MiB. Package it in shorter parts."
        )


class Disk:
    def __init__(self, settings: Settings, any_file: bool) -> None:
        self._settings, self._any_file = settings, any_file

    def _path(self, address: str) -> Path:
        return Path(address) if self._any_file else inside_roots(address, self._settings)[0]

    def read(self, part: Part, limit: int) -> Fetched:
        return _read_file(self._path(part.address), part, limit)

    @contextmanager
    def open(self, address: str) -> Iterator[Opened]:
        with open_file(self._path(address)) as file:
            yield Footage(file), address


class Buckets:
    def __init__(self, settings: Settings) -> None:
        self._settings, self._s3 = settings, S3(Patience.for_videos(settings))

    def read(self, part: Part, limit: int) -> Fetched:
        check_part_size(part.size or 0, limit)
        found = self._s3.read(readable_s3(part.address, self._settings), part.first, part.size or limit + 1)
        check_part_size(len(found.data), limit)
        return Fetched(found.data, part.address, found.version)

    @contextmanager
    def open(self, address: str) -> Iterator[Opened]:
        with open_object(readable_s3(address, self._settings), self._s3) as file:
            yield Footage(file), address


class Servers:
    def __init__(self, scratch: Path, settings: Settings) -> None:
        self._scratch, self._settings, self._web = scratch, settings, Web(settings)
        self._signed: list[httpx.URL] = []  # manifests whose query their parts may need too
        self._needs_query = False
        self._copies: dict[str, Path] = {}  # of files whose server knows no ranges
        self._copying = threading.Lock()

    def close(self) -> None:
        self._web.close()

    def lend_query(self, *addresses: str) -> None:
        self._signed += [url for url in map(httpx.URL, addresses) if url.query]

    def read(self, part: Part, limit: int) -> Fetched:
        check_part_size(part.size or 0, limit)
        if part.address not in self._copies:
            with suppress(RangesIgnoredError):
                body = io.BytesIO()
                done = self._download(part, body, lambda stored, coming: check_part_size(stored + coming, limit))
                return Fetched(body.getvalue(), str(done.final_url), done.version)
        with self._copying:
            if part.address not in self._copies:
                self._copies[part.address] = self._copy(part.address)[0]
        return _read_file(self._copies[part.address], part, limit)

    @contextmanager
    def open(self, address: str) -> Iterator[Opened]:
        path, done = self._copy(address)
        try:
            with open_file(path) as file:
                file.version = (
                    done.version.get("etag") or f"{file.size} {done.version.get('last-modified', '')}".strip()
                )
                yield Footage(file, end_is_sure=done.end_is_sure), str(done.final_url)
        except NotVideoError as error:
            raise error if done.end_is_sure else NotVideoError(f"{error} {UNSURE_END}") from None
        finally:
            path.unlink()

    def _copy(self, address: str) -> tuple[Path, Download]:
        def check_size(stored: int, coming: int) -> None:
            check_disk_space(self._scratch, self._settings, stored=stored, coming=coming)
            if stored <= MAX_MANIFEST_BYTES < stored + coming and looks_like_manifest(os.pread(file.fileno(), 1024, 0)):
                check_manifest_size(stored + coming)

        with (path := self._scratch / uuid.uuid4().hex).open("w+b") as file:
            return path, self._download(Part(address), file, check_size)

    def _download(self, part: Part, file: BinaryIO, check_size: Callable[[int, int], None]) -> Download:
        """Some CDNs sign a folder, and expect the manifest's query on all that is in it. Others would refuse that."""
        urls = [part.address, *self._with_query(part.address)]
        *others, last = reversed(urls) if self._needs_query else urls
        for url in others:
            with suppress(NotThereError):
                return self._web.download(url, file, check_size, part.first, part.size)
        done = self._web.download(last, file, check_size, part.first, part.size)
        if others:
            self._needs_query = last != part.address
        return done

    def _with_query(self, address: str) -> list[str]:
        """Never for another origin."""
        url = parse_url(address, self._settings.allowed_hosts)
        lenders = [each for each in self._signed if (each.scheme, each.netloc) == (url.scheme, url.netloc)]
        if not lenders or set(lenders[-1].params) & set(url.params):
            return []
        return [str(url.copy_with(query=b"&".join(filter(None, (url.query, lenders[-1].query)))))]


def _read_file(path: Path, part: Part, limit: int) -> Fetched:
    if not os.path.isfile(path):  # noqa: PTH113 (Path.is_file raises on names that are too long)
        raise NotThereError.because("there is no such file", "There is no such file.")
    try:
        with path.open("rb") as file:
            state = os.fstat(file.fileno())
            size = min(part.size or state.st_size, max(state.st_size - part.first, 0))
            check_part_size(size, limit)
            data = os.pread(file.fileno(), size, part.first) if size else b""
            return Fetched(data, part.address, (state.st_size, state.st_mtime_ns))
    except OSError as error:
        raise NotThereError.because(str(error.strerror), f"The file cannot be read: {error.strerror}.") from None
