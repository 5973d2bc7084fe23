"""One attempt at one job: get the video, analyse it, publish the result."""

import logging
import threading
import time
from contextlib import suppress
from pathlib import Path

from fracas.errors import DownloadError, FracasError, OutageError, WorkerLostError, explained
from fracas.jobs import metrics
from fracas.jobs.job import source_of
from fracas.jobs.queries import job_row
from fracas.jobs.result import Result
from fracas.jobs.store import Attempts, DisplacedError, JobStore
from fracas.jobs.worker.analysis_process import AnalysisProcess
from fracas.storage.breaker import despite_outages
from fracas.storage.bucket import STORAGE_FAILURES
from fracas.storage.folder import remove
from fracas.storage.queues import WAITED_QUEUE
from fracas.storage.tables import JobRow

MAX_ATTEMPTS = 3
PROGRESS_SECONDS = 0.5
MAX_OUTAGE_DELAY_SECONDS = 30
FILM_SECONDS = 20  # of analysis still to do, beyond which a video is no clip

log = logging.getLogger(__name__)


class ProgressReporter:
    """Raises DisplacedError when the attempt should stop."""

    def __init__(self, attempts: Attempts, claim: JobRow) -> None:
        self._attempts, self._claim = attempts, claim
        self._reported = self._began = time.monotonic()

    def __call__(self, share: float) -> None:
        now = time.monotonic()
        if not share:
            self._began = now
        if now - self._reported < PROGRESS_SECONDS:
            return
        elapsed = now - self._began
        is_film = elapsed > FILM_SECONDS / 10 and elapsed * (1 - share) > FILM_SECONDS * share
        with suppress(OutageError):  # the work goes on while the database is away
            if is_film and self._claim.queue == WAITED_QUEUE and self._attempts.move_to_job_queue(self._claim):
                raise DisplacedError
            self._attempts.report_progress(self._claim, min(share, 0.99))
        self._reported = time.monotonic()


class Runner:
    """A worker's slot: it runs one job at a time, in an analysis process of its own."""

    def __init__(self, jobs: JobStore, worker_id: str) -> None:
        self._attempts, self._worker_id = Attempts(jobs), worker_id
        self._storage = jobs.storage
        self._turn = threading.Lock()
        self.process = AnalysisProcess(jobs.storage.settings)

    def run(self, workflow_id: str) -> None:
        with self._turn:
            if claim := despite_outages(lambda: self._attempts.claim(workflow_id, self._worker_id)):
                log.info("job started", extra={"attempt": claim.attempts})
                folder = self._storage.folder.attempt_folder(claim.id, claim.attempt or "")
                try:
                    self._attempt(claim, folder)
                except DisplacedError:
                    despite_outages(lambda: self._attempts.abandon(claim))
                    log.info("job stopped")
                finally:
                    remove(folder)

    def _attempt(self, claim: JobRow, folder: Path) -> None:
        try:
            result = self._analyse(claim, folder)
            despite_outages(lambda: self._attempts.succeed(claim, result, folder))
        except DisplacedError:
            raise
        except Exception as error:
            remove(folder)  # first, in case the disk is full
            despite_outages(lambda: self._attempts.report_progress(claim, 0))  # a cancel can look like a fault
            self._postpone_or_fail(claim, explained(error))
        else:
            if claim.needs_video:
                metrics.record_analysis(result.report, result.stage_seconds)
            log.info("job succeeded", extra={"video_seconds": result.report.video.duration})

    def _postpone_or_fail(self, claim: JobRow, error: FracasError) -> None:
        details = {"cause": error.code, "detail": str(error)}
        if (seconds := self._delay_after(claim, error)) is not None:
            despite_outages(lambda: self._attempts.postpone(claim, seconds))
            log.warning("job postponed", extra=details | {"seconds": seconds})
        else:
            despite_outages(lambda: self._attempts.fail(claim, error))
            metrics.FAILURES.labels(error.code).inc()
            log.warning("job failed", extra=details)

    def _delay_after(self, claim: JobRow, error: FracasError) -> float | None:
        """The seconds until the job is tried again; None if it fails."""
        if isinstance(error, OutageError):  # no fault of the job's, so it waits however long that takes
            STORAGE_FAILURES.inc()  # the analysis process's own count is not served
            return min(2**claim.postponements, MAX_OUTAGE_DELAY_SECONDS)
        now = despite_outages(lambda: job_row(self._storage, claim.id))
        if now and now.source != claim.source and error.code == DownloadError.code:  # its link was signed again
            return 0
        delays = self._storage.settings.download_delays[claim.postponements :]
        return max(delays[0], error.retry_after) if isinstance(error, DownloadError) and delays else None

    def _analyse(self, claim: JobRow, folder: Path) -> Result:
        if claim.attempts > MAX_ATTEMPTS:
            raise WorkerLostError(
                f"{MAX_ATTEMPTS} workers died during this job. Check their memory, then retry the job."
            )
        on_progress = ProgressReporter(self._attempts, claim)
        if not claim.needs_video:
            return self.process.score(claim.video_id, claim.model_name, on_wait=on_progress)
        folder.mkdir()
        return self.process.analyze(
            source_of(claim), claim.model_name, on_progress=on_progress, results=folder, with_clips=claim.waiter is None
        )
