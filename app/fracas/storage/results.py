"""What a job keeps of its video, in the file store: a zip of each kind."""

import zipfile
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from fracas.storage.file_store import FileStore
from fracas.storage.folder import RESULTS


@dataclass(frozen=True)
class ResultFile:
    files: FileStore
    name: str

    def open(self, mode: str = "rb") -> BinaryIO:
        return self.files.open(self.name)

    def __str__(self) -> str:
        return self.files.where(self.name)


class Results:
    def __init__(self, files: FileStore) -> None:
        self._files = files

    def file(self, kind: str, video_id: str) -> ResultFile:
        return ResultFile(self._files, f"{kind}/{video_id}.zip")

    def keep(self, video_id: str, attempt_folder: Path) -> None:
        for kind in RESULTS:
            with suppress(FileNotFoundError):  # a re-score makes none, and an earlier try may have moved it
                self._files.move_in(attempt_folder / f"{kind}.zip", self.file(kind, video_id).name)

    def member(self, kind: str, video_id: str, name: str) -> bytes | None:
        with suppress(FileNotFoundError, KeyError), self.file(kind, video_id).open() as file:
            return zipfile.ZipFile(file).read(name)
        return None

    def thumbnails(self, video_id: str) -> dict[int, bytes]:
        with suppress(OSError, zipfile.BadZipFile), self.file("thumbnails", video_id).open() as file:
            archive = zipfile.ZipFile(file)
            return {int(name.removesuffix(".jpg")): archive.read(name) for name in archive.namelist()}
        return {}
