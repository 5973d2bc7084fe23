"""The process that decodes and scores. It reads requests on standard input and answers in JSON lines."""

import json
import logging
import os
import signal
import sys
import threading
import time
import zipfile
from functools import cache
from pathlib import Path
from queue import SimpleQueue
from typing import Any

from fracas.analysis.analyzer import Analyzer
from fracas.analysis.scoring import score
from fracas.analysis.thumbnails import Thumbnails
from fracas.errors import DiskFullError, FracasError
from fracas.files import printable
from fracas.model.folder import load_model
from fracas.settings import Settings


def _listen(requests: "SimpleQueue[dict[str, Any]]") -> None:
    for line in sys.stdin:
        requests.put(json.loads(line))
    os._exit(0)  # the parent has gone, however it went


def main() -> None:
    # A service manager signals every process at once; the parent decides when this one stops.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)
    answers = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(2, 1)  # whatever a library prints must not be taken for an answer
    requests: SimpleQueue[dict[str, Any]] = SimpleQueue()
    threading.Thread(target=_listen, args=(requests,), daemon=True).start()
    settings = Settings(**requests.get())

    def answer(**message: object) -> None:
        answers.write(json.dumps(message) + "\n")

    class Forward(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            answer(log=record.getMessage())

    logging.getLogger("fracas").addHandler(Forward())
    logging.getLogger("fracas").setLevel(logging.INFO)

    @cache
    def analyzer(model: str) -> Analyzer:
        return Analyzer(load_model(model, settings), settings)

    while request := requests.get():
        try:
            loaded = analyzer(request["model"])
            if not request["path"]:
                answer(done=None)
                continue
            thumbnails = Thumbnails() if request["thumbnails"] else None
            path = Path(request["path"])
            measured = loaded.measure(path, on_progress=lambda share: answer(progress=share), thumbnails=thumbnails)
            started = time.perf_counter()
            report = score(measured, loaded.model, printable(path.name))
            stage_seconds = {**measured.stage_seconds, "scoring": time.perf_counter() - started}
            if thumbnails:
                _store(thumbnails.by_shot(report), Path(request["thumbnails"]))
            answer(done={"report": report.model_dump_json(), "stage_seconds": stage_seconds})
        except FracasError as error:
            answer(error=type(error).__name__, detail=str(error))


def _store(jpegs: dict[int, bytes], path: Path) -> None:
    try:
        with zipfile.ZipFile(path, "w") as archive:
            for index, jpeg in jpegs.items():
                archive.writestr(f"{index}.jpg", jpeg)
    except OSError as error:
        raise DiskFullError(f"The thumbnails could not be stored: {error.strerror}.") from error


if __name__ == "__main__":
    main()
