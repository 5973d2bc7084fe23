"""Where the files lie that all processes need: in the data folder, or in a bucket."""

from contextlib import AbstractContextManager, suppress
from functools import cache
from pathlib import Path
from typing import BinaryIO, Protocol

from fracas.files import write_atomically
from fracas.media.demux.file import MediaFile, open_file
from fracas.network.s3 import Patience
from fracas.settings import Settings
from fracas.storage.bucket import Bucket
from fracas.storage.folder import remove

_bucket = cache(Bucket)  # so that a process has one breaker for it


class FileStore(Protocol):
    """A name is `folder/file`. Reading or moving what is not there raises FileNotFoundError."""

    def where(self, name: str) -> str: ...

    def move_in(self, path: Path, name: str, *, awaited: bool = False) -> None:
        """`awaited` if a client waits for it."""

    def write(self, name: str, content: bytes) -> None: ...

    def open(self, name: str) -> BinaryIO: ...

    def open_video(self, name: str) -> AbstractContextManager[MediaFile]: ...

    def remove(self, name: str) -> None: ...

    def listing(self, prefix: str) -> dict[str, float]:
        """The names that begin so, with the time at which each was written."""

    def check_answers(self) -> None:
        """Raises BucketAwayError if it hangs."""


def file_store_of(settings: Settings) -> FileStore:
    if settings.storage_url:
        return _bucket(settings.storage_url, Patience.for_videos(settings))
    return _Folder(settings.data_dir.resolve())


class _Folder:
    def __init__(self, root: Path) -> None:
        self._root = root

    def where(self, name: str) -> str:
        return str(self._root / name)

    def move_in(self, path: Path, name: str, *, awaited: bool = False) -> None:
        path.replace(self._root / name)

    def write(self, name: str, content: bytes) -> None:
        write_atomically(self._root / name, content)

    def open(self, name: str) -> BinaryIO:
        return (self._root / name).open("rb")

    def open_video(self, name: str) -> AbstractContextManager[MediaFile]:
        return open_file(self._root / name)

    def remove(self, name: str) -> None:
        remove(self._root / name)

    def listing(self, prefix: str) -> dict[str, float]:
        found = {}
        for path in self._root.glob(f"{prefix}*"):
            with suppress(FileNotFoundError):
                found[str(path.relative_to(self._root))] = path.stat().st_mtime
        return found

    def check_answers(self) -> None:
        pass
