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
from functools import cache
from pathlib import Path
from queue import SimpleQueue
from typing import Any

from pydantic import BaseModel

from fracas.analysis.analyzer import Analyzer
from fracas.analysis.scoring import score
from fracas.analysis.thumbnails import Thumbnails
from fracas.errors import explained
from fracas.files import printable
from fracas.model.folder import load_model
from fracas.settings import Settings
from fracas.signals.measurements import save_measurements
from fracas.sources import AnySource


class Request(BaseModel):
    model: str
    source: AnySource | None = None  # without one, the model is only loaded
    results: Path | None = None  # a folder for the measurements and thumbnails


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
            answer(done=request.source and _analyse(loaded, request, lambda share: answer(progress=share)))
        except Exception as unexplained:
            error = explained(unexplained)
            answer(error=type(error).__name__, detail=str(error), retry_after=error.retry_after)


def _analyse(analyzer: Analyzer, request: Request, on_progress: Callable[[float], None]) -> dict[str, object]:
    assert request.source
    thumbnails, started = Thumbnails() if request.results else None, time.perf_counter()
    with (
        tempfile.TemporaryDirectory(dir=request.results, ignore_cleanup_errors=True) as scratch,
        request.source.open(Path(scratch), analyzer.settings) as footage,
    ):
        stage_seconds = {"download": time.perf_counter() - started}
        measured = analyzer.measure(footage, on_progress=on_progress, thumbnails=thumbnails)
    started = time.perf_counter()
    report = score(measured, analyzer.model, printable(request.source.name))
    stage_seconds |= {**measured.stage_seconds, "scoring": time.perf_counter() - started}
    if request.results and thumbnails:
        save_measurements(measured, request.results / "measurements.zip")
        thumbnails.save(report, request.results / "thumbnails.zip")
    return {"report": report.model_dump_json(), "stage_seconds": stage_seconds}


if __name__ == "__main__":
    main()
