"""Files beside the films. A record in a hidden .fracas folder tells Fracas's own from everyone else's."""

import hashlib
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, Field, ValidationError

from fracas.errors import SidecarError
from fracas.exports.formats import FORMATS, Format, View
from fracas.files import printable, write_atomically
from fracas.media.library import without_media_suffix
from fracas.media.reader import READER_VERSION
from fracas.model.model import Model

RECORDS_FOLDER = ".fracas"
MAX_EMPTY_LIST_BYTES = 10


class Record(BaseModel):
    format_version: Literal[1] = 1
    video: str
    made_from: str  # the video's size and time, then whatever else decides the content
    # Of what was last written, then of what it replaced, in case the write was interrupted.
    digests: list[str] = Field(min_length=1)


@dataclass(frozen=True)
class Sidecar:
    video: Path
    format: Format
    video_state: str  # its size and time before the analysis

    @property
    def path(self) -> Path:
        return self.video.with_name(without_media_suffix(self.video.name) + self.format.suffix)

    @property
    def record_path(self) -> Path:
        return self.video.parent / RECORDS_FOLDER / f"{self.path.name}.json"


class Sidecars:
    """Those of one scan."""

    def __init__(self, model: Model, view: View, record_folders: Iterable[Path], language: str | None = None) -> None:
        self._format = FORMATS[view.format]
        editions = sorted(signal.edition for signal in model.recipe.used_signals)
        editions += [f"sound-{language}"] if language else []
        self._made_with = " ".join([model.version, view.model_dump_json(), f"reader-{READER_VERSION}", *editions])
        # Read now, since a renamed film's record is replaced as soon as another film takes its old name.
        self._strays: dict[str, list[Record]] = {}  # by the digest of the file that has left them
        for path in (path for folder in record_folders for path in folder.glob("*.json")):
            if (record := _read(path)) and _digest(path.parent.with_name(path.stem)) not in record.digests:
                self._strays.setdefault(record.digests[0], []).append(record)

    def beside(self, video: Path) -> Sidecar:
        stat = video.stat()
        return Sidecar(video, self._format, f"{stat.st_size} {stat.st_mtime_ns}")

    def is_current(self, sidecar: Sidecar) -> bool:
        """Raises SidecarError if a file is in the way."""
        if not (found := self._own_file(sidecar)):
            return False
        record, digest = found
        if (record.made_from, record.digests[0]) != (self._made_from(sidecar), digest):
            return False
        if record.video != printable(sidecar.video.name) and sidecar.format.names_video:
            return False
        if record != _read(sidecar.record_path):  # it has been renamed or moved
            self._record(sidecar, record.digests)
        return True

    def write(self, sidecar: Sidecar, content: bytes) -> None:
        found = self._own_file(sidecar)  # again: it may have been edited during the analysis
        self._record(sidecar, [hashlib.sha256(content).hexdigest(), *([found[1]] if found else [])])
        write_atomically(sidecar.path, content)

    def stale(self, video: Path) -> list[Path]:
        """Fracas's own files, of any format, that describe what this video was before it changed."""
        paths = []
        for format in FORMATS.values():
            with suppress(SidecarError, OSError):
                sidecar = Sidecar(video, format, self.beside(video).video_state)
                if (found := self._own_file(sidecar)) and not found[0].made_from.startswith(f"{sidecar.video_state} "):
                    paths.append(sidecar.path)
        return paths

    def _made_from(self, sidecar: Sidecar) -> str:
        return f"{sidecar.video_state} {self._made_with}"

    def _record(self, sidecar: Sidecar, digests: list[str]) -> None:
        record = Record(video=printable(sidecar.video.name), made_from=self._made_from(sidecar), digests=digests)
        sidecar.record_path.parent.mkdir(exist_ok=True)
        write_atomically(sidecar.record_path, record.model_dump_json().encode())

    def _own_file(self, sidecar: Sidecar) -> tuple[Record, str] | None:
        """The record of the file that is there, and that file's digest."""
        path, video = sidecar.path, sidecar.video
        if not path.exists() and not path.is_symlink():
            return None
        record, digest = _read(sidecar.record_path), _digest(path)
        if record and digest and digest in record.digests:
            if record.video != printable(video.name) and record.video in _names_in(video.parent):
                raise SidecarError(f"{path.name} belongs to {record.video}. Give the two videos different names.")
            return record, digest
        if digest and (renamed := self._stray_record(sidecar, digest)):
            return renamed, digest
        if record:
            raise SidecarError(f"{path.name} has been edited, so it is kept. Delete it to get a new one.")
        raise SidecarError(f"{path.name} was not written by Fracas, so it is kept. Move it to get a new one.")

    def _stray_record(self, sidecar: Sidecar, digest: str) -> Record | None:
        """The record that a file left behind when it was renamed. For an empty list, the film must agree too."""
        records = self._strays.get(digest, [])
        if sidecar.path.stat().st_size <= MAX_EMPTY_LIST_BYTES:
            records = [each for each in records if each.made_from.split()[:1] == sidecar.video_state.split()[:1]]
        return max(records, key=lambda each: each.made_from == self._made_from(sidecar), default=None)


def _names_in(folder: Path) -> set[str]:
    """As records hold them."""
    return {printable(path.name) for path in folder.iterdir()}


def _digest(path: Path) -> str | None:
    with suppress(OSError):
        return hashlib.sha256(path.read_bytes()).hexdigest()
    return None


def _read(path: Path) -> Record | None:
    with suppress(OSError, ValidationError):
        return Record.model_validate_json(path.read_bytes())
    return None
