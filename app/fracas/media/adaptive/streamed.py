"""Segments as one file that is read once, of which only the latest part is kept."""

from collections import deque
from collections.abc import Iterator
from typing import BinaryIO, cast

from fracas.media.demux.file import MediaFile

KEPT_BYTES = 2**24  # more than FFmpeg reads ahead


class StreamedFile(MediaFile):
    streamed = True

    def __init__(self, contents: Iterator[bytes]) -> None:
        super().__init__(cast(BinaryIO, _Handle(self)), 0)
        self._contents = contents
        self._kept: deque[tuple[int, bytes]] = deque()  # each with its offset
        self._position = 0
        self.failure: Exception | None = None  # kept from FFmpeg, which could take it for the end

    def read(self, offset: int, count: int) -> bytes:
        return b"".join(data[max(offset - start, 0) : max(offset + count - start, 0)] for start, data in self._kept)

    def read_on(self, count: int) -> bytes:
        if self._position == self.size and not self._take_more():
            return b""
        start, data = self._kept[-1]
        part = data[self._position - start : self._position - start + count]
        self._position += len(part)
        return part

    def _take_more(self) -> bool:
        try:
            data = next(filter(None, self._contents), None)
        except Exception as error:
            data, self.failure = None, error
        if data is None:
            return False
        while len(self._kept) > 1 and self.size - self._kept[1][0] > KEPT_BYTES:
            self._kept.popleft()
        self._kept.append((self.size, data))
        self.size += len(data)
        return True


class _Handle:
    """It has no `seek`, which is how PyAV knows a stream."""

    def __init__(self, file: StreamedFile) -> None:
        self.read = file.read_on
