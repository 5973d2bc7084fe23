"""A job as clients see it, and what is needed to make one."""

import hashlib
import re
import time
from dataclasses import dataclass
from datetime import UTC, datetime

from pydantic import BaseModel, Field

from fracas.analysis.report import Summary
from fracas.errors import NotFoundError
from fracas.media.demux.footage import Expectations
from fracas.network.credentials import without_credentials
from fracas.problem import Problem
from fracas.sources.source import Source
from fracas.storage.queues import JOB_QUEUE, WAITED_QUEUE
from fracas.storage.tables import JobRow, Priority, SourceKind, Status, WebhookRow
from fracas.titles.history import ModelName, SourceVersion
from fracas.webhooks.outbox import Webhook

NO_SUCH_JOB = "There is no such job. It may have been deleted."


class Job(BaseModel):
    id: str
    title_id: str | None
    reference: str | None
    name: str = Field(description="The video's base name.")
    source: SourceVersion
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
    can_retry: bool = Field(description="Whether it can be retried without a `url`.")
    webhook: Webhook | None

    @classmethod
    def of(cls, row: JobRow, webhook: WebhookRow | None) -> "Job":
        times = {name: getattr(row, name) for name in ("created_at", "started_at", "finished_at", "retry_at")}
        same = (
            "id",
            "title_id",
            "reference",
            "name",
            "status",
            "priority",
            "progress",
            "summary",
            "error",
            "can_retry",
        )
        return cls.model_validate(
            {name: getattr(row, name) for name in same}
            | {name: time and datetime.fromtimestamp(time, UTC) for name, time in times.items()}
            | {"model": ModelName(row.model_name, row.model_version)}
            | {"source": source_version_of(row)}
            | {"rescoring": row.rescores is not None, "webhook": Webhook.of(webhook)}
        )


@dataclass(frozen=True)
class Idempotency:
    key: str
    video: tuple[str, str]  # what identifies its content, and its name
    options: tuple[object, ...]
    names_model: bool  # if not, the request is the same whichever model is the default

    def fingerprint(self, model_name: str) -> str:
        return hashlib.sha256(repr((*self.video, model_name, *self.options)).encode()).hexdigest()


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
    source_version: str | None = None  # an upload's
    by: str | None = None
    idempotency: Idempotency | None = None
    waiter: str | None = None  # the API process that a client is waiting on; such a job ends with that wait
    origin: JobRow | None = None  # the succeeded job whose video is scored again
    from_measurements: bool = False

    def row(self) -> JobRow:
        same = {name: value for name, value in vars(self).items() if name in JobRow.__table__.columns}
        row = JobRow(**same, video_id=self.id, status="queued", created_at=time.time())
        row.queue, row.source_location = WAITED_QUEUE if self.waiter else JOB_QUEUE, location_of(row)
        if self.idempotency:
            row.idempotency_key, row.fingerprint = self.idempotency.key, self.idempotency.fingerprint(self.model_name)
        if self.origin:
            row.rescores, row.source_location = self.origin.submission, self.origin.source_location
            if self.from_measurements:
                row.video_id, row.picture_digest = self.origin.video_id, self.origin.picture_digest
                row.source_version = self.origin.source_version
        return row


def source_version_of(row: JobRow) -> SourceVersion:
    return SourceVersion(row.source_location, row.source_version)


def location_of(row: JobRow) -> str | None:
    return without_credentials(row.source) if row.source and row.source_kind == "url" else row.source or None


def source_of(row: JobRow) -> Source:
    expectations = Expectations(expected_duration=row.expected_duration, audio_language=row.audio_language)
    location = row.id if row.source_kind == "upload" else row.source or ""
    return Source(kind=row.source_kind, location=location, expectations=expectations)


def check_id(given: str, otherwise: str) -> str:
    """Ids become file names, so nothing else may pass for one."""
    if not re.fullmatch(r"[0-9a-f]{32}", given):
        raise NotFoundError(otherwise)
    return given
