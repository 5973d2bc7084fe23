"""Taking work from the DBOS queues, and giving it back on the way out."""

import math
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from dbos import DBOS, DBOSPortableJSONSerializer

from fracas.errors import OutageError
from fracas.jobs.queries import job_row
from fracas.jobs.store import Attempts, JobStore
from fracas.jobs.worker.janitor import Janitor
from fracas.jobs.worker.repeating import Repeater, round_seconds
from fracas.jobs.worker.runner import Runner
from fracas.jobs.worker.sweeping import sweep_file_store
from fracas.logs import log_context
from fracas.storage import queues
from fracas.storage.breaker import despite_outages
from fracas.storage.erasures import erase_ordered
from fracas.webhooks.delivery import deliver

POLL_SECONDS = 0.1
RECORDING_SECONDS = 0.5  # ample for DBOS to record that a workflow has ended
WEBHOOKS_AT_ONCE, WEBHOOKS_PER_RECEIVER = 64, 4  # a slow receiver holds up only its own
SWEEP_SECONDS = 300  # since a bucket's listings are paid for


class Worker:
    """One slot for jobs and one for videos that a client is waiting on, so that a clip never waits for a film."""

    def __init__(self, jobs: JobStore, process_id: str, default_model: str) -> None:
        self._jobs = jobs
        self.id = process_id
        self._running: set[str] = set()  # workflows
        self._closes_at = math.inf  # on the monotonic clock
        self._runners = {queue: Runner(jobs, process_id) for queue in (queues.JOB_QUEUE, queues.WAITED_QUEUE)}
        for runner in self._runners.values():
            runner.process.load(default_model)
        self._launch()
        settings = jobs.storage.settings
        self._chores = [
            Repeater(Janitor(jobs, process_id, self._running).do_round, round_seconds(settings)),
            Repeater(lambda: erase_ordered(jobs.storage), round_seconds(settings)),
            Repeater(lambda: sweep_file_store(jobs.storage), SWEEP_SECONDS),
        ]

    def _launch(self) -> None:
        DBOS(
            config={
                "name": queues.APPLICATION,
                "system_database_url": self._jobs.storage.database.url,
                "application_version": queues.APPLICATION_VERSION,
                "executor_id": self.id,
                "serializer": DBOSPortableJSONSerializer(),
                "log_level": "WARNING",
                "sys_db_pool_size": 5,
                "db_engine_kwargs": self._jobs.storage.database.engine_options,
                "dbos_system_schema": self._jobs.storage.queues.schema or "dbos",
                "run_migrations": False,
                "use_listen_notify": False,  # it would not work through a pooler, and no workflow waits for a message
            }
        )

        @DBOS.step()
        def attempt_job(job_id: str) -> None:
            with self._step(job_id) as workflow_id:
                if job := despite_outages(lambda: job_row(self._jobs.storage, job_id)):
                    self._runners[job.queue].run(workflow_id)

        @DBOS.step()
        def attempt_webhook(subject_id: str) -> None:
            with self._step(subject_id) as workflow_id:
                despite_outages(lambda: deliver(self._jobs.outbox, workflow_id, self._jobs.storage.settings))

        # The job's own row counts attempts, since DBOS would count a hand-back as one.
        @DBOS.workflow(name=queues.RUN_JOB, max_recovery_attempts=None)
        def run_job(job_id: str) -> None:
            attempt_job(job_id)

        @DBOS.workflow(name=queues.SEND_WEBHOOK, max_recovery_attempts=None)
        def deliver_webhook(subject_id: str) -> None:
            attempt_webhook(subject_id)

        DBOS.launch()
        for queue in self._runners:
            DBOS.register_queue(queue, worker_concurrency=1, polling_interval_sec=POLL_SECONDS)
        DBOS.register_queue(
            queues.WEBHOOK_QUEUE,
            worker_concurrency=WEBHOOKS_AT_ONCE,
            partition_worker_concurrency=WEBHOOKS_PER_RECEIVER,
            polling_interval_sec=0.5,
        )

    @contextmanager
    def _step(self, job_id: str) -> Iterator[str]:
        self._running.add(workflow_id := DBOS.workflow_id or "")
        try:
            with log_context(job_id=job_id):
                yield workflow_id
        finally:
            self._running.discard(workflow_id)
        # Once DBOS is closed it cannot record a step's end. The workflow stays pending, for the next worker.
        if time.monotonic() > self._closes_at - RECORDING_SECONDS:
            threading.Event().wait()

    def stop(self, grace_seconds: float) -> None:
        self._closes_at = time.monotonic() + grace_seconds
        for chore in self._chores:
            chore.stop()
        DBOS.destroy(workflow_completion_timeout_sec=math.ceil(grace_seconds))
        try:
            Attempts(self._jobs).hand_back(self.id)
        except OutageError:
            return  # the children end with this process; killing them now could be recorded as their crash
        for runner in self._runners.values():
            runner.process.stop()
