"""A loaded model, ready for videos."""

import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from fracas.analysis.ranking import build_report
from fracas.analysis.report import Report
from fracas.analysis.thumbnails import Thumbnails
from fracas.cues.embedding import Embedding
from fracas.cues.encoder.towers import picture_tower
from fracas.cues.extraction import extract
from fracas.files import printable
from fracas.model.model import Model
from fracas.settings import Settings


class Analyzer:
    def __init__(self, model: Model, settings: Settings) -> None:
        self.model = model
        self.settings = settings
        self.stage_seconds: dict[str, float] = {}  # of the latest analysis
        if Embedding in model.recipe.signals:
            picture_tower(settings)  # so that missing weights stop start-up, not the first video

    def analyze(
        self, path: Path, *, on_progress: Callable[[float], None] = lambda _: None, thumbnails: Thumbnails | None = None
    ) -> Report:
        model = self.model
        on_stretch = thumbnails.see if thumbnails else lambda _: None
        features = extract(path, model.recipe.signals, self.settings, on_stretch=on_stretch, on_progress=on_progress)

        started = time.perf_counter()
        windows = model.recipe.windows_of(features.timeline)
        inputs = [(cue, cue.windows(features, windows)) for cue in model.cues.values()]

        def reasons(index: int) -> list[str]:
            present = ((cue, rows[index]) for cue, rows in inputs if len(rows[index]))
            return [reason for cue, rows in present for reason in cue.cue.reasons(rows, cue.learned)]

        with threadpool_limits(1):
            raw = np.column_stack([cue.score(rows) for cue, rows in inputs])
            report = build_report(model, printable(path.name), features.timeline, raw, reasons)
        self.stage_seconds = {**features.stage_seconds, "scoring": time.perf_counter() - started}
        return report
