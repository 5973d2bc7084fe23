"""Analysis in a child process, so that a crash or a runaway costs one video and can be stopped at once."""

import logging
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing import Pipe
from pathlib import Path
from typing import Any

import psutil

from fracas import errors
from fracas.jobs.result import Result
from fracas.settings import Settings
from fracas.sources.source import Source

WATCH_SECONDS = 0.1

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Request:
    """The child answers with any log records and shares of progress, and then an error, a Result or None."""

    model: str
    source: Source | None = None
    video_id: str | None = None  # whose stored measurements to score; with neither, the model is only loaded
    results: Path | None = None
    with_clips: bool = True


class AnalysisProcess:
    """Keeps its models loaded between videos, and is started again after it dies. For one caller at a time."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self._child: subprocess.Popen[bytes] | None = None

    def load(self, model: str, on_wait: Callable[[float], None] = lambda _: None) -> None:
        self._ask(Request(model), on_wait)

    def analyze(
        self,
        source: Source,
        model: str,
        *,
        on_progress: Callable[[float], None],
        results: Path | None = None,
        with_clips: bool = True,
    ) -> Result:
        """`on_progress` is called several times a second; if it raises, the analysis is stopped."""
        self.load(model, on_progress)  # outside the limits, since it may have to convert the encoder
        deadline = time.monotonic() + self.settings.max_analysis_hours * 3600

        def watch(share: float) -> None:
            self._check_limits(deadline)
            on_progress(share)

        return self._ask(Request(model, source, results=results, with_clips=with_clips), watch)

    def score(self, video_id: str, model: str, *, on_wait: Callable[[float], None]) -> Result:
        return self._ask(Request(model, video_id=video_id), on_wait)

    def stop(self) -> None:
        """From any thread."""
        child, self._child = self._child, None
        if child:
            child.kill()
            child.wait()

    def _start(self) -> subprocess.Popen[bytes]:
        """Not a multiprocessing.Process, which would import the caller's main module again."""
        self.stop()
        self._connection, theirs = Pipe()
        with theirs:
            child = self._child = subprocess.Popen(
                [sys.executable, "-P", "-m", "fracas.jobs.worker.analysis_child", str(theirs.fileno())],
                stdin=subprocess.DEVNULL,
                stdout=2,  # what a library prints must not get into a scan's output
                pass_fds=[theirs.fileno()],
                start_new_session=True,
            )
        self._send(self.settings)
        return child

    def _send(self, message: object) -> None:
        with suppress(ConnectionError):  # its death is noticed when its answers end
            self._connection.send(message)

    def _ask(self, request: Request, on_wait: Callable[[float], None]) -> Any:
        child = self._child if self._child and self._child.poll() is None else self._start()
        try:
            self._send(request)
            answer = self._final_answer(child, on_wait)
        except BaseException:
            self.stop()
            raise
        if isinstance(answer, errors.FracasError):
            raise answer
        return answer

    def _final_answer(self, child: subprocess.Popen[bytes], on_wait: Callable[[float], None]) -> object:
        share, watched = 0.0, 0.0
        while True:
            try:
                answer = self._connection.recv() if self._connection.poll(WATCH_SECONDS) else share
            except (EOFError, OSError):
                raise _death_of(child) from None
            if isinstance(answer, logging.LogRecord):
                log.log(answer.levelno, "%s", answer.getMessage())
            elif isinstance(answer, float):
                share = answer
            else:
                return answer
            if time.monotonic() - watched >= WATCH_SECONDS:
                watched = time.monotonic()
                on_wait(share)

    def _check_limits(self, deadline: float) -> None:
        if time.monotonic() > deadline:
            raise errors.AnalysisLimitError(
                f"Fetching and analysis took over {self.settings.max_analysis_hours:g} hours. "
                "Raise FRACAS_MAX_ANALYSIS_HOURS."
            )
        with suppress(psutil.Error):
            if (child := self._child) and psutil.Process(
                child.pid
            ).memory_info().rss > self.settings.max_analysis_memory:
                raise errors.AnalysisLimitError(
                    f"The analysis needed over {self.settings.max_analysis_memory.human_readable(decimal=True)} of "
                    "memory. Send a smaller picture or raise FRACAS_MAX_ANALYSIS_MEMORY."
                )


def _death_of(child: subprocess.Popen[bytes]) -> errors.FracasError:
    with suppress(subprocess.TimeoutExpired):
        if child.wait(2) >= 0:  # an exception, whose traceback has gone to standard error
            return errors.FracasError("The analysis process failed unexpectedly. The log has the cause.")
    return errors.AnalysisCrashedError(
        f"The analysis crashed (exit status {child.returncode}), so nothing is known about this video. The "
        "file may be malformed, or the machine out of memory. Re-encode it and send it again."
    )
