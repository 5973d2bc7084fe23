"""A job as clients see it, and what is needed to make one."""

import re
import time
from dataclasses import dataclass
from datetime import UTC, datetime

from pydantic import BaseModel, Field, TypeAdapter

from fracas.analysis.report import Summary
from fracas.errors import FracasError, NotFoundError
from fracas.sources import AnySource
from fracas.sources.base import Source
from fracas.sources.local import LocalFile
from fracas.storage.folder import DataFolder
from fracas.storage.tables import JobRow, SourceKind, Status, WebhookRow, WebhookStatus

ACTIVE = ("queued", "running")
NO_SUCH_JOB = "There is no such job. It may have been deleted."
PROBLEM_PREFIX = "urn:fracas:problem:"


class Problem(BaseModel):
    """RFC 9457."""

    type: str = Field(examples=[f"{PROBLEM_PREFIX}empty-file"])
    title: str = Field(examples=["Empty file"])
    status: int = Field(examples=[422])
    detail: str = Field(examples=["The file is empty. Check that it was copied or uploaded in full."])
    retryable: bool = Field(description="Whether the same request may succeed later.")

    @classmethod
    def named(cls, code: str, status: int, detail: str, retryable: bool = False) -> "Problem":
        title = code.replace("-", " ").capitalize()
        return cls(type=PROBLEM_PREFIX + code, title=title, status=status, detail=detail, retryable=retryable)

    @classmethod
    def of(cls, error: FracasError) -> "Problem":
        return cls.named(error.code, error.status, str(error), error.retryable)


class ModelName(BaseModel):
    name: str
    version: str


class Webhook(BaseModel):
    status: WebhookStatus = Field(description="`waiting` until the job ends.")
    attempts: int
    last_error: str | None


class Job(BaseModel):
    id: str
    reference: str | None
    name: str = Field(description="The video's base name.")
    status: Status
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
        return cls.model_validate(
            {name: getattr(row, name) for name in ("id", "reference", "name", "status", "progress", "summary", "error")}
            | {name: time and datetime.fromtimestamp(time, UTC) for name, time in times.items()}
            | {"model": ModelName(name=row.model_name, version=row.model_version)}
            | {
                "webhook": webhook
                and Webhook(status=webhook.status, attempts=webhook.attempts, last_error=webhook.error)
            }
        )


@dataclass(frozen=True)
class NewJob:
    id: str
    name: str
    model_name: str
    model_version: str
    source_kind: SourceKind
    source: str  # a URL or a path; empty for an upload
    reference: str | None = None
    callback_url: str | None = None
    idempotency_key: str | None = None
    fingerprints: tuple[str, ...] = ()  # of the request; the first is stored, and any may match
    waiter: str | None = None  # the API process that a client is waiting on; such a job ends with that wait

    def row(self) -> JobRow:
        same = (
            "id",
            "name",
            "model_name",
            "model_version",
            "source_kind",
            "source",
            "reference",
            "idempotency_key",
            "waiter",
        )
        return JobRow(
            **{name: getattr(self, name) for name in same},
            fingerprint=next(iter(self.fingerprints), None),
            status="queued",
            created_at=time.time(),
        )


def source_of(row: JobRow, folder: DataFolder) -> Source:
    if row.source_kind == "upload":
        return LocalFile(location=str(folder.upload(row.id)))
    return TypeAdapter(AnySource).validate_python({"kind": row.source_kind, "location": row.source})


def check_job_id(job_id: str) -> str:
    """Ids become file names, so nothing else may pass for one."""
    if not re.fullmatch(r"[0-9a-f]{32}", job_id):
        raise NotFoundError(NO_SUCH_JOB)
    return job_id
