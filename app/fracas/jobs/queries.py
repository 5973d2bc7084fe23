"""Reading the jobs table."""

import sqlalchemy as sa

from fracas.analysis.report import Report
from fracas.analysis.ruling import Ruling
from fracas.errors import NotFoundError, QueueFullError
from fracas.jobs.job import NO_SUCH_JOB, Job
from fracas.storage.queues import JOB_QUEUE, RANKS, WAITED_QUEUE
from fracas.storage.storage import Storage
from fracas.storage.tables import JobRow, Priority, WebhookRow
from fracas.titles.reports import load_report
from fracas.titles.store import judged_report

WITH_WEBHOOK = sa.select(JobRow, WebhookRow).outerjoin(WebhookRow, WebhookRow.subject_id == JobRow.id)


def find_job(storage: Storage, job_id: str) -> Job | None:
    with storage.database.reading() as session:
        rows = session.execute(WITH_WEBHOOK.where(JobRow.id == job_id)).first()
    return Job.of(*rows) if rows else None


def get_job(storage: Storage, job_id: str) -> Job:
    if job := find_job(storage, job_id):
        return job
    raise NotFoundError(NO_SUCH_JOB)


def job_report(storage: Storage, job_id: str) -> tuple[Report, list[Ruling]]:
    title_id = get_job(storage, job_id).title_id
    with storage.database.reading() as session:
        return judged_report(session, title_id, job_id) if title_id else (load_report(session, job_id), [])


def job_row(storage: Storage, job_id: str) -> JobRow | None:
    with storage.database.reading() as session:
        return session.scalar(sa.select(JobRow).where(JobRow.id == job_id))


def page_of_jobs(
    storage: Storage, filters: dict[str, str | None], before: int | None, limit: int
) -> tuple[list[Job], int | None]:
    """Newest first, and where the next page starts."""
    query = WITH_WEBHOOK.where(JobRow.waiter.is_(None)).order_by(JobRow.position.desc()).limit(limit + 1)
    query = query.where(*(getattr(JobRow, name) == value for name, value in filters.items() if value is not None))
    with storage.database.reading() as session:
        rows = session.execute(query if before is None else query.where(JobRow.position < before)).all()
    return [Job.of(*row) for row in rows[:limit]], rows[limit - 1][0].position if len(rows) > limit else None


def check_queue(storage: Storage, priority: Priority, *, waited: bool = False, key: str | None = None) -> None:
    """Only the jobs that would go first count against the limit."""
    ahead = JobRow.priority.in_([each for each in RANKS if RANKS[each] <= RANKS[priority]])
    queued = (JobRow.status == "queued") & (JobRow.queue == (WAITED_QUEUE if waited else JOB_QUEUE)) & ahead
    limit = storage.settings.max_queued_jobs
    with storage.database.reading() as session:
        repeated = key and session.scalar(sa.select(JobRow.id).where(JobRow.idempotency_key == key))
        if not repeated and session.scalars(sa.select(sa.func.count()).where(queued)).one() >= limit:
            raise QueueFullError(f"The queue holds its limit of {limit} jobs. Try again later.")
