"""Files on this machine."""

import os
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Literal

from fracas.errors import ForbiddenError, UnreadableFileError
from fracas.media.footage import Footage, open_footage
from fracas.settings import Settings
from fracas.sources.base import Source


class LocalFile(Source):
    """One that Fracas or its own user has named: an upload, or an argument of `scan`."""

    kind: Literal["file"] = "file"

    def open(self, scratch: Path, settings: Settings) -> AbstractContextManager[Footage]:
        return open_footage(Path(self.location))


class LibraryFile(Source):
    """One that a client has named, which must lie under the media roots."""

    kind: Literal["path"] = "path"

    def open(self, scratch: Path, settings: Settings) -> AbstractContextManager[Footage]:
        return open_footage(resolve_path(self.location, settings))  # again: a link may have changed while it waited


def resolve_path(path: str, settings: Settings) -> Path:
    """With links followed, so that none can lead out. A relative path is looked for under each root."""
    roots = [root.resolve() for root in settings.media_roots]
    candidates = (Path(os.path.realpath(root / path)) for root in roots)
    inside = [each for each in candidates if any(each.is_relative_to(root) for root in roots)]
    if not inside:
        raise ForbiddenError("The path is not under a folder in FRACAS_MEDIA_ROOTS. Upload the file instead.")
    for candidate in inside:
        if os.path.isfile(candidate):  # noqa: PTH113 (Path.is_file raises on names that are too long)
            return candidate
    raise UnreadableFileError("There is no file at that path.")
