"""From a source to a report, for jobs, `scan` and `fracas.analyze` alike."""

import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from fracas.analysis.analyzer import Analyzer
from fracas.analysis.scoring import score
from fracas.files import printable
from fracas.jobs.artefacts import Artefacts
from fracas.jobs.result import Result
from fracas.signals.measurements import Measurements
from fracas.sources.source import Source


def analyse(
    analyzer: Analyzer,
    source: Source,
    on_progress: Callable[[float], None] = lambda _: None,
    results: Path | None = None,
    *,
    with_clips: bool = True,
) -> Result:
    """`results` is a folder for what a job keeps of the video."""
    started = time.perf_counter()
    with (
        tempfile.TemporaryDirectory(dir=results, ignore_cleanup_errors=True) as scratch,
        source.open(Path(scratch), analyzer.settings) as video,
    ):
        download_seconds = time.perf_counter() - started
        artefacts = results and Artefacts(results, analyzer.settings, with_clips=with_clips)
        measure = partial(analyzer.measure, video, on_progress=on_progress, expectations=source.expectations)
        measured = measure(on_stretch=artefacts.see, also=artefacts.signals) if artefacts else measure()
        result = scored(analyzer, measured, printable(source.name))
        result.source_version = video.version
        result.stage_seconds["download"], started = download_seconds, time.perf_counter()
        if artefacts:
            result.picture_digest = artefacts.save(video, measured, result.report)
            result.stage_seconds["previews"] = time.perf_counter() - started
    return result


def scored(analyzer: Analyzer, measured: Measurements, name: str) -> Result:
    started = time.perf_counter()
    report = score(measured, analyzer.model, name)
    return Result(report=report, stage_seconds={**measured.stage_seconds, "scoring": time.perf_counter() - started})
