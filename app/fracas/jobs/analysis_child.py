"""The process that fetches, decodes and scores. It reads requests on standard input and answers in JSON lines."""

import json
import logging
import os
import signal
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from queue import SimpleQueue
from typing import Any

from pydantic import BaseModel

from fracas.analysis.analyzer import Analyzer
from fracas.analysis.scoring import score
from fracas.errors import explained
from fracas.files import printable
from fracas.jobs.analysis_process import Result
from fracas.jobs.artefacts import Artefacts
from fracas.model.folder import load_model
from fracas.settings import Settings
from fracas.signals.measurements import Measurements, load_measurements
from fracas.sources.source import Source
from fracas.storage.file_store import file_store_of
from fracas.storage.results import Results


class Request(BaseModel):
    model: str
    source: Source | None = None
    video_id: str | None = None  # whose stored measurements to score; with neither, the model is only loaded
    results: Path | None = None  # a folder for what a job keeps of the source
    with_clips: bool = True


def _listen(messages: "SimpleQueue[dict[str, Any]]") -> None:
    for line in sys.stdin:
        messages.put(json.loads(line))
    os._exit(0)  # the parent has gone, however it went


def main() -> None:
    # A service manager signals every process at once; the parent decides when this one stops.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)
    answers = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(2, 1)  # whatever a library prints must not be taken for an answer
    messages: SimpleQueue[dict[str, Any]] = SimpleQueue()
    threading.Thread(target=_listen, args=(messages,), daemon=True).start()
    settings = Settings(**messages.get())

    def answer(**message: object) -> None:
        answers.write(json.dumps(message) + "\n")

    class Forward(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            answer(log=self.format(record), level=record.levelno)

    logging.getLogger("fracas").addHandler(Forward())
    logging.getLogger("fracas").setLevel(logging.INFO)

    @cache
    def analyzer(model: str) -> Analyzer:
        return Analyzer(load_model(model, settings), settings)

    while request := Request.model_validate(messages.get()):
        try:
            loaded = analyzer(request.model)
            if request.video_id:
                stored = Results(file_store_of(settings)).file("measurements", request.video_id)
                answer(done=_score(loaded, load_measurements(stored), "").model_dump())
            elif request.source:
                answer(done=_analyse(loaded, request, lambda share: answer(progress=share)).model_dump())
            else:
                answer(done=None)
        except Exception as unexplained:
            error = explained(unexplained)
            answer(error=type(error).__name__, detail=str(error), retry_after=error.retry_after)


def _analyse(analyzer: Analyzer, request: Request, on_progress: Callable[[float], None]) -> Result:
    assert request.source
    source, started = request.source, time.perf_counter()
    with (
        tempfile.TemporaryDirectory(dir=request.results, ignore_cleanup_errors=True) as scratch,
        source.open(Path(scratch), analyzer.settings) as video,
    ):
        download_seconds = time.perf_counter() - started
        artefacts = request.results and Artefacts(request.results, analyzer.settings, with_clips=request.with_clips)
        measure = partial(analyzer.measure, video, on_progress=on_progress, expectations=source.expectations)
        measured = measure(on_stretch=artefacts.see, also=artefacts.signals) if artefacts else measure()
        result = _score(analyzer, measured, printable(source.name))
        result.source_version = video.version
        result.stage_seconds["download"], started = download_seconds, time.perf_counter()
        if artefacts:
            result.picture_digest = artefacts.save(video, measured, result.report)
            result.stage_seconds["previews"] = time.perf_counter() - started
    return result


def _score(analyzer: Analyzer, measured: Measurements, name: str) -> Result:
    started = time.perf_counter()
    report = score(measured, analyzer.model, name)
    return Result(report=report, stage_seconds={**measured.stage_seconds, "scoring": time.perf_counter() - started})


if __name__ == "__main__":
    main()
