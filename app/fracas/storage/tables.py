"""Fracas's tables. They lie beside DBOS's, so that a change and the work that it queues commit together."""

from typing import Annotated, Any, Literal

import sqlalchemy as sa
from pydantic import Field
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column

Status = Literal["queued", "running", "succeeded", "failed", "cancelled"]
Priority = Literal["low", "normal", "high"]
SourceKind = Literal["upload", "url", "path"]
WebhookStatus = Literal["waiting", "pending", "delivered", "failed"]
Json = dict[str, Any]
Text = Annotated[str, Field(max_length=512, pattern=r"^[^\x00]*$")]  # what any database can store and index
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
    title_id: Mapped[str | None] = mapped_column(index=True)  # None while a client waits for it
    video_id: Mapped[str] = mapped_column(server_default="", index=True)  # owns the files, which a re-score shares
    rescores: Mapped[int | None] = mapped_column(sa.BigInteger)  # the position of the job that brought the video
    picture_digest: Mapped[str | None]
    name: Mapped[str]
    status: Mapped[Status] = mapped_column(index=True)
    priority: Mapped[Priority] = mapped_column(server_default="normal")
    progress: Mapped[float] = mapped_column(default=0)
    model_name: Mapped[str]
    model_version: Mapped[str]
    source_kind: Mapped[SourceKind]
    source: Mapped[str | None]
    source_location: Mapped[str | None]  # without credentials
    source_version: Mapped[str | None]
    expected_duration: Mapped[float | None]
    audio_language: Mapped[str | None]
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

    @property
    def submission(self) -> int:
        """Higher for a later video."""
        return self.rescores or self.position

    @property
    def needs_video(self) -> bool:
        return self.rescores is None or self.video_id == self.id

    @property
    def can_retry(self) -> bool:
        """Without being given a URL."""
        has_upload = self.source_kind == "upload" and self.error and self.error["retryable"]
        return self.status in ("failed", "cancelled") and bool(self.source or has_upload or not self.needs_video)


ACTIVE = ("queued", "running")
KEEPS_UPLOAD = (
    (JobRow.source_kind == "upload")
    & JobRow.rescores.is_(None)
    & (JobRow.status.in_(ACTIVE) | ((JobRow.status == "failed") & JobRow.error["retryable"].as_boolean()))
)


class ReportRow(Row):
    __tablename__ = "fracas_reports"
    job_id: Mapped[str] = mapped_column(sa.ForeignKey(JobRow.id, ondelete="CASCADE"), primary_key=True)
    zlib_json: Mapped[bytes]


class TitleRow(Row):
    __tablename__ = "fracas_titles"
    position: Mapped[int] = mapped_column(Position, primary_key=True)
    id: Mapped[str] = mapped_column(unique=True)
    reference: Mapped[str | None] = mapped_column(unique=True)
    created_at: Mapped[float]
    revision: Mapped[int] = mapped_column(server_default="0")  # of its latest event
    # The rest follows from its history, its reports and the policies.
    job_id: Mapped[str] = mapped_column(server_default="", index=True)
    analysis_job_id: Mapped[str | None]
    name: Mapped[str] = mapped_column(server_default="")
    model_name: Mapped[str] = mapped_column(server_default="")
    model_version: Mapped[str] = mapped_column(server_default="")
    search_text: Mapped[str] = mapped_column(server_default="")
    reviewed: Mapped[bool] = mapped_column(server_default=sa.false())
    needs_review: Mapped[bool] = mapped_column(server_default=sa.false())
    flagged_per_hour: Mapped[float] = mapped_column(server_default="0", index=True)
    updated_at: Mapped[float] = mapped_column(server_default="0", index=True)
    policies_revision: Mapped[int] = mapped_column(server_default="0", index=True)
    digest: Mapped[str | None]  # of all that `title.updated` tells of
    decisions: Mapped[Json] = mapped_column(server_default="{}")
    case: Mapped[Json | None]
    case_version: Mapped[int] = mapped_column(server_default="0", index=True)


class DecisionRow(Row):
    """For finding titles by their decisions."""

    __tablename__ = "fracas_decisions"
    title_id: Mapped[str] = mapped_column(sa.ForeignKey(TitleRow.id, ondelete="CASCADE"), primary_key=True)
    policy: Mapped[str] = mapped_column(primary_key=True)
    decision: Mapped[Literal["allow", "review", "block"]]
    uncut: Mapped[Literal["allow", "review", "block"]] = mapped_column(server_default="review")


class PoliciesRow(Row):
    __tablename__ = "fracas_policies"
    id: Mapped[int] = mapped_column(primary_key=True, autoincrement=False)
    revision: Mapped[int]
    content: Mapped[str | None]


class EventRow(Row):
    __tablename__ = "fracas_history"
    title_id: Mapped[str] = mapped_column(sa.ForeignKey(TitleRow.id, ondelete="CASCADE"), primary_key=True)
    revision: Mapped[int] = mapped_column(primary_key=True, autoincrement=False)
    type: Mapped[str]
    content: Mapped[str]  # JSON


class DeskRow(Row):
    __tablename__ = "fracas_desks"
    title_id: Mapped[str] = mapped_column(sa.ForeignKey(TitleRow.id, ondelete="CASCADE"), primary_key=True)
    id: Mapped[str] = mapped_column(primary_key=True, index=True)
    reviewer: Mapped[str]
    until: Mapped[float]


class ComparisonRow(Row):
    __tablename__ = "fracas_comparisons"
    title_id: Mapped[str] = mapped_column(sa.ForeignKey(TitleRow.id, ondelete="CASCADE"), primary_key=True)
    video_id: Mapped[str] = mapped_column(primary_key=True)
    other_id: Mapped[str] = mapped_column(primary_key=True)
    differences: Mapped[list[tuple[float, float]]] = mapped_column(sa.JSON)
    same_sound: Mapped[bool | None]  # None if one of the two has no likeness of its sound


class WebhookRow(Row):
    """Where to send news of one subject, and the latest message about it."""

    __tablename__ = "fracas_webhooks"
    subject_id: Mapped[str] = mapped_column(primary_key=True)
    url: Mapped[str | None]
    status: Mapped[WebhookStatus] = mapped_column(index=True)
    message_id: Mapped[str | None]
    body: Mapped[str | None]
    last_message: Mapped[bool]  # the URL is forgotten after it
    gathering_since: Mapped[float | None]
    hold_until: Mapped[float | None]  # in case more news follows
    attempts: Mapped[int]
    error: Mapped[str | None]
    workflow_id: Mapped[str | None] = mapped_column(index=True)  # the only one that may send it


class ErasureRow(Row):
    __tablename__ = "fracas_erasures"
    __table_args__ = ({"sqlite_autoincrement": True},)  # orders are struck off by position, so none may be used twice
    position: Mapped[int] = mapped_column(Position, primary_key=True)
    kind: Mapped[str]  # the file's folder
    owner_id: Mapped[str]  # a video; of an upload, a job
    waits_for: Mapped[str | None]  # a title or a process that must be gone first


class ProcessRow(Row):
    __tablename__ = "fracas_processes"
    id: Mapped[str] = mapped_column(primary_key=True)
    beats: Mapped[int] = mapped_column(sa.BigInteger)
