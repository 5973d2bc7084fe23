"""Every worker's round: take over from the dead, and remove what nobody owns any more."""

import time
from collections.abc import Container

import sqlalchemy as sa
from dbos import DBOS
from sqlalchemy.orm import aliased

from fracas.jobs.catching_up import catch_up
from fracas.jobs.store import Attempts, Deletions, JobStore
from fracas.jobs.worker.heartbeat import LIVING
from fracas.storage.database import named_outages
from fracas.storage.tables import JobRow, WebhookRow

BATCH = 500


class Janitor:
    def __init__(self, jobs: JobStore, worker_id: str, running: Container[str]) -> None:
        """`running` has the workflows that this worker is running just now."""
        self._jobs, self._worker_id, self._running = jobs, worker_id, running
        self._idle_since: dict[str, float] = {}
        self._storage = jobs.storage

    def do_round(self) -> None:
        pending = self._storage.queues.pending()
        self._recover_workflows(set(pending.values()))
        self._retire_workflows(self._storage.queues.ended(BATCH) + self._dropped(pending))
        self._delete_unwanted_jobs()
        catch_up(self._jobs)
        self._storage.database.flush()

    def _living(self) -> set[str]:
        """Ask after listing what may be orphaned, so that a newcomer's things are never among them."""
        with self._storage.database.reading() as session:
            return set(session.scalars(LIVING))

    def _dropped(self, pending: dict[str, str]) -> list[str]:
        """Our own that nothing runs, since DBOS could not record their start or end."""
        now, idle = time.monotonic(), (each for each, worker in pending.items() if worker == self._worker_id)
        self._idle_since = {each: self._idle_since.get(each, now) for each in idle if each not in self._running}
        return [
            each
            for each, since in self._idle_since.items()
            if now - since > self._storage.settings.worker_timeout_seconds
        ]

    def _recover_workflows(self, busy_workers: set[str]) -> None:
        if dead := busy_workers - self._living():
            with named_outages():
                DBOS.recover_workflows(sorted(dead))

    def _retire_workflows(self, ended: list[str]) -> None:
        """A workflow can end before its work does: when a frozen worker wakes and displaces its successor."""
        if ended:
            with self._storage.database.writing() as session:
                Attempts(self._jobs).requeue(session, ended)
                self._jobs.outbox.requeue(session, ended)
            self._storage.queues.forget(ended)

    def _delete_unwanted_jobs(self) -> None:
        unwanted = JobRow.waiter.is_not(None) & JobRow.waiter.not_in(LIVING)
        if days := self._storage.settings.retention_days:
            unwanted |= _expired(time.time() - days * 86400)
        with self._storage.database.reading() as session:
            job_ids = session.scalars(sa.select(JobRow.id).where(unwanted).order_by(JobRow.position).limit(BATCH)).all()
        for job_id in job_ids:
            Deletions(self._jobs).delete_job(job_id)


def _expired(before: float) -> sa.ColumnElement[bool]:
    """A job outlasts its title's earlier ones, or an earlier video's decisions would come back into force."""
    earlier = aliased(JobRow)
    outlasts = sa.exists().where(
        earlier.title_id == JobRow.title_id,
        sa.func.coalesce(earlier.rescores, earlier.position) < sa.func.coalesce(JobRow.rescores, JobRow.position),
    )
    about_it = (WebhookRow.subject_id == JobRow.id) | (WebhookRow.subject_id == JobRow.title_id)
    return (JobRow.finished_at < before) & ~outlasts & ~sa.exists().where(about_it, WebhookRow.status == "pending")
