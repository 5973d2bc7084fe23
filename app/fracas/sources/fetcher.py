"""Everything that one video needs fetched, from wherever its addresses point."""

from collections import deque
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path

from fracas.errors import DownloadError, EmptyFileError, LinkExpiredError, NotThereError, UnreadableFileError
from fracas.media.adaptive.ladder import MissingPartError, Part
from fracas.media.demux.footage import Footage
from fracas.network.buckets import is_s3
from fracas.settings import Settings
from fracas.sources.addresses import check_remote, inside_roots, is_remote
from fracas.sources.manifests.limits import MAX_MANIFEST_BYTES, MAX_SEGMENT_BYTES
from fracas.sources.origins import Buckets, Disk, Opened, Origin, Servers

MAX_PARTS_AHEAD, MAX_BYTES_AHEAD = 6, 2**26  # for the picture, and again for the sound


class Fetcher:
    def __init__(self, scratch: Path, settings: Settings, *, any_file: bool) -> None:
        self._settings, self._any_file = settings, any_file
        self._disk, self._buckets, self._servers = (
            Disk(settings, any_file),
            Buckets(settings),
            Servers(scratch, settings),
        )
        self._pool = ThreadPoolExecutor(2 * MAX_PARTS_AHEAD)
        self._versions: dict[str, object] = {}  # of files that are read in ranges
        self._served: dict[str, Part] = {}  # by server, the latest that came

    def close(self) -> None:
        self._pool.shutdown(wait=False, cancel_futures=True)
        self._servers.close()

    def check(self, address: str) -> None:
        if is_remote(address):
            check_remote(address, self._settings)
        elif not self._any_file:
            inside_roots(address, self._settings)

    @contextmanager
    def open_first(self, address: str) -> Iterator[Opened]:
        """The address that was submitted."""
        with self._origin(address).open(address) as (footage, final):
            self._lend_query(address, final)
            yield footage, final

    def playlist(self, address: str) -> tuple[bytes, str]:
        """With its address after redirects."""
        fetched = self._origin(address).read(Part(address), MAX_MANIFEST_BYTES)
        self._lend_query(fetched.address)
        return fetched.data, fetched.address

    def fetch(self, part: Part) -> bytes:
        try:
            fetched = self._origin(part.address).read(part, MAX_SEGMENT_BYTES)
        except NotThereError as error:
            self._check_still_served(part)
            raise MissingPartError(error.cause) from None
        self._served[_server(part.address)] = part
        if part.size is not None and self._versions.setdefault(part.address, fetched.version) != fetched.version:
            raise DownloadError("A file of the ladder was replaced while it was read.")
        return fetched.data

    def fetch_ahead(self, parts: Sequence[Part]) -> Generator[bytes | MissingPartError, None, None]:
        waiting, ahead = deque(parts), 2
        under_way: deque[Future[bytes]] = deque()
        while waiting or under_way:
            while waiting and len(under_way) < ahead:
                under_way.append(self._pool.submit(self.fetch, waiting.popleft()))
            try:
                content = under_way.popleft().result()
            except MissingPartError as error:
                yield error
            else:
                ahead = max(min(MAX_BYTES_AHEAD // (len(content) + 1), MAX_PARTS_AHEAD), 1)
                yield content

    @contextmanager
    def open_file(self, address: str) -> Iterator[Footage]:
        with ExitStack() as stack:
            try:
                footage, _ = stack.enter_context(self._origin(address).open(address))
            except (NotThereError, UnreadableFileError, EmptyFileError) as error:
                self._check_still_served(Part(address))
                raise MissingPartError(getattr(error, "cause", "the file cannot be read")) from None
            yield footage

    def _check_still_served(self, missing: Part) -> None:
        """One missing segment is a gap. If one that came before is now refused too, the link has expired."""
        if is_remote(missing.address) and (earlier := self._served.get(_server(missing.address))):
            try:
                self._origin(earlier.address).read(earlier, MAX_SEGMENT_BYTES)
            except NotThereError as error:
                raise LinkExpiredError.because(error.cause) from None

    def _lend_query(self, *addresses: str) -> None:
        self._servers.lend_query(*(each for each in addresses if self._origin(each) is self._servers))

    def _origin(self, address: str) -> Origin:
        return self._buckets if is_s3(address) else self._servers if is_remote(address) else self._disk


def _server(address: str) -> str:
    return "/".join(address.split("/")[:3])
