"""Every worker's round: take over from the dead, and remove what nobody owns any more."""

import logging
import time

import sqlalchemy as sa
from dbos import DBOS

from fracas.jobs.database import WEBHOOK_QUEUE, jobs, processes
from fracas.jobs.job import ACTIVE
from fracas.jobs.storage import remove
from fracas.jobs.store import IS_ACTIVE, JobStore

BATCH = 500
ENDED_WORKFLOWS = ["SUCCESS", "ERROR", "CANCELLED", "MAX_RECOVERY_ATTEMPTS_EXCEEDED"]

log = logging.getLogger(__name__)


class Janitor:
    def __init__(self, store: JobStore) -> None:
        self.store = store
        self.database = store.database
        self._last_change: dict[tuple[str, int], float] = {}

    def do_round(self) -> None:
        try:
            self._bury_silent_processes()
            self._recover_workflows()
            self._retire_workflows()
            self._delete_unwanted_jobs()
            self._sweep_files()
        except Exception:
            self._last_change.clear()  # nobody could beat during an outage, so all get a fresh timeout
            raise

    def _living(self) -> set[str]:
        """Ask after listing what may be orphaned, so that a newcomer's things are never among them."""
        return {row.id for row in self.database.rows(processes.select())}

    def _bury_silent_processes(self) -> None:
        """Silence is timed on this process's own clock, since machines' clocks differ."""
        now = time.monotonic()
        beats = [(row.id, row.beats) for row in self.database.rows(processes.select())]
        self._last_change = {beat: self._last_change.get(beat, now) for beat in beats}
        for (process, count), changed in self._last_change.items():
            if now - changed > self.store.settings.worker_timeout_seconds:
                self.database.change(processes.delete().where(processes.c.id == process, processes.c.beats == count))
                log.warning("a process has gone silent", extra={"silent_process": process})

    def _recover_workflows(self) -> None:
        pending = self.database.dbos.list_workflows(status="PENDING", load_input=False, load_output=False)
        if dead := {workflow.executor_id for workflow in pending if workflow.executor_id} - self._living():
            DBOS.recover_workflows(sorted(dead))

    def _retire_workflows(self) -> None:
        """Forget ended workflows. One that ended without finishing its job or webhook is queued again first."""
        ended = self.database.dbos.list_workflows(
            status=ENDED_WORKFLOWS, limit=BATCH, load_input=False, load_output=False
        )
        if not (ids := [workflow.workflow_id for workflow in ended]):
            return
        unfinished = jobs.c.workflow_id.in_(ids) & (IS_ACTIVE | (jobs.c.webhook_status == "pending"))
        with self.database.engine.begin() as connection:
            for row in connection.execute(
                jobs.update().where(unfinished).values(workflow_id=None).returning(jobs)
            ).all():
                self.database.enqueue(connection, row.id, row.queue if row.status in ACTIVE else WEBHOOK_QUEUE)
        self.database.dbos.delete_workflows(ids)

    def _delete_unwanted_jobs(self) -> None:
        unwanted = jobs.c.waiter.is_not(None) & jobs.c.waiter.not_in(sa.select(processes.c.id))
        if days := self.store.settings.retention_days:
            told = jobs.c.webhook_status.is_distinct_from("pending")
            unwanted |= (jobs.c.finished_at < time.time() - days * 86400) & told
        for row in self.database.rows(sa.select(jobs.c.id).where(unwanted).limit(BATCH)):
            self.store.delete(row.id)

    def _sweep_files(self) -> None:
        storage = self.store.storage
        uploads, attempts = (list(folder.glob("[0-9a-f]*.*")) for folder in (storage.uploads, storage.attempts))
        if not uploads and not attempts:
            return
        living = self._living()
        active = {
            row.id: row.attempt for row in self.database.rows(sa.select(jobs.c.id, jobs.c.attempt).where(IS_ACTIVE))
        }
        for path in attempts:
            if active.get(path.stem) != path.suffix[1:]:
                remove(path)
        for path in uploads:
            if path.stem not in active:
                row = self.store.find(jobs.c.id == path.stem)
                # Without a job, the upload is still arriving, unless its receiver has died.
                if row.status not in ACTIVE if row else path.suffix[1:] not in living:
                    remove(path)
