"""Fracas's tables. They lie beside DBOS's, so that a change and the work that it queues commit together."""

from typing import Any, Literal

import sqlalchemy as sa
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column

Status = Literal["queued", "running", "succeeded", "failed", "cancelled"]
SourceKind = Literal["upload", "url", "path"]
WebhookStatus = Literal["waiting", "pending", "delivered", "failed"]
Json = dict[str, Any]
Position = sa.BigInteger().with_variant(sa.Integer, "sqlite")


class Row(DeclarativeBase):
    type_annotation_map = {  # noqa: RUF012
        str: sa.Text,
        Literal: sa.Text,
        float: sa.Double,
        Json: sa.JSON(none_as_null=True),
    }


class SchemaRow(Row):
    """The version that every release reads, to refuse a newer one."""

    __tablename__ = "fracas_schema"
    version: Mapped[int] = mapped_column(primary_key=True, autoincrement=False)


class IdentityRow(Row):
    __tablename__ = "fracas_identity"
    id: Mapped[str] = mapped_column(primary_key=True)


class JobRow(Row):
    __tablename__ = "fracas_jobs"
    position: Mapped[int] = mapped_column(Position, primary_key=True)
    id: Mapped[str] = mapped_column(unique=True)
    reference: Mapped[str | None] = mapped_column(index=True)
    name: Mapped[str]
    status: Mapped[Status] = mapped_column(index=True)
    progress: Mapped[float] = mapped_column(default=0)
    model_name: Mapped[str]
    model_version: Mapped[str]
    source_kind: Mapped[SourceKind]
    source: Mapped[str | None]
    idempotency_key: Mapped[str | None] = mapped_column(unique=True)
    fingerprint: Mapped[str | None]
    waiter: Mapped[str | None] = mapped_column(index=True)
    queue: Mapped[str]
    workflow_id: Mapped[str | None] = mapped_column(index=True)  # the only one that may run the job
    attempt: Mapped[str | None]  # only its holder may report progress or a result
    attempts: Mapped[int] = mapped_column(default=0)
    postponements: Mapped[int] = mapped_column(server_default="0")
    retry_at: Mapped[float | None]
    worker: Mapped[str | None]
    created_at: Mapped[float]
    started_at: Mapped[float | None]
    finished_at: Mapped[float | None] = mapped_column(index=True)
    summary: Mapped[Json | None]
    error: Mapped[Json | None]


class ReportRow(Row):
    __tablename__ = "fracas_reports"
    job_id: Mapped[str] = mapped_column(sa.ForeignKey(JobRow.id, ondelete="CASCADE"), primary_key=True)
    zlib_json: Mapped[bytes]


class VerdictRow(Row):
    __tablename__ = "fracas_verdicts"
    job_id: Mapped[str] = mapped_column(sa.ForeignKey(JobRow.id, ondelete="CASCADE"), primary_key=True)
    shot: Mapped[int] = mapped_column(primary_key=True)
    start_seconds: Mapped[float]
    end_seconds: Mapped[float]
    verdict: Mapped[Literal["violent", "nonviolent"]]
    given_at: Mapped[float]


class WebhookRow(Row):
    """Where to send news of one subject, and the latest message about it."""

    __tablename__ = "fracas_webhooks"
    subject_id: Mapped[str] = mapped_column(primary_key=True)
    url: Mapped[str | None]
    status: Mapped[WebhookStatus] = mapped_column(index=True)
    message_id: Mapped[str | None]
    body: Mapped[str | None]
    last_message: Mapped[bool]  # the URL is forgotten after it
    attempts: Mapped[int]
    error: Mapped[str | None]
    workflow_id: Mapped[str | None] = mapped_column(index=True)  # the only one that may send it


class ProcessRow(Row):
    __tablename__ = "fracas_processes"
    id: Mapped[str] = mapped_column(primary_key=True)
    beats: Mapped[int] = mapped_column(sa.BigInteger)
