"""Measurements on disk, a file for each video and signal, so that training decodes nothing twice."""

import hashlib
import os
from collections.abc import Iterable
from pathlib import Path

from joblib import Parallel, delayed

from fracas.errors import MediaError, TrainingError
from fracas.media.reader import READER_VERSION
from fracas.settings import Settings
from fracas.signals.base import Signal
from fracas.signals.measurements import Measurements, load_measurements, save_measurements
from fracas.signals.measuring import measure
from fracas.training.progress import Progress


class Entry:
    def __init__(self, path: Path, signals: list[Signal], settings: Settings) -> None:
        stat = path.stat()
        self.path = path
        self.folder = (
            settings.cache_dir / "features" / _key(f"{READER_VERSION} {path} {stat.st_size} {stat.st_mtime_ns}")
        )
        self.files = {signal: self.folder / f"{signal.name}-{_key(signal.edition)}.zip" for signal in signals}

    def missing(self) -> list[Signal]:
        return [signal for signal, file in self.files.items() if not file.is_file()]

    def store(self, measurements: Measurements) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        for signal, file in self.files.items():
            if signal.name in measurements.series:
                save_measurements(measurements.only([signal.name]), file)


def _key(text: str) -> str:
    return hashlib.sha256(os.fsencode(text)).hexdigest()[:32]


def _fill(entry: Entry, settings: Settings) -> str | None:
    try:
        entry.store(measure(entry.path, entry.missing(), settings, allow_sound_only=True))
    except MediaError as error:
        return f"{entry.path}: {error}"
    except PermissionError:
        raise TrainingError(f"{entry.folder.parent} cannot be written to. Choose another FRACAS_CACHE_DIR.") from None
    return None


def cached_measurements(
    paths: Iterable[Path], signals: list[Signal], settings: Settings, progress: Progress
) -> dict[Path, Measurements]:
    entries = [Entry(path, signals, settings) for path in dict.fromkeys(paths)]
    if wanted := [entry for entry in entries if entry.missing()]:
        processes = min(settings.threads, len(wanted))
        each = settings.model_copy(update={"threads": settings.threads // processes})
        results = Parallel(processes, return_as="generator_unordered")(delayed(_fill)(entry, each) for entry in wanted)
        if problems := [problem for problem in progress(results, "Reading files", len(wanted)) if problem]:
            raise TrainingError("\n".join(problems))
    return {entry.path: load_measurements(*entry.files.values()) for entry in entries}
