"""The jobs table. Each change holds the job's row, so a job ends exactly once whoever races for it."""

import time
import uuid
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import sqlalchemy as sa
from sqlalchemy.orm import Session

from fracas.analysis.report import Report, Summary
from fracas.errors import ConflictError, FracasError, NotFoundError, QueueFullError
from fracas.jobs import metrics
from fracas.jobs.job import ACTIVE, NO_SUCH_JOB, Job, NewJob, Problem
from fracas.storage import Storage
from fracas.storage.queues import JOB_QUEUE, WAITED_QUEUE
from fracas.storage.tables import JobRow, ReportRow, Status, WebhookRow
from fracas.webhooks.outbox import Event, Outbox

IS_ACTIVE = JobRow.status.in_(ACTIVE)
WITH_WEBHOOK = sa.select(JobRow, WebhookRow).outerjoin(WebhookRow, WebhookRow.subject_id == JobRow.id)


class DisplacedError(Exception):
    """The attempt's job was cancelled, deleted, handed back or taken over."""


class JobStore:
    def __init__(self, storage: Storage) -> None:
        self.storage = storage
        self.outbox = Outbox(storage)
        self._database, self._folder = storage.database, storage.folder

    def check_queue(self, *, waited: bool, key: str | None) -> None:
        queued = (JobRow.status == "queued") & (JobRow.queue == (WAITED_QUEUE if waited else JOB_QUEUE))
        limit = self.storage.settings.max_queued_jobs
        with self._database.reading() as session:
            repeated = key and session.scalar(sa.select(JobRow.id).where(JobRow.idempotency_key == key))
            if not repeated and session.scalars(sa.select(sa.func.count()).where(queued)).one() >= limit:
                raise QueueFullError(f"The queue holds its limit of {limit} jobs. Try again later.")

    def find(self, job_id: str) -> Job | None:
        with self._database.reading() as session:
            rows = session.execute(WITH_WEBHOOK.where(JobRow.id == job_id)).first()
        return Job.of(*rows) if rows else None

    def get(self, job_id: str) -> Job:
        if job := self.find(job_id):
            return job
        raise NotFoundError(NO_SUCH_JOB)

    def page(self, filters: dict[str, str | None], before: int | None, limit: int) -> tuple[list[Job], int | None]:
        """Newest first, and where the next page starts."""
        query = WITH_WEBHOOK.where(JobRow.waiter.is_(None)).order_by(JobRow.position.desc()).limit(limit + 1)
        query = query.where(*(getattr(JobRow, name) == value for name, value in filters.items() if value is not None))
        with self._database.reading() as session:
            rows = session.execute(query if before is None else query.where(JobRow.position < before)).all()
        return [Job.of(*row) for row in rows[:limit]], rows[limit - 1][0].position if len(rows) > limit else None

    def create(self, new: NewJob) -> Job:
        """Under an idempotency key that is in use, returns the job that has it."""
        row = new.row()
        row.queue = WAITED_QUEUE if new.waiter else JOB_QUEUE
        try:
            with self._database.writing() as session:
                self._queue(session, row)
                session.add(row)
                webhook = self.outbox.subscribe(session, row.id, new.callback_url) if new.callback_url else None
        except sa.exc.IntegrityError:
            if not new.idempotency_key:
                raise
            return self._repeat(new)
        return Job.of(row, webhook)

    def _repeat(self, new: NewJob) -> Job:
        with self._database.writing() as session:
            row = _locked(session, JobRow.idempotency_key == new.idempotency_key)
            if row is None or row.fingerprint not in new.fingerprints:
                raise ConflictError("This Idempotency-Key was used for another request. Use a new key.")
            if row.status in ACTIVE:
                row.source = new.source  # a URL's newer signature lasts longer
        return self.get(row.id)

    def keep(self, job_id: str) -> None:
        """Let a job that was being waited for outlive the wait."""
        with self._database.writing() as session:
            session.execute(sa.update(JobRow).where(JobRow.id == job_id).values(waiter=None))

    def set_summary(self, session: Session, job_id: str, summary: Summary) -> None:
        session.execute(sa.update(JobRow).where(JobRow.id == job_id).values(summary=summary.model_dump()))

    def cancel(self, job_id: str) -> Job:
        with self._database.writing() as session:
            if row := _locked(session, (JobRow.id == job_id) & IS_ACTIVE):
                self._end(session, row, "cancelled")
        if row:
            self._after_end(row)
        job = self.get(job_id)
        if job.status != "cancelled":
            raise ConflictError(f"The job has already {job.status}. Delete it to erase it.")
        return job

    def delete(self, job_id: str) -> None:
        self._folder.tend_reserve()
        with self._database.writing() as session:
            session.execute(sa.delete(JobRow).where(JobRow.id == job_id))
            self.outbox.forget(session, job_id)
            self._folder.erase_results(job_id)
        self._folder.erase_video(job_id)

    def queue_of(self, job_id: str) -> str | None:
        with self._database.reading() as session:
            return session.scalar(sa.select(JobRow.queue).where(JobRow.id == job_id))

    def claim(self, workflow_id: str, worker: str) -> JobRow | None:
        """Start an attempt, displacing any other. None if the job has ended or moved to another workflow."""
        with self._database.writing() as session:
            if row := _locked(session, (JobRow.workflow_id == workflow_id) & IS_ACTIVE):
                row.status, row.progress, row.retry_at = "running", 0, None
                row.started_at = row.started_at or time.time()
                row.attempt, row.attempts, row.worker = uuid.uuid4().hex, row.attempts + 1, worker
            return row

    @contextmanager
    def _holding(self, claim: JobRow) -> Iterator[tuple[Session, JobRow]]:
        with self._database.writing() as session:
            row = _locked(session, (JobRow.id == claim.id) & (JobRow.attempt == claim.attempt))
            if row is None:
                raise DisplacedError
            yield session, row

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
                self._queue(session, row)
            return row.waiter is None

    def postpone(self, claim: JobRow, seconds: float) -> None:
        with self._holding(claim) as (session, row):
            _release(row)
            row.postponements, row.retry_at = row.postponements + 1, time.time() + seconds
            self._queue(session, row, seconds)

    def requeue(self, session: Session, ended_workflows: list[str]) -> None:
        stranded = sa.select(JobRow).where(JobRow.workflow_id.in_(ended_workflows), IS_ACTIVE)
        for row in session.scalars(stranded.with_for_update()):
            self._queue(session, row)

    def succeed(self, claim: JobRow, report: Report, attempt_folder: Path) -> None:
        with self._holding(claim) as (session, row):
            row.progress, row.summary, row.model_version = 1, report.summary.model_dump(), report.model.version
            session.add(ReportRow(job_id=row.id, zlib_json=zlib.compress(report.model_dump_json().encode())))
            self._folder.keep_results(row.id, attempt_folder)
            self._end(session, row, "succeeded")
        self._after_end(row)

    def fail(self, claim: JobRow, error: FracasError) -> None:
        with self._holding(claim) as (session, row):
            row.error = Problem.of(error).model_dump()
            self._end(session, row, "failed")
        self._after_end(row)

    def _queue(self, session: Session, row: JobRow, delay: float = 0) -> None:
        row.workflow_id = self.storage.queues.add_job(session, row.id, row.queue, delay=delay)

    def _end(self, session: Session, row: JobRow, status: Status) -> None:
        row.status, row.finished_at, row.attempt, row.retry_at = status, time.time(), None, None
        if row.source_kind == "url":
            row.source = None  # it may hold a credential
        if status != "succeeded":
            self._folder.erase_results(row.id)
        job = Job.of(row, WebhookRow(status="pending", attempts=0))
        self.outbox.announce(session, row.id, Event(f"job.{status}", job.finished_at or job.created_at, job))

    def _after_end(self, row: JobRow) -> None:
        self._folder.erase_video(row.id)
        metrics.JOBS.labels(row.status).inc()


def _locked(session: Session, which: sa.ColumnElement[bool]) -> JobRow | None:
    return session.scalar(sa.select(JobRow).where(which).with_for_update())


def _release(row: JobRow) -> None:
    row.status, row.progress, row.attempt, row.attempts = "queued", 0, None, row.attempts - 1
