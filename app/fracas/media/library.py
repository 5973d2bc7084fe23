"""Finding the videos in a folder."""

import os
from collections.abc import Callable, Collection, Iterator
from pathlib import Path

VIDEO_SUFFIXES = {
    *(".3g2", ".3gp", ".asf", ".avi", ".divx", ".evo", ".f4v", ".flv", ".gif", ".m2p", ".m2t", ".m2ts", ".m4v"),
    *(".mk3d", ".mkv", ".mov", ".mp4", ".mpe", ".mpeg", ".mpg", ".mts", ".mxf", ".ogm", ".ogv", ".ps", ".qt", ".tod"),
    *(".tp", ".trp", ".ts", ".vob", ".vro", ".webm", ".wmv"),
}
# Listed so that they are refused aloud: a film passed over in silence would look harmless.
UNREADABLE_SUFFIXES = {".dv", ".iso", ".rm", ".rmvb", ".wtv"}
SOUND_SUFFIXES = {".aac", ".ac3", ".aif", ".aiff", ".flac", ".m4a", ".mka", ".mp3", ".oga", ".ogg", ".opus", ".wav"}
MANIFEST_SUFFIXES = {".m3u8", ".mpd"}
SYSTEM_FOLDERS = {"#recycle", "#snapshot", "$recycle.bin", "@eadir", "@recently-snapshot", "@recycle"}


def is_media_name(path: Path, *, sound: bool = False) -> bool:
    suffix = path.suffix.lower()
    return suffix in VIDEO_SUFFIXES or suffix in UNREADABLE_SUFFIXES or (sound and suffix in SOUND_SUFFIXES)


def without_media_suffix(name: str) -> str:
    """What follows the last dot may be part of a title, as in "Mr. Robot"."""
    path = Path(name)
    return path.stem if is_media_name(path, sound=True) or path.suffix.lower() in MANIFEST_SUFFIXES else name


def media_files(
    folder: Path,
    *,
    sound: bool = False,
    also: Collection[str] = (),
    on_error: Callable[[OSError], None] | None = None,
    on_left_out: Callable[[Path], None] = lambda _: None,
) -> Iterator[Path]:
    """In and below the folder, in name order. Hidden files and folders, bins, snapshots and thumbnails are left out."""
    seen = set()
    for parent, folders, files in os.walk(folder, onerror=on_error, followlinks=True):
        if (real := Path(parent).resolve()) in seen:
            folders.clear()
            continue
        seen.add(real)
        passed_over = {name for name in folders if name.startswith(".") or name.lower() in SYSTEM_FOLDERS}
        folders[:] = sorted(set(folders) - passed_over)
        for path in (Path(parent, name) for name in sorted([*files, *passed_over])):
            if (is_media_name(path, sound=sound) or path.suffix.lower() in also) and not path.name.startswith("."):
                yield path
            else:
                on_left_out(path)
