"""A job as clients see it, and what is needed to make one."""

from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, Literal

from pydantic import BaseModel, Field

from fracas.analysis.report import Summary
from fracas.errors import FracasError

Status = Literal["queued", "running", "succeeded", "failed", "cancelled"]
SourceKind = Literal["upload", "url", "path"]
ACTIVE = ("queued", "running")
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
    status: Literal["waiting", "pending", "delivered", "failed"] = Field(description="`waiting` until the job ends.")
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
    summary: Summary | None
    error: Problem | None
    webhook: Webhook | None

    @classmethod
    def from_row(cls, row: Any) -> "Job":
        times = {name: getattr(row, name) for name in ("created_at", "started_at", "finished_at")}
        webhook = {"status": row.webhook_status, "attempts": row.webhook_attempts, "last_error": row.webhook_error}
        return cls.model_validate(
            {name: getattr(row, name) for name in ("id", "reference", "name", "status", "progress", "summary", "error")}
            | {name: time and datetime.fromtimestamp(time, UTC) for name, time in times.items()}
            | {"model": {"name": row.model_name, "version": row.model_version}}
            | {"webhook": webhook if row.webhook_status else None}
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
    fingerprint: str | None = None
    waiter: str | None = None  # the API process that a client is waiting on; such a job ends with that wait
