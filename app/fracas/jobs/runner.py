"""One attempt at one job: get the video, analyse it, publish the result."""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

from fracas.analysis.report import Report
from fracas.errors import DiskFullError, FracasError, WorkerLostError
from fracas.jobs import metrics
from fracas.jobs.analysis_process import AnalysisProcess
from fracas.jobs.database import OUTAGES, WAITED_QUEUE
from fracas.jobs.sources import Download, resolve_path
from fracas.jobs.storage import remove
from fracas.jobs.store import JobStore

T = TypeVar("T")
MAX_ATTEMPTS = 3
PROGRESS_SECONDS = 0.5
FILM_SECONDS = 20  # of analysis still to do, beyond which a video is no clip

log = logging.getLogger(__name__)


class DisplacedError(Exception):
    """The job was cancelled, deleted, handed back or taken over."""


def despite_outages(action: Callable[[], T]) -> T:
    while True:
        with suppress(*OUTAGES):
            return action()
        time.sleep(1)


class Progress:
    """Reports an attempt's progress, and raises DisplacedError when it should stop."""

    def __init__(self, store: JobStore, claim: Any) -> None:
        self.store, self.claim = store, claim
        self._reported = self._began = time.monotonic()

    def __call__(self, share: float = 0.0) -> None:
        now = time.monotonic()
        if not share:
            self._began = now
        if now - self._reported < PROGRESS_SECONDS:
            return
        elapsed = now - self._began
        is_film = elapsed > FILM_SECONDS / 10 and elapsed * (1 - share) > FILM_SECONDS * share
        with suppress(*OUTAGES):  # the work goes on while the database is away
            if is_film and self.claim.queue == WAITED_QUEUE and self.store.move_to_job_queue(self.claim):
                raise DisplacedError
            if not self.store.report_progress(self.claim, min(share, 0.99)):
                raise DisplacedError
        self._reported = time.monotonic()


class Runner:
    """A worker's slot: it runs one job at a time, in an analysis process of its own."""

    def __init__(self, store: JobStore, worker_id: str) -> None:
        self.store = store
        self.worker_id = worker_id
        self.process = AnalysisProcess(store.settings)
        self._turn = threading.Lock()

    def run(self, job_id: str) -> None:
        with self._turn:
            if claim := despite_outages(lambda: self.store.claim(job_id, self.worker_id)):
                log.info("job started", extra={"attempt": claim.attempts})
                folder = self.store.storage.attempt_folder(job_id, claim.attempt)
                try:
                    self._attempt(claim, folder)
                finally:
                    remove(folder)

    def _attempt(self, claim: Any, folder: Path) -> None:
        thumbnails = folder / "thumbnails.zip"
        try:
            report = self._analyse(claim, folder, thumbnails)
        except DisplacedError:
            log.info("job stopped")
        except FracasError as error:
            self._fail(claim, error)
        except OSError as error:
            self._fail(claim, DiskFullError(f"The worker could not use its data folder: {error.strerror}."))
        else:
            if despite_outages(lambda: self.store.succeed(claim, report, thumbnails)):
                metrics.record_analysis(report, self.process.stage_seconds)
                log.info("job succeeded", extra={"video_seconds": report.video.duration})

    def _fail(self, claim: Any, error: FracasError) -> None:
        if despite_outages(lambda: self.store.fail(claim, error)):
            metrics.FAILURES.labels(error.code).inc()
            log.warning("job failed", extra={"cause": error.code, "detail": str(error)})

    def _analyse(self, claim: Any, folder: Path, thumbnails: Path) -> Report:
        if claim.attempts > MAX_ATTEMPTS:
            raise WorkerLostError(
                f"{MAX_ATTEMPTS} workers died during this job. Check their memory, then send it again."
            )
        on_progress = Progress(self.store, claim)
        folder.mkdir()
        if claim.source_kind == "url":
            video, started = folder / "video", time.monotonic()
            Download(claim.source, video, self.store.storage, on_progress).run()
            metrics.STAGES.labels("download").observe(time.monotonic() - started)
        elif claim.source_kind == "path":
            video = resolve_path(claim.source, self.store.settings)  # again: a link may have changed while it waited
        else:
            video = self.store.storage.find_upload(claim.id)
        report = self.process.analyze(video, claim.model_name, on_progress=on_progress, thumbnails=thumbnails)
        report.video.name = claim.name
        report.video.path = claim.source if claim.source_kind == "path" else None
        return report
