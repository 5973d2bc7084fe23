"""A file as a source hands it to the reader."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel

from fracas.media.demux.file import MediaFile, open_file


class Expectations(BaseModel, frozen=True):
    """What the sender knows of the video."""

    expected_duration: float | None = None
    audio_language: str | None = None


@dataclass(frozen=True)
class Footage:
    file: MediaFile
    end_is_sure: bool = True  # false if more may have followed

    @property
    def version(self) -> str | None:
        return self.file.version


@contextmanager
def open_footage(path: Path) -> Iterator[Footage]:
    with open_file(path) as file:
        yield Footage(file)
