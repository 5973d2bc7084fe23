"""Every change of a job's state. Each is one guarded update, so a job ends exactly once whoever races for it."""

import re
import time
import uuid
import zlib
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from fracas.analysis.report import Report
from fracas.errors import ConflictError, FracasError, NotFoundError, QueueFullError
from fracas.jobs import metrics
from fracas.jobs.database import JOB_QUEUE, WAITED_QUEUE, WEBHOOK_QUEUE, Database, jobs, reports
from fracas.jobs.job import ACTIVE, Job, NewJob, Problem, Status
from fracas.jobs.storage import Storage
from fracas.settings import Settings

IS_ACTIVE = jobs.c.status.in_(ACTIVE)
RELEASED = {"status": "queued", "progress": 0, "attempt": None, "attempts": jobs.c.attempts - 1}
NO_SUCH_JOB = "There is no such job. It may have been deleted."


def check_job_id(job_id: str) -> str:
    """Ids become file names, so nothing else may pass for one."""
    if not re.fullmatch(r"[0-9a-f]{32}", job_id):
        raise NotFoundError(NO_SUCH_JOB)
    return job_id


class JobStore:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.storage = Storage(settings)
        self.database = Database(settings)

    def check_queue(self, *, waited: bool) -> None:
        queued = (jobs.c.status == "queued") & (jobs.c.queue == (WAITED_QUEUE if waited else JOB_QUEUE))
        if self.database.rows(sa.select(sa.func.count()).where(queued))[0][0] >= self.settings.max_queued_jobs:
            raise QueueFullError(f"The queue holds its limit of {self.settings.max_queued_jobs} jobs. Try again later.")

    def find(self, where: sa.ColumnElement[bool]) -> Any | None:
        return next(iter(self.database.rows(jobs.select().where(where))), None)

    def get(self, job_id: str) -> Job:
        if row := self.find(jobs.c.id == job_id):
            return Job.from_row(row)
        raise NotFoundError(NO_SUCH_JOB)

    def page(self, filters: dict[str, str | None], before: int | None, limit: int) -> tuple[list[Job], int | None]:
        """Newest first, and where the next page starts."""
        conditions = [jobs.c[column] == value for column, value in filters.items() if value is not None]
        conditions += [jobs.c.waiter.is_(None)] + ([] if before is None else [jobs.c.position < before])
        rows = self.database.rows(jobs.select().where(*conditions).order_by(jobs.c.position.desc()).limit(limit + 1))
        return [Job.from_row(row) for row in rows[:limit]], rows[limit - 1].position if len(rows) > limit else None

    def create(self, new: NewJob) -> Job:
        """Under an idempotency key that is in use, returns the job that has it."""
        queue = WAITED_QUEUE if new.waiter else JOB_QUEUE
        state = {"status": "queued", "queue": queue, "webhook_status": new.callback_url and "waiting"}
        try:
            with self.database.engine.begin() as connection:
                row = connection.execute(
                    jobs.insert().values(**asdict(new), **state, created_at=time.time()).returning(jobs)
                ).one()
                self.database.enqueue(connection, new.id, queue)
        except sa.exc.IntegrityError:
            earlier = self.find(jobs.c.idempotency_key == new.idempotency_key)
            if earlier is None or earlier.fingerprint != new.fingerprint:
                raise ConflictError("This Idempotency-Key was used for another request. Use a new key.") from None
            return Job.from_row(earlier)
        return Job.from_row(row)

    def keep(self, job_id: str) -> None:
        """Let a job that was being waited for outlive the wait."""
        self.database.change(jobs.update().where(jobs.c.id == job_id).values(waiter=None))

    def cancel(self, job_id: str) -> Job:
        self._end(job_id, IS_ACTIVE, "cancelled")
        job = self.get(job_id)
        if job.status != "cancelled":
            raise ConflictError(f"The job has already {job.status}. Delete it to erase it.")
        return job

    def delete(self, job_id: str) -> None:
        with self.database.engine.begin() as connection:
            connection.execute(jobs.delete().where(jobs.c.id == job_id))
            self.storage.thumbnails(job_id).unlink(missing_ok=True)
        self.storage.erase_video(job_id)

    def claim(self, job_id: str, worker: str) -> Any | None:
        """Start an attempt, displacing any other. None if the job has ended."""
        start = {"status": "running", "progress": 0, "started_at": sa.func.coalesce(jobs.c.started_at, time.time())}
        attempt = {"attempt": uuid.uuid4().hex, "attempts": jobs.c.attempts + 1, "worker": worker}
        with self.database.engine.begin() as connection:
            update = jobs.update().where(jobs.c.id == job_id, IS_ACTIVE).values(start | attempt)
            return connection.execute(update.returning(jobs)).first()

    def report_progress(self, claim: Any, share: float) -> bool:
        """False once the attempt has been cancelled, deleted or displaced."""
        return bool(self.database.change(jobs.update().where(_holds(claim)).values(progress=round(share, 3))))

    def hand_back(self, worker: str) -> None:
        """Return a stopping worker's jobs to the queue without counting their attempts."""
        own = (jobs.c.worker == worker) & (jobs.c.status == "running")
        self.database.change(jobs.update().where(own).values(RELEASED))

    def move_to_job_queue(self, claim: Any) -> bool:
        """Take a job that no client waits for any more out of the slot for those that do."""
        with self.database.engine.begin() as connection:
            update = jobs.update().where(_holds(claim), jobs.c.waiter.is_(None)).values(queue=JOB_QUEUE, **RELEASED)
            if moved := bool(connection.execute(update).rowcount):
                self.database.enqueue(connection, claim.id, JOB_QUEUE)
        return moved

    def succeed(self, claim: Any, report: Report, thumbnails: Path) -> bool:
        def publish(connection: sa.Connection) -> None:
            packed = zlib.compress(report.model_dump_json().encode())
            connection.execute(reports.insert().values(job_id=claim.id, zlib_json=packed))
            if thumbnails.exists():  # it has already moved if an outage undid an earlier try
                thumbnails.replace(self.storage.thumbnails(claim.id))

        values = {"progress": 1, "summary": report.summary.model_dump(), "model_version": report.model.version}
        return self._end(claim.id, _holds(claim), "succeeded", values, publish)

    def fail(self, claim: Any, error: FracasError) -> bool:
        return self._end(claim.id, _holds(claim), "failed", {"error": Problem.of(error).model_dump()})

    def _end(
        self,
        job_id: str,
        guard: sa.ColumnElement[bool],
        status: Status,
        values: dict[str, Any] | None = None,
        publish: Callable[[sa.Connection], None] | None = None,
    ) -> bool:
        ending = {
            "status": status,
            "finished_at": time.time(),
            "attempt": None,
            "source": sa.case((jobs.c.source_kind == "path", jobs.c.source)),  # a URL may hold a credential
            "webhook_status": sa.case((jobs.c.callback_url.is_not(None), "pending")),
        }
        with self.database.engine.begin() as connection:
            update = jobs.update().where(jobs.c.id == job_id, guard).values(ending | (values or {}))
            row = connection.execute(update.returning(jobs.c.callback_url)).first()
            if row is None:
                return False
            if publish:
                publish(connection)
            else:
                self.storage.thumbnails(job_id).unlink(missing_ok=True)
            if row.callback_url:
                self.database.enqueue(connection, job_id, WEBHOOK_QUEUE)
        self.storage.erase_video(job_id)
        metrics.JOBS.labels(status).inc()
        return True


def _holds(claim: Any) -> sa.ColumnElement[bool]:
    return (jobs.c.id == claim.id) & (jobs.c.attempt == claim.attempt)
