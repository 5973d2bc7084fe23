"""Taking work from the DBOS queues, and giving it back on the way out."""

import math

from dbos import DBOS, DBOSPortableJSONSerializer

from fracas.jobs import database
from fracas.jobs.heartbeat import Repeater
from fracas.jobs.janitor import Janitor
from fracas.jobs.logs import log_context
from fracas.jobs.runner import Runner, despite_outages
from fracas.jobs.store import JobStore
from fracas.jobs.webhooks import send_webhook

POLL_SECONDS = 0.1
WEBHOOKS_AT_ONCE = 8
JANITOR_SECONDS = 2.0


class Worker:
    """One slot for jobs and one for videos that a client is waiting on, so that a clip never waits for a film."""

    def __init__(self, store: JobStore, process_id: str, default_model: str) -> None:
        self.store = store
        self.id = process_id
        self._runners = {queue: Runner(store, process_id) for queue in (database.JOB_QUEUE, database.WAITED_QUEUE)}
        for runner in self._runners.values():
            runner.process.load(default_model)
        self._launch()
        self._janitor = Repeater(
            Janitor(store).do_round, min(JANITOR_SECONDS, store.settings.worker_timeout_seconds / 5)
        )

    def _launch(self) -> None:
        DBOS(
            config={
                "name": database.APPLICATION,
                "system_database_url": self.store.database.url,
                "application_version": database.APPLICATION_VERSION,
                "executor_id": self.id,
                "serializer": DBOSPortableJSONSerializer(),
                "log_level": "WARNING",
                "sys_db_pool_size": 5,
                "db_engine_kwargs": {"pool_pre_ping": True, "hide_parameters": True},
            }
        )

        @DBOS.step()
        def attempt_job(job_id: str) -> None:
            row = despite_outages(lambda: self.store.find(database.jobs.c.id == job_id))
            if row:
                with log_context(job_id=job_id):
                    self._runners[row.queue].run(job_id)

        @DBOS.step()
        def attempt_webhook(job_id: str) -> None:
            with log_context(job_id=job_id):
                despite_outages(lambda: send_webhook(self.store, job_id))

        # The job's own row counts attempts, since DBOS would count a hand-back as one.
        @DBOS.workflow(name=database.RUN_JOB, max_recovery_attempts=None)
        def run_job(job_id: str) -> None:
            attempt_job(job_id)

        @DBOS.workflow(name=database.SEND_WEBHOOK, max_recovery_attempts=None)
        def deliver_webhook(job_id: str) -> None:
            attempt_webhook(job_id)

        DBOS.launch()
        for queue in self._runners:
            DBOS.register_queue(queue, worker_concurrency=1, polling_interval_sec=POLL_SECONDS)
        DBOS.register_queue(database.WEBHOOK_QUEUE, worker_concurrency=WEBHOOKS_AT_ONCE, polling_interval_sec=0.5)

    def stop(self, grace_seconds: float) -> None:
        self._janitor.stop()
        DBOS.destroy(workflow_completion_timeout_sec=math.ceil(grace_seconds))
        try:
            self.store.hand_back(self.id)
        except database.OUTAGES:
            return  # the children end with this process; killing them now could be recorded as their crash
        for runner in self._runners.values():
            runner.process.stop()
