"""What a source hands to the reader."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from fracas.media.file import MediaFile, open_file


@dataclass(frozen=True)
class Footage:
    file: MediaFile
    end_is_sure: bool = True  # false if more may have followed


@contextmanager
def open_footage(video: Path | Footage) -> Iterator[Footage]:
    if isinstance(video, Footage):
        yield video
    else:
        with open_file(video) as file:
            yield Footage(file)
