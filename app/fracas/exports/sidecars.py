"""Files beside the films. A record in a hidden .fracas folder tells Fracas's own from everyone else's."""

import hashlib
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from fracas.errors import SidecarError
from fracas.exports.formats import FORMATS, View
from fracas.files import printable, write_atomically


class Record(BaseModel):
    format_version: Literal[1] = 1
    video: str
    made_from: str  # the video's size and time, the model and the options
    digests: list[str]  # of what was last written, then of what it replaced, in case the write was interrupted


class Sidecar:
    def __init__(self, video: Path, model_version: str, view: View) -> None:
        self.video = video
        self.path = video.with_suffix(FORMATS[view.format].suffix)
        self._record_path = video.parent / ".fracas" / f"{self.path.name}.json"
        stat = video.stat()
        self._made_from = f"{stat.st_size} {stat.st_mtime_ns} {model_version} {view.model_dump_json()}"

    def is_current(self) -> bool:
        """Raises SidecarError if a file is in the way."""
        found = self._own_file()
        return found is not None and (found[0].made_from, found[0].digests[0]) == (self._made_from, found[1])

    def write(self, text: str) -> None:
        found = self._own_file()  # again: it may have been edited during the analysis
        digests = [hashlib.sha256(text.encode()).hexdigest(), *([found[1]] if found else [])]
        record = Record(video=printable(self.video.name), made_from=self._made_from, digests=digests)
        self._record_path.parent.mkdir(exist_ok=True)
        write_atomically(self._record_path, record.model_dump_json().encode())
        write_atomically(self.path, text.encode())

    def _own_file(self) -> tuple[Record, str] | None:
        if not self.path.exists() and not self.path.is_symlink():
            return None
        try:
            record = Record.model_validate_json(self._record_path.read_bytes())
        except (FileNotFoundError, ValidationError):
            raise SidecarError(
                f"{self.path.name} was not written by Fracas, so it is kept. Move it to get a new one."
            ) from None
        digest = hashlib.sha256(self.path.read_bytes()).hexdigest()
        if digest not in record.digests:
            raise SidecarError(f"{self.path.name} has been edited, so it is kept. Delete it to get a new one.")
        if record.video != printable(self.video.name) and self.video.with_name(record.video).exists():
            raise SidecarError(f"{self.path.name} belongs to {record.video}. Give the two videos different names.")
        return record, digest
