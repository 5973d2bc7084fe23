"""What a worker does to a job: claim it, report on it, give it back or end it."""

import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import sqlalchemy as sa
from sqlalchemy.orm import Session

from fracas.errors import FracasError
from fracas.jobs.result import Result
from fracas.jobs.store.jobs import JobStore
from fracas.jobs.store.locks import IS_ACTIVE, locked_job, locked_with_title
from fracas.problem import Problem
from fracas.storage.erasures import order_erasure
from fracas.storage.folder import RESULTS
from fracas.storage.queues import JOB_QUEUE
from fracas.storage.tables import JobRow, TitleRow


class DisplacedError(Exception):
    """The attempt's job was cancelled, deleted, handed back or taken over."""


class Attempts:
    def __init__(self, jobs: JobStore) -> None:
        self._jobs, self._database = jobs, jobs.storage.database

    def claim(self, workflow_id: str, worker: str) -> JobRow | None:
        """Start an attempt, displacing any other. None if the job has ended or moved to another workflow."""
        with self._database.writing() as session:
            if row := locked_job(session, (JobRow.workflow_id == workflow_id) & IS_ACTIVE):
                row.status, row.progress, row.retry_at = "running", 0, None
                row.started_at = row.started_at or time.time()
                row.attempt, row.attempts, row.worker = uuid.uuid4().hex, row.attempts + 1, worker
            return row

    @contextmanager
    def _holding(self, claim: JobRow) -> Iterator[tuple[Session, JobRow]]:
        with self._database.writing() as session:
            yield session, _held(session, claim)[0]

    def report_progress(self, claim: JobRow, share: float) -> None:
        with self._holding(claim) as (_, row):
            row.progress = round(share, 3)

    def hand_back(self, worker: str) -> None:
        """Return a stopping worker's jobs to the queue without counting their attempts."""
        own = (JobRow.worker == worker) & (JobRow.status == "running")
        with self._database.writing() as session:
            for row in session.scalars(sa.select(JobRow).where(own).with_for_update()):
                _release(row)

    def move_to_job_queue(self, claim: JobRow) -> bool:
        """Take a job that no client waits for any more out of the slot for those that do."""
        with self._holding(claim) as (session, row):
            if row.waiter is None:
                _release(row)
                row.queue = JOB_QUEUE
                self._jobs.queue(session, row)
            return row.waiter is None

    def postpone(self, claim: JobRow, seconds: float) -> None:
        with self._holding(claim) as (session, row):
            _release(row)
            row.postponements, row.retry_at = row.postponements + 1, time.time() + seconds
            self._jobs.queue(session, row, seconds)

    def requeue(self, session: Session, ended_workflows: list[str]) -> None:
        stranded = sa.select(JobRow).where(JobRow.workflow_id.in_(ended_workflows), IS_ACTIVE)
        for row in session.scalars(stranded.with_for_update()):
            self._jobs.queue(session, row)

    def succeed(self, claim: JobRow, result: Result, attempt_folder: Path) -> None:
        self.report_progress(claim, 0.99)  # a displaced attempt must not write over its successor's files
        self._jobs.storage.results.keep(claim.video_id, attempt_folder)
        self._end(claim, lambda session, row, title: self._jobs.publish(session, row, title, result))

    def fail(self, claim: JobRow, error: FracasError) -> None:
        def record(session: Session, row: JobRow, title: TitleRow | None) -> None:
            row.error = Problem.of(error).model_dump()
            self._jobs.end(session, row, title, "failed")

        self._end(claim, record)

    def _end(self, claim: JobRow, record: Callable[[Session, JobRow, TitleRow | None], None]) -> None:
        def end(session: Session) -> JobRow:
            row, title = _held(session, claim)
            record(session, row, title)
            return row

        self._jobs.after_end(self._database.write(end))

    def abandon(self, claim: JobRow) -> None:
        """A displaced attempt may have stored results after its job's were erased."""
        if claim.needs_video:
            with self._database.writing() as session:
                order_erasure(session, RESULTS, claim.video_id)


def _held(session: Session, claim: JobRow) -> tuple[JobRow, TitleRow | None]:
    title, row = locked_with_title(session, claim.id, JobRow.attempt == claim.attempt)
    if row is None:
        raise DisplacedError
    return row, title


def _release(row: JobRow) -> None:
    row.status, row.progress, row.attempt, row.attempts = "queued", 0, None, row.attempts - 1
