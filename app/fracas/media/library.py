"""Finding the videos in a folder."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path

VIDEO_SUFFIXES = {
    *(".3g2", ".3gp", ".asf", ".avi", ".divx", ".f4v", ".flv", ".m2t", ".m2ts", ".m4v", ".mkv", ".mov", ".mp4"),
    *(".mpeg", ".mpg", ".mts", ".mxf", ".ogm", ".ogv", ".ps", ".qt", ".ts", ".vob", ".webm", ".wmv"),
}
# Listed so that they are refused aloud: a film passed over in silence would look harmless.
UNREADABLE_SUFFIXES = {".dv", ".iso", ".rm", ".rmvb", ".wtv"}
SOUND_SUFFIXES = {".aac", ".ac3", ".aif", ".aiff", ".flac", ".m4a", ".mka", ".mp3", ".oga", ".ogg", ".opus", ".wav"}


def is_media_name(path: Path, *, sound: bool = False) -> bool:
    suffix = path.suffix.lower()
    return suffix in VIDEO_SUFFIXES or suffix in UNREADABLE_SUFFIXES or (sound and suffix in SOUND_SUFFIXES)


def media_files(
    folder: Path, *, sound: bool = False, on_error: Callable[[OSError], None] | None = None
) -> Iterator[Path]:
    """In and below the folder, in name order. Hidden files and a NAS's thumbnail folders are passed over."""
    seen = set()
    for parent, folders, files in os.walk(folder, onerror=on_error, followlinks=True):
        real = Path(parent).resolve()
        folders[:] = [] if real in seen else sorted(name for name in folders if name[0] != "." and name != "@eaDir")
        if real not in seen:
            paths = (Path(parent, name) for name in sorted(files) if not name.startswith("."))
            yield from (path for path in paths if is_media_name(path, sound=sound))
        seen.add(real)
