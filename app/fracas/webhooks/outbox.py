"""The webhooks table. A message is stored with the change that it tells of, and sent from the queue afterwards."""

import json
import random
import time
import uuid
from dataclasses import dataclass
from datetime import datetime

import httpx
import sqlalchemy as sa
from pydantic import BaseModel, Field
from pydantic_core import to_jsonable_python
from sqlalchemy.orm import Session

from fracas.storage.storage import Storage
from fracas.storage.tables import WebhookRow, WebhookStatus

OPERATORS_URL = "//operator"  # stands for FRACAS_CALLBACK_URL, which may change while a message waits
JITTER = 0.2  # so that a receiver that comes back is not met by all its messages at once
QUIET_SECONDS, MAX_GATHERING_SECONDS = 2, 20  # a burst of news is over, or has been held back long enough


@dataclass(frozen=True)
class Message:
    type: str
    timestamp: datetime
    data: BaseModel


@dataclass(frozen=True)
class Failure:
    cause: str
    retry_after: float = 0
    final: bool = False


class Webhook(BaseModel):
    status: WebhookStatus = Field(description="`waiting` until there is something to tell.")
    attempts: int
    last_error: str | None

    @classmethod
    def of(cls, row: WebhookRow | None) -> "Webhook | None":
        return cls(status=row.status, attempts=row.attempts, last_error=row.error) if row else None


class Outbox:
    def __init__(self, storage: Storage) -> None:
        self._storage = storage

    def subscribe(self, session: Session, subject_id: str, url: str, *, lasting: bool = False) -> WebhookRow:
        """For one message, or for all that follow. A message that still waits goes to the new address."""
        row = _locked(session, subject_id) or WebhookRow(subject_id=subject_id)
        if row.status != "pending" or not lasting:
            row.status, row.attempts, row.error, row.body, row.workflow_id = "waiting", 0, None, None, None
        row.url, row.last_message = url, not lasting
        session.add(row)
        return row

    def address(self, session: Session, subject_id: str) -> str | None:
        return session.scalar(sa.select(WebhookRow.url).where(WebhookRow.subject_id == subject_id))

    def reaches(self, session: Session, title_id: str) -> bool:
        """Whether anyone listens for a title's news. One without a callback gets the operator's, if there is one."""
        address = self.address(session, title_id)
        if not address and self._storage.settings.callback_url:
            address = self.subscribe(session, title_id, OPERATORS_URL, lasting=True).url
        return bool(address and self.resolve(address))

    def resolve(self, address: str) -> str | None:
        return self._storage.settings.callback_url if address == OPERATORS_URL else address

    def announce(self, session: Session, subject_id: str, message: Message) -> None:
        """Replaces a message that still waits. Does nothing if nobody has subscribed."""
        row = _locked(session, subject_id)
        if not row or not row.url:
            return
        row.message_id, row.body, now = f"msg_{uuid.uuid4().hex}", _text(message), time.time()
        if row.status != "pending" or row.attempts:
            row.status, row.attempts, row.error, row.gathering_since = "pending", 0, None, now
            self._queue(session, row, 0 if row.last_message else QUIET_SECONDS)
        if not row.last_message:
            row.hold_until = min(now + QUIET_SECONDS, (row.gathering_since or now) + MAX_GATHERING_SECONDS)

    def forget(self, session: Session, subject_id: str) -> None:
        session.execute(sa.delete(WebhookRow).where(WebhookRow.subject_id == subject_id))

    def due(self, workflow_id: str) -> WebhookRow | None:
        with self._storage.database.writing() as session:
            row = session.scalar(_held_by([workflow_id]).with_for_update())
            if row and row.hold_until and (wait := row.hold_until - time.time()) > 0:
                self._queue(session, row, wait)
                return None
            return row

    def record(self, sent: WebhookRow, failure: Failure | None) -> str | None:
        """The outcome of an attempt; None if another has recorded it. A retry waits in the queue, not on a thread."""
        with self._storage.database.writing() as session:
            row = session.scalar(_held_by([sent.workflow_id or ""]).with_for_update())
            if row is None:
                return None
            if row.message_id != sent.message_id:  # news came meanwhile
                row.gathering_since = time.time()
                self._queue(session, row, failure.retry_after if failure else 0)
                return "retried" if failure else "delivered"
            delays = self._storage.settings.webhook_delays[row.attempts :]
            row.attempts, row.error = row.attempts + 1, failure.cause if failure else None
            if failure and delays and not failure.final:
                self._queue(session, row, max(delays[0], failure.retry_after) * random.uniform(1, 1 + JITTER))
                return "retried"
            row.status, row.body, row.workflow_id = "failed" if failure else "delivered", None, None
            if row.last_message or (failure and failure.final):
                row.url = None  # it may hold a credential
            return row.status

    def requeue_stranded(self, session: Session) -> None:
        stranded = WebhookRow.status == "pending", self._storage.queues.lacks(WebhookRow.workflow_id)
        for row in session.scalars(sa.select(WebhookRow).where(*stranded).with_for_update()).all():
            self._queue(session, row)

    def requeue(self, session: Session, ended_workflows: list[str]) -> None:
        for row in session.scalars(_held_by(ended_workflows).with_for_update()):
            self._queue(session, row)

    def _queue(self, session: Session, row: WebhookRow, delay: float = 0) -> None:
        receiver = httpx.URL(row.url or "").netloc.decode()
        row.workflow_id = self._storage.queues.add_webhook(session, row.subject_id, receiver, delay=delay)


def _text(message: Message) -> str:
    return json.dumps(to_jsonable_python(message))


def _locked(session: Session, subject_id: str) -> WebhookRow | None:
    return session.get(WebhookRow, subject_id, with_for_update=True, populate_existing=True)


def _held_by(workflow_ids: list[str]) -> sa.Select[WebhookRow]:
    return sa.select(WebhookRow).where(WebhookRow.workflow_id.in_(workflow_ids), WebhookRow.status == "pending")
