"""A job as clients see it, and what is needed to make one."""

import re
import time
from dataclasses import dataclass
from datetime import UTC, datetime

from pydantic import BaseModel, Field

from fracas.analysis.report import Summary
from fracas.errors import NotFoundError
from fracas.media.footage import Expectations
from fracas.problem import Problem
from fracas.sources.source import Source
from fracas.storage.queues import JOB_QUEUE, WAITED_QUEUE
from fracas.storage.tables import JobRow, Priority, SourceKind, Status, WebhookRow
from fracas.titles.title import ModelName
from fracas.webhooks.outbox import Webhook

NO_SUCH_JOB = "There is no such job. It may have been deleted."


class Job(BaseModel):
    id: str
    title_id: str | None
    reference: str | None
    name: str = Field(description="The video's base name.")
    status: Status
    priority: Priority
    rescoring: bool = Field(description="Whether it scores an earlier job's video again.")
    progress: float = Field(description="0 to 1.")
    model: ModelName
    created_at: datetime
    started_at: datetime | None
    finished_at: datetime | None
    retry_at: datetime | None = Field(description="When a download that failed is tried again.")
    summary: Summary | None
    error: Problem | None
    webhook: Webhook | None

    @classmethod
    def of(cls, row: JobRow, webhook: WebhookRow | None) -> "Job":
        times = {name: getattr(row, name) for name in ("created_at", "started_at", "finished_at", "retry_at")}
        same = ("id", "title_id", "reference", "name", "status", "priority", "progress", "summary", "error")
        return cls.model_validate(
            {name: getattr(row, name) for name in same}
            | {name: time and datetime.fromtimestamp(time, UTC) for name, time in times.items()}
            | {"model": ModelName(name=row.model_name, version=row.model_version)}
            | {"rescoring": row.rescores is not None, "webhook": Webhook.of(webhook)}
        )


@dataclass(frozen=True)
class NewJob:
    id: str
    name: str
    model_name: str
    model_version: str
    source_kind: SourceKind
    source: str | None  # a URL or a path; empty for an upload
    reference: str | None = None
    priority: Priority = "normal"
    expected_duration: float | None = None
    audio_language: str | None = None
    callback_url: str | None = None
    idempotency_key: str | None = None
    fingerprints: tuple[str, ...] = ()  # of the request; the first is stored, and any may match
    waiter: str | None = None  # the API process that a client is waiting on; such a job ends with that wait
    origin: JobRow | None = None  # the succeeded job whose video is scored again
    from_measurements: bool = False

    def row(self) -> JobRow:
        same = {name: value for name, value in vars(self).items() if name in JobRow.__table__.columns}
        row = JobRow(**same, video_id=self.id, status="queued", created_at=time.time())
        row.fingerprint, row.queue = next(iter(self.fingerprints), None), WAITED_QUEUE if self.waiter else JOB_QUEUE
        if self.origin:
            row.rescores = self.origin.submission
            if self.from_measurements:
                row.video_id, row.picture_digest = self.origin.video_id, self.origin.picture_digest
        return row


def needs_video(row: JobRow) -> bool:
    return row.rescores is None or row.video_id == row.id


def source_of(row: JobRow) -> Source:
    expectations = Expectations(expected_duration=row.expected_duration, audio_language=row.audio_language)
    location = row.id if row.source_kind == "upload" else row.source or ""
    return Source(kind=row.source_kind, location=location, expectations=expectations)


def check_id(given: str, otherwise: str) -> str:
    """Ids become file names, so nothing else may pass for one."""
    if not re.fullmatch(r"[0-9a-f]{32}", given):
        raise NotFoundError(otherwise)
    return given
