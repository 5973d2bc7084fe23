"""DBOS's queues, which own order, priority and delay. Their names are stored, so they must not change."""

import uuid

import sqlalchemy as sa
from dbos import DBOSClient, DBOSPortableJSONSerializer, EnqueueOptions, WorkflowStatus
from sqlalchemy.orm import Session

from fracas.storage.database import Database, named_outages
from fracas.storage.tables import Priority

APPLICATION = "fracas"
APPLICATION_VERSION = "1"  # constant, or an upgrade would strand the jobs queued before it
JOB_QUEUE, WAITED_QUEUE, WEBHOOK_QUEUE = "jobs", "waited", "webhooks"
RUN_JOB, SEND_WEBHOOK = "run_job", "send_webhook"
RANKS: dict[Priority, int] = {"high": 1, "normal": 2, "low": 3}
ENDED = ["SUCCESS", "ERROR", "CANCELLED", "MAX_RECOVERY_ATTEMPTS_EXCEEDED"]


class Queues:
    def __init__(self, database: Database, schema: str | None) -> None:
        self.schema = schema
        self._client = DBOSClient(
            system_database_url=database.url,
            system_database_engine=database.engine,
            dbos_system_schema=schema,
            serializer=DBOSPortableJSONSerializer(),
            application_name=APPLICATION,
            retry_connection_errors=False,
        )

    def add_job(self, session: Session, job_id: str, queue: str, priority: Priority, *, delay: float = 0) -> str:
        """Returns the workflow's id."""
        options: EnqueueOptions = {"workflow_name": RUN_JOB, "queue_name": queue, "priority": RANKS[priority]}
        return self._add(session, options, job_id, delay)

    def add_webhook(self, session: Session, subject_id: str, receiver: str, *, delay: float = 0) -> str:
        options: EnqueueOptions = {
            "workflow_name": SEND_WEBHOOK,
            "queue_name": WEBHOOK_QUEUE,
            "queue_partition_key": receiver,
        }
        return self._add(session, options, subject_id, delay)

    def _add(self, session: Session, options: EnqueueOptions, argument: str, delay: float) -> str:
        options["workflow_id"], options["app_version"] = uuid.uuid4().hex, APPLICATION_VERSION
        if delay:
            options["delay_seconds"] = delay
        self._client.enqueue_in_transaction(session.connection(), options, argument)
        return options["workflow_id"]

    def lacks(self, workflow_id: sa.SQLColumnExpression[str | None]) -> sa.ColumnElement[bool]:
        workflows = sa.table("workflow_status", sa.column("workflow_uuid"), schema=self.schema)
        return ~sa.exists().where(workflows.c.workflow_uuid == workflow_id)

    def pending(self) -> dict[str, str]:
        """The worker of each workflow that has been taken from its queue."""
        return {each.workflow_id: each.executor_id for each in self._list(["PENDING"]) if each.executor_id}

    def ended(self, limit: int) -> list[str]:
        return [workflow.workflow_id for workflow in self._list(ENDED, limit)]

    def forget(self, workflow_ids: list[str]) -> None:
        with named_outages():
            self._client.delete_workflows(workflow_ids)

    def _list(self, status: list[str], limit: int | None = None) -> list[WorkflowStatus]:
        with named_outages():
            return self._client.list_workflows(status=status, limit=limit, load_input=False, load_output=False)
