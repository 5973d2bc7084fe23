"""Analysis in a child process, so that a crash or a runaway costs one video and can be stopped at once."""

import json
import logging
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any

import psutil
from pydantic import BaseModel

from fracas import errors
from fracas.analysis.report import Report
from fracas.settings import Settings
from fracas.sources.source import Source

WATCH_SECONDS = 0.1

log = logging.getLogger(__name__)


class Result(BaseModel):
    report: Report
    stage_seconds: dict[str, float] = {}
    picture_digest: str | None = None  # the same for files that decode alike
    source_version: str | None = None


class AnalysisProcess:
    """Keeps its models loaded between videos, and is started again after it dies. For one caller at a time."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self._child: subprocess.Popen[str] | None = None
        self._answers: SimpleQueue[dict[str, Any] | None] = SimpleQueue()

    def load(self, model: str, on_wait: Callable[[float], None] = lambda _: None) -> None:
        self._ask({"model": model}, on_wait)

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

        kept = {"results": results and str(results), "with_clips": with_clips}
        done = self._ask({"model": model, "source": source.model_dump(), **kept}, watch)
        return Result.model_validate(done)

    def score(self, video_id: str, model: str, *, on_wait: Callable[[float], None]) -> Result:
        return Result.model_validate(self._ask({"model": model, "video_id": video_id}, on_wait))

    def stop(self) -> None:
        child, self._child = self._child, None
        if child:
            child.kill()
            child.wait()
            with suppress(OSError):
                assert child.stdin
                child.stdin.close()

    def _start(self) -> subprocess.Popen[str]:
        self.stop()
        command = [sys.executable, "-P", "-m", "fracas.jobs.analysis_child"]
        child = self._child = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, start_new_session=True
        )
        answers = self._answers = SimpleQueue()

        def relay() -> None:
            assert child.stdout
            with child.stdout, suppress(ValueError):  # a line cut off by a crash
                for line in child.stdout:
                    answers.put(json.loads(line))
            answers.put(None)

        threading.Thread(target=relay, daemon=True).start()
        _send(child, self.settings.model_dump(mode="json"))
        return child

    def _ask(self, request: dict[str, Any], on_wait: Callable[[float], None]) -> Any:
        child = self._child if self._child and self._child.poll() is None else self._start()
        try:
            _send(child, request)
            answer = self._final_answer(on_wait)
        except BaseException:
            self.stop()
            raise
        if answer is None:
            with suppress(subprocess.TimeoutExpired):
                child.wait(2)
            self.stop()
            if child.returncode > 0:  # an exception, whose traceback has gone to standard error
                raise errors.FracasError("The analysis process failed unexpectedly. The log has the cause.")
            raise errors.AnalysisCrashedError(
                f"The analysis crashed (exit status {child.returncode}), so nothing is known about this video. The "
                "file may be malformed, or the machine out of memory. Re-encode it and send it again."
            )
        if "error" in answer:
            raise getattr(errors, answer["error"])(answer["detail"], answer["retry_after"])
        return answer["done"]

    def _final_answer(self, on_wait: Callable[[float], None]) -> dict[str, Any] | None:
        share, watched = 0.0, 0.0
        while True:
            with suppress(Empty):
                answer = self._answers.get(timeout=WATCH_SECONDS)
                if answer is None or "done" in answer or "error" in answer:
                    return answer
                if "log" in answer:
                    log.log(answer["level"], "%s", answer["log"])
                share = answer.get("progress", share)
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


def _send(child: subprocess.Popen[str], message: dict[str, Any]) -> None:
    assert child.stdin
    with suppress(BrokenPipeError):  # its death is noticed when its answers end
        child.stdin.write(json.dumps(message) + "\n")
        child.stdin.flush()
