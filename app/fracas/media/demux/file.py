"""The file being read, opened once, and whether it stayed the same meanwhile."""

import io
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import BinaryIO, Literal

from fracas.errors import EmptyFileError, UnreadableFileError

QUIET_SECONDS = 1.0


class MediaFile:
    """Bytes that cannot change while they are read."""

    streamed = False  # it cannot be wound back, and its size is what has come so far

    def __init__(self, handle: BinaryIO, size: int, version: str | None = None) -> None:
        self.handle, self.size = handle, size
        self.version = version  # differs if the source has been replaced

    @classmethod
    def of(cls, content: bytes) -> "MediaFile":
        return cls(io.BytesIO(content), len(content))

    def read(self, offset: int, count: int) -> bytes:
        """Leaves the demuxer's position as it is."""
        position = self.handle.tell()
        self.handle.seek(max(offset, 0))
        data = self.handle.read(count)
        self.handle.seek(position)
        return data

    def wait_for_writer(self) -> None:
        """Give whoever wrote to the file a moment ago the time to write again."""

    def change(self) -> Literal["grown", "replaced"] | None:
        return None


class _DiskFile(MediaFile):
    def __init__(self, path: Path, handle: BinaryIO) -> None:
        self._path, self._opened = path, os.fstat(handle.fileno())
        changed = datetime.fromtimestamp(self._opened.st_mtime, UTC).isoformat()
        super().__init__(handle, self._opened.st_size, f"{self._opened.st_size} {changed}")

    def wait_for_writer(self) -> None:
        time.sleep(min(max(self._opened.st_mtime + QUIET_SECONDS - time.time(), 0), QUIET_SECONDS))

    def change(self) -> Literal["grown", "replaced"] | None:
        try:
            now = self._path.stat()
        except OSError:  # moved away, but what was read is still that file
            now = os.fstat(self.handle.fileno())
        if not os.path.samestat(now, self._opened):
            return "replaced"
        if now.st_size > self.size:
            return "grown"
        return None if (now.st_size, now.st_mtime_ns) == (self.size, self._opened.st_mtime_ns) else "replaced"


@contextmanager
def open_file(path: Path) -> Iterator[MediaFile]:
    try:
        if not path.is_file():
            raise UnreadableFileError("There is no such file.")
        # A bare descriptor has no name, so the content alone decides the format.
        handle = os.fdopen(os.open(path, os.O_RDONLY | getattr(os, "O_BINARY", 0)), "rb")
    except OSError as error:
        raise UnreadableFileError(f"The file cannot be read: {error.strerror}.") from error
    with handle:
        file = _DiskFile(path, handle)
        if file.size == 0:
            raise EmptyFileError("The file is empty. Check that it was copied or uploaded in full.")
        yield file
