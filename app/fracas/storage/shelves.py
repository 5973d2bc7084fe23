"""Where the files lie that all processes need: in the data folder, or in a bucket."""

import errno
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, Protocol, cast

from fracas.errors import BucketAwayError, DownloadError, DownloadRefusedError, NotThereError, UnavailableError
from fracas.files import write_atomically
from fracas.media.file import MediaFile, open_file
from fracas.network.buckets import CAUSES, Location, named_failures, parse_s3, s3_client
from fracas.network.objects import ObjectReader, open_object
from fracas.settings import Settings
from fracas.storage.folder import remove

SMALL_BLOCK_BYTES = 2**18  # most reads are of one member of a zip


class Shelf(Protocol):
    """A name is `folder/file`. Reading or moving what is not there raises FileNotFoundError."""

    def where(self, name: str) -> str: ...

    def move_in(self, path: Path, name: str) -> None: ...

    def write(self, name: str, content: bytes) -> None: ...

    def open(self, name: str) -> BinaryIO: ...

    def open_video(self, name: str) -> AbstractContextManager[MediaFile]: ...

    def remove(self, name: str) -> None: ...

    def listing(self, prefix: str) -> dict[str, float]:
        """The names that begin so, with the time at which each was written."""


def shelf_of(settings: Settings) -> Shelf:
    return _Bucket(settings.storage_url, settings) if settings.storage_url else _Folder(settings.data_dir.resolve())


class _Folder:
    def __init__(self, root: Path) -> None:
        self._root = root

    def where(self, name: str) -> str:
        return str(self._root / name)

    def move_in(self, path: Path, name: str) -> None:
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


class _Bucket:
    def __init__(self, url: str, settings: Settings) -> None:
        self._bucket, folder = parse_s3(url)
        self._prefix, self._settings = f"{folder.rstrip('/')}/" if folder.strip("/") else "", settings

    def where(self, name: str) -> str:
        return f"s3://{self._bucket}/{self._prefix}{name}"

    @contextmanager
    def _using(self, name: str) -> Iterator[Location]:
        try:
            with named_failures(location := Location(self._bucket, self._prefix + name)):
                yield location
        except DownloadError as error:
            raise BucketAwayError(f"{error} Try again shortly.") from None
        except DownloadRefusedError as error:
            if isinstance(error, NotThereError) and error.cause != CAUSES["AccessDenied"]:
                raise FileNotFoundError(errno.ENOENT, "There is no such object", self.where(name)) from None
            raise UnavailableError(f"{error} Check FRACAS_STORAGE_URL.") from None

    def move_in(self, path: Path, name: str) -> None:
        with path.open("rb") as file, self._using(name) as (bucket, key):
            s3_client(self._settings).upload_fileobj(file, bucket, key)
        remove(path)

    def write(self, name: str, content: bytes) -> None:
        with self._using(name) as (bucket, key):
            s3_client(self._settings).put_object(Bucket=bucket, Key=key, Body=content)

    def open(self, name: str) -> BinaryIO:
        with self._using(name) as location:
            return cast(BinaryIO, ObjectReader(location, self._settings, SMALL_BLOCK_BYTES))

    def open_video(self, name: str) -> AbstractContextManager[MediaFile]:
        return open_object(Location(self._bucket, self._prefix + name), self._settings)

    def remove(self, name: str) -> None:
        with suppress(FileNotFoundError), self._using(name) as (bucket, key):
            s3_client(self._settings).delete_object(Bucket=bucket, Key=key)

    def listing(self, prefix: str) -> dict[str, float]:
        with self._using(prefix) as (bucket, key):
            pages = s3_client(self._settings).get_paginator("list_objects_v2").paginate(Bucket=bucket, Prefix=key)
            objects = [each for page in pages for each in page.get("Contents", [])]
        return {each["Key"].removeprefix(self._prefix): each["LastModified"].timestamp() for each in objects}
