"""An S3 object as a file: read by ranges, ahead of need, and all of one version."""

import io
from collections import OrderedDict
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import BinaryIO, cast

from fracas.errors import DownloadError, NotThereError
from fracas.media.demux.file import MediaFile
from fracas.network.buckets import Location
from fracas.network.s3 import S3

BLOCK_BYTES = 2**21
MAX_BLOCKS_AHEAD, KEPT_BLOCKS = 8, 24  # a master's picture and sound may lie apart


class ObjectReader(io.RawIOBase):
    def __init__(self, location: Location, s3: S3, block_bytes: int = BLOCK_BYTES) -> None:
        self._location, self._s3, self._block_bytes = location, s3, block_bytes
        self._pool = ThreadPoolExecutor(MAX_BLOCKS_AHEAD)
        self._blocks: OrderedDict[int, Future[bytes]] = OrderedDict()
        self._streaks: dict[int, int] = {}  # for each block that was read, how many in a row it ends
        self._position = 0
        self.failure: Exception | None = None  # a reader may take it for damage, so it is kept
        opening = s3.read(location, 0, block_bytes, opening=True)
        self.size, self.version = opening.total, opening.version
        self._blocks[0] = self._pool.submit(lambda: opening.data)

    def check_unchanged(self) -> None:
        self._fetch(0, 1)

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        position = offset + (0, self._position, self.size)[whence]
        if position < 0:
            raise OSError("before the start of the file")
        self._position = position
        return position

    def read(self, size: int = -1) -> bytes:
        parts, end = [], self.size if size < 0 else min(self._position + size, self.size)
        while self._position < end:
            number, offset = divmod(self._position, self._block_bytes)
            parts.append(self._block(number)[offset : offset + end - self._position])
            self._position += len(parts[-1])
        return b"".join(parts)

    def close(self) -> None:
        self._pool.shutdown(wait=False, cancel_futures=True)
        super().close()

    def _block(self, number: int) -> bytes:
        if self.failure:
            raise self.failure
        streak = self._streaks[number] = self._streaks.get(number - 1, 0) + 1
        last = min(number + min(2 * (streak - 1), MAX_BLOCKS_AHEAD), (self.size - 1) // self._block_bytes)
        for wanted in range(number, last + 1):
            if wanted not in self._blocks:
                self._blocks[wanted] = self._pool.submit(self._fetch, wanted * self._block_bytes, self._block_bytes)
            self._blocks.move_to_end(wanted)
        while len(self._blocks) > KEPT_BLOCKS:
            dropped, block = self._blocks.popitem(last=False)
            block.cancel()
            self._streaks.pop(dropped, None)
        try:
            return self._blocks[number].result()
        except Exception as error:
            self.failure = error
            raise

    def _fetch(self, first: int, size: int) -> bytes:
        try:
            part = self._s3.read(self._location, first, size)
            if part.version == self.version and len(part.data) == min(size, self.size - first):
                return part.data
        except NotThereError:
            pass
        raise DownloadError(f"{self._location} was replaced or removed while it was read.")


@contextmanager
def open_object(location: Location, s3: S3) -> Iterator[MediaFile]:
    with ObjectReader(location, s3) as reader:
        try:
            yield MediaFile(cast(BinaryIO, reader), reader.size, reader.version)
        finally:
            if reader.failure:
                raise reader.failure
        reader.check_unchanged()
