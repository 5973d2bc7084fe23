"""Features on disk, one file per video and signal, so that interrupted or repeated training decodes nothing twice."""

import hashlib
import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

import safetensors.numpy
from joblib import Parallel, delayed
from pydantic import TypeAdapter

from fracas.cues.base import Signal, Track
from fracas.cues.extraction import Features, extract
from fracas.errors import MediaError, TrainingError
from fracas.files import write_atomically
from fracas.media.reader import READER_VERSION
from fracas.media.timeline import Timeline
from fracas.settings import Settings
from fracas.training.progress import Progress

TIMELINE = TypeAdapter(Timeline)


@dataclass(frozen=True)
class StoredTracks(Mapping[str, Track]):
    """Reads a track when it is asked for, so that a whole corpus is never in memory."""

    files: dict[str, Path]

    def __getitem__(self, name: str) -> Track:
        return Track(**safetensors.numpy.load(self.files[name].read_bytes()))

    def __iter__(self) -> Iterator[str]:
        return iter(self.files)

    def __len__(self) -> int:
        return len(self.files)


class Entry:
    def __init__(self, path: Path, signals: list[type[Signal]], settings: Settings) -> None:
        stat = path.stat()
        key = hashlib.sha256(os.fsencode(f"{READER_VERSION} {path} {stat.st_size} {stat.st_mtime_ns}")).hexdigest()
        self.path = path
        self.timeline = settings.cache_dir / "features" / key[:32] / "timeline.json"
        self.files = {kind: self.timeline.with_name(f"{kind.edition()}.safetensors") for kind in signals}

    def missing(self) -> list[type[Signal]]:
        return [kind for kind, file in self.files.items() if not file.is_file()]

    def store(self, features: Features) -> None:
        self.timeline.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(self.timeline, TIMELINE.dump_json(features.timeline))
        for kind, file in self.files.items():
            if track := features.tracks.get(kind.name):
                write_atomically(file, safetensors.numpy.save({"spans": track.spans, "rows": track.rows}))

    def load(self) -> Features:
        tracks = StoredTracks({kind.name: file for kind, file in self.files.items()})
        return Features(TIMELINE.validate_json(self.timeline.read_bytes()), tracks)


def _fill(entry: Entry, settings: Settings) -> str | None:
    try:
        entry.store(extract(entry.path, entry.missing(), settings, allow_sound_only=True))
    except MediaError as error:
        return f"{entry.path}: {error}"
    return None


def cached_features(
    paths: Iterable[Path], signals: list[type[Signal]], settings: Settings, progress: Progress
) -> dict[Path, Features]:
    entries = [Entry(path, signals, settings) for path in dict.fromkeys(paths)]
    if wanted := [entry for entry in entries if entry.missing()]:
        processes = min(settings.threads, len(wanted))
        each = settings.model_copy(update={"threads": settings.threads // processes})
        results = Parallel(processes, return_as="generator_unordered")(delayed(_fill)(entry, each) for entry in wanted)
        if problems := [problem for problem in progress(results, "Reading files", len(wanted)) if problem]:
            raise TrainingError("\n".join(problems))
    return {entry.path: entry.load() for entry in entries}
