"""The videos that the command line's files and folders stand for, and what was left out."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from fracas.media.library import MANIFEST_SUFFIXES, media_files

NAMED_KINDS = 5


@dataclass(frozen=True)
class Found:
    videos: list[Path]
    left_out: list[Path]  # files and folders
    problems: list[str]


def find_videos(paths: list[Path]) -> Found:
    from fracas.sources.manifests.library import whole_videos

    videos: list[Path] = []
    left_out: list[Path] = []
    problems: list[str] = []

    def on_error(error: OSError) -> None:
        problems.append(f"{error.filename}: {error.strerror}")

    for path in paths:
        own = [path]
        if path.is_dir():
            found = media_files(path, also=MANIFEST_SUFFIXES, on_error=on_error, on_left_out=left_out.append)
            own, parts = whole_videos(list(found))
            left_out += parts
        if not own:
            problems.append(f"{path}: there are no videos in this folder.")
        videos += own
    return Found(list(dict.fromkeys(videos)), list(dict.fromkeys(left_out)), problems)


def describe_left_out(paths: list[Path]) -> str | None:
    files, folders = Counter[str](), Counter[str]()
    for path in paths:
        if path.is_dir():
            folders[path.name] += 1
        else:
            files["hidden" if path.name.startswith(".") else path.suffix.lower() or "without extension"] += 1
    parts = [_counted(kinds, noun) for kinds, noun in ((files, "file"), (folders, "folder")) if kinds]
    return f"Left out {' and '.join(parts)}." if parts else None


def _counted(kinds: Counter[str], noun: str) -> str:
    named = [f"{count} {kind}" for kind, count in kinds.most_common(NAMED_KINDS)]
    details = ", ".join(named if len(kinds) <= NAMED_KINDS else [*named, "others"])
    return f"{kinds.total()} {noun if kinds.total() == 1 else f'{noun}s'} ({details})"
