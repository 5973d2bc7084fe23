"""Every worker's round: take over from the dead, and remove what nobody owns any more."""

import time

import sqlalchemy as sa
from dbos import DBOS
from sqlalchemy.orm import aliased

from fracas.jobs.catching_up import catch_up
from fracas.jobs.heartbeat import LIVING
from fracas.jobs.store import Attempts, JobStore
from fracas.storage.database import named_outages
from fracas.storage.tables import JobRow, WebhookRow

BATCH = 500


class Janitor:
    def __init__(self, jobs: JobStore) -> None:
        self._jobs = jobs
        self._storage = jobs.storage

    def do_round(self) -> None:
        self._recover_workflows()
        self._retire_workflows()
        self._delete_unwanted_jobs()
        catch_up(self._jobs)
        self._storage.database.flush()

    def _living(self) -> set[str]:
        """Ask after listing what may be orphaned, so that a newcomer's things are never among them."""
        with self._storage.database.reading() as session:
            return set(session.scalars(LIVING))

    def _recover_workflows(self) -> None:
        if dead := self._storage.queues.busy_workers() - self._living():
            with named_outages():
                DBOS.recover_workflows(sorted(dead))

    def _retire_workflows(self) -> None:
        """A workflow can end before its work does: when a frozen worker wakes and displaces its successor."""
        if ended := self._storage.queues.ended(BATCH):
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
            self._jobs.delete(job_id)


def _expired(before: float) -> sa.ColumnElement[bool]:
    """A job outlasts its title's earlier ones, or an earlier video's decisions would come back into force."""
    earlier = aliased(JobRow)
    outlasts = sa.exists().where(
        earlier.title_id == JobRow.title_id,
        sa.func.coalesce(earlier.rescores, earlier.position) < sa.func.coalesce(JobRow.rescores, JobRow.position),
    )
    about_it = (WebhookRow.subject_id == JobRow.id) | (WebhookRow.subject_id == JobRow.title_id)
    return (JobRow.finished_at < before) & ~outlasts & ~sa.exists().where(about_it, WebhookRow.status == "pending")
