"""The webhooks table. A message is stored with the change that it tells of, and sent from the queue afterwards."""

import json
import random
import uuid
from dataclasses import dataclass
from datetime import datetime

import httpx
import sqlalchemy as sa
from pydantic import BaseModel
from pydantic_core import to_jsonable_python
from sqlalchemy.orm import Session

from fracas.storage import Storage
from fracas.storage.tables import WebhookRow

JITTER = 0.2  # so that a receiver that comes back is not met by all its messages at once


@dataclass(frozen=True)
class Event:
    type: str
    timestamp: datetime
    data: BaseModel


@dataclass(frozen=True)
class Failure:
    cause: str
    retry_after: float = 0
    final: bool = False


class Outbox:
    def __init__(self, storage: Storage) -> None:
        self._storage = storage

    def subscribe(self, session: Session, subject_id: str, url: str) -> WebhookRow:
        row = WebhookRow(subject_id=subject_id, url=url, status="waiting", attempts=0, last_message=True)
        session.add(row)
        return row

    def announce(self, session: Session, subject_id: str, event: Event) -> None:
        """Does nothing if nobody has subscribed."""
        row = session.get(WebhookRow, subject_id, with_for_update=True, populate_existing=True)
        if row and row.url:
            row.message_id, row.body = f"msg_{uuid.uuid4().hex}", json.dumps(to_jsonable_python(event))
            row.status, row.attempts, row.error = "pending", 0, None
            self._queue(session, row)

    def forget(self, session: Session, subject_id: str) -> None:
        session.execute(sa.delete(WebhookRow).where(WebhookRow.subject_id == subject_id))

    def due(self, workflow_id: str) -> WebhookRow | None:
        with self._storage.database.reading() as session:
            return session.scalar(_held_by([workflow_id]))

    def record(self, sent: WebhookRow, failure: Failure | None) -> str | None:
        """The outcome of an attempt; None if another has recorded it. A retry waits in the queue, not on a thread."""
        with self._storage.database.writing() as session:
            row = session.scalar(_held_by([sent.workflow_id or ""]).with_for_update())
            if row is None:
                return None
            delays = self._storage.settings.webhook_delays[row.attempts :]
            row.attempts, row.error = row.attempts + 1, failure.cause if failure else None
            if failure and delays and not failure.final:
                self._queue(session, row, max(delays[0], failure.retry_after) * random.uniform(1, 1 + JITTER))
                return "retried"
            row.status, row.body, row.workflow_id = "failed" if failure else "delivered", None, None
            if row.last_message:
                row.url = None  # it may hold a credential
            return row.status

    def requeue(self, session: Session, ended_workflows: list[str]) -> None:
        for row in session.scalars(_held_by(ended_workflows).with_for_update()):
            self._queue(session, row)

    def _queue(self, session: Session, row: WebhookRow, delay: float = 0) -> None:
        receiver = httpx.URL(row.url or "").netloc.decode()
        row.workflow_id = self._storage.queues.add_webhook(session, row.subject_id, receiver, delay=delay)


def _held_by(workflow_ids: list[str]) -> sa.Select[WebhookRow]:
    return sa.select(WebhookRow).where(WebhookRow.workflow_id.in_(workflow_ids), WebhookRow.status == "pending")
