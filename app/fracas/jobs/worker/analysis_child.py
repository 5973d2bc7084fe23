"""The process that fetches, decodes and scores. Its argument is the descriptor of a connection to its parent."""

import logging
import os
import signal
import sys
import threading
from collections.abc import Callable
from functools import cache
from logging.handlers import QueueHandler
from multiprocessing.connection import Connection
from queue import SimpleQueue
from typing import Any

from fracas.analysis.analyzer import Analyzer
from fracas.errors import explained
from fracas.jobs.pipeline import analyse, scored
from fracas.jobs.result import Result
from fracas.jobs.worker.analysis_process import Request
from fracas.model.folder import load_model
from fracas.signals.measurements import load_measurements
from fracas.storage.file_store import file_store_of
from fracas.storage.results import Results


def _relay(take: Callable[[], Any], give: Callable[[Any], None]) -> None:
    try:
        while True:
            give(take())
    finally:
        os._exit(0)  # the parent has gone, however it went


def main() -> None:
    # A service manager signals every process at once; the parent decides when this one stops.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)
    parent, requests, answers = Connection(int(sys.argv[1])), SimpleQueue[Request](), SimpleQueue[Any]()
    settings = parent.recv()
    for ends in ((parent.recv, requests.put), (answers.get, parent.send)):
        threading.Thread(target=_relay, args=ends, daemon=True).start()
    logging.getLogger("fracas").addHandler(QueueHandler(answers))
    logging.getLogger("fracas").setLevel(logging.INFO)

    @cache
    def analyzer(model: str) -> Analyzer:
        return Analyzer(load_model(model, settings), settings)

    while request := requests.get():
        try:
            answers.put(_serve(analyzer(request.model), request, lambda share: answers.put(float(share))))
        except Exception as error:
            answers.put(explained(error))


def _serve(analyzer: Analyzer, request: Request, on_progress: Callable[[float], None]) -> Result | None:
    if request.video_id:
        stored = Results(file_store_of(analyzer.settings)).file("measurements", request.video_id)
        return scored(analyzer, load_measurements(stored), "")
    if request.source:
        return analyse(analyzer, request.source, on_progress, request.results, with_clips=request.with_clips)
    return None


if __name__ == "__main__":
    main()
