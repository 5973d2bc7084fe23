"""Reading labels in the forms that people have them, with every row checked before any long work."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from fracas.errors import MediaError, TrainingError
from fracas.media.demux.container import claimed_seconds, last_packet_seconds, open_media
from fracas.media.library import is_media_name, media_files
from fracas.settings import Settings
from fracas.training.labels.annotations import looks_like_annotations, read_annotations
from fracas.training.labels.label import Label, LabelSet, parse_class
from fracas.training.labels.table import read_table

__all__ = ["Label", "LabelSet", "read_label_sets"]

MAX_BYTES = 200_000_000
MAX_PROBLEMS_SHOWN = 20


def read_label_sets(paths: Iterable[Path], settings: Settings) -> list[LabelSet]:
    problems: list[str] = []
    sets = [_read(path, problems) for path in paths]
    by_file = defaultdict(list)
    for label in (label for labels in sets for label in labels.rows):
        by_file[label.path].append(label)
    for rows in by_file.values():
        problems += [*_conflicts(rows), *_misfits(rows, settings)]
    if problems:
        more = len(problems) - MAX_PROBLEMS_SHOWN
        raise TrainingError("\n".join(problems[:MAX_PROBLEMS_SHOWN] + [f"... and {more} more"] * (more > 0)))
    return sets


def _read(path: Path, problems: list[str]) -> LabelSet:
    known = len(problems)
    rows: list[Label] = []
    if path.is_dir():
        rows = list(_read_folders(path))
    elif not path.is_file():
        problems.append(f"{path}: there is no such file or folder.")
    elif path.stat().st_size > MAX_BYTES or is_media_name(path):
        problems.append(f"{path}: this is a video or over {MAX_BYTES // 10**6} MB, not a label file.")
    else:
        text = path.read_text(encoding="utf-8-sig", errors="surrogateescape")
        rows = (read_annotations if looks_like_annotations(text, path) else read_table)(text, path, problems)
    if not rows and len(problems) == known:
        hint = " A folder needs violent/ and nonviolent/ inside, with videos in them." if path.is_dir() else ""
        problems.append(f"{path}: there are no labels in it.{hint}")
    return LabelSet(path, rows)


def _read_folders(parent: Path) -> Iterator[Label]:
    for folder in sorted(parent.iterdir()):
        if folder.is_dir() and (violent := parse_class(folder.name)) is not None:
            for file in media_files(folder, sound=True):
                yield Label(file.resolve(), None, violent, str(file.resolve()), str(file))


def _conflicts(rows: list[Label]) -> Iterator[str]:
    latest: dict[tuple[bool, str | None], Label] = {}
    for row in sorted(rows, key=lambda row: row.extent):
        for other in (each for each in latest.values() if each.extent.end > row.extent.start + 0.001):
            if other.violent != row.violent:
                yield f"{row.origin}: overlaps {other.origin}, which has the opposite label."
            elif len({row.severity, other.severity} - {None}) > 1:
                yield f"{row.origin}: overlaps {other.origin}, which has another severity."
        kind = row.violent, row.severity
        latest[kind] = max(row, latest.get(kind, row), key=lambda label: label.extent.end)


def _misfits(rows: list[Label], settings: Settings) -> Iterator[str]:
    """Rows whose file is no media, or too short for them."""
    try:
        with open_media(rows[0].path, settings) as container:
            length = claimed_seconds(container)
            if any(_overruns(row, length) for row in rows):
                length = max(length, last_packet_seconds(container))
    except MediaError as error:
        yield f"{rows[0].origin}: {rows[0].path}: {error}"
        return
    for row in rows:
        if _overruns(row, length):
            start, end = row.extent
            yield f"{row.origin}: runs from {start:g} to {end:g} s, but {row.path.name} ends at {length:.1f} s."


def _overruns(row: Label, length: float) -> bool:
    """An end that was rounded up is fine; one far beyond was written in another unit."""
    return row.span is not None and not row.implied and (row.span.start > length or row.span.end > 1.1 * length + 5)
