"""Webhooks get a table of their own, jobs can be postponed, and the database gets an identity."""

import json
import uuid
from datetime import UTC, datetime

import sqlalchemy as sa
from alembic import op

revision, down_revision = "2", "1"


def upgrade() -> None:
    connection = op.get_bind()
    identity = op.create_table("fracas_identity", sa.Column("id", sa.Text, primary_key=True))
    op.execute(identity.insert().values(id=uuid.uuid4().hex))
    webhooks = op.create_table(
        "fracas_webhooks",
        sa.Column("subject_id", sa.Text, primary_key=True),
        sa.Column("status", sa.Text, nullable=False, index=True),
        *(sa.Column(name, sa.Text) for name in ("url", "message_id", "body", "error")),
        sa.Column("last_message", sa.Boolean, nullable=False),
        sa.Column("attempts", sa.Integer, nullable=False),
        sa.Column("workflow_id", sa.Text, index=True),
    )
    jobs = sa.Table("fracas_jobs", sa.MetaData(), autoload_with=connection)
    if subscribed := connection.execute(jobs.select().where(jobs.c.webhook_status.is_not(None))).all():
        connection.execute(webhooks.insert(), [_webhook(job) for job in subscribed])
        # The webhook queue now has a partition for each receiver, and would pass over entries without one.
        workflows = "workflow_status" if connection.dialect.name == "sqlite" else "dbos.workflow_status"
        op.execute(f"UPDATE {workflows} SET queue_partition_key = 'earlier' WHERE name = 'send_webhook'")

    # No batch mode: on SQLite it drops the table, and with it every report.
    op.drop_index("ix_fracas_jobs_webhook_status")
    for name in ("callback_url", "webhook_status", "webhook_attempts", "webhook_error"):
        op.drop_column("fracas_jobs", name)
    op.add_column("fracas_jobs", sa.Column("postponements", sa.Integer, nullable=False, server_default="0"))
    op.add_column("fracas_jobs", sa.Column("retry_at", sa.Double))


def _webhook(job: sa.Row) -> dict[str, object]:
    pending = job.webhook_status == "pending"
    return {
        "subject_id": job.id,
        "url": job.callback_url,
        "status": job.webhook_status,
        "message_id": f"msg_{job.id}" if pending else None,
        "body": _event(job) if pending else None,
        "last_message": True,
        "attempts": job.webhook_attempts,
        "error": job.webhook_error,
        "workflow_id": job.workflow_id if pending else None,
    }


def _event(job: sa.Row) -> str:
    data = {name: getattr(job, name) for name in ("id", "reference", "name", "status", "progress", "summary", "error")}
    for name in ("created_at", "started_at", "finished_at"):
        time = getattr(job, name)
        data[name] = time and datetime.fromtimestamp(time, UTC).isoformat().replace("+00:00", "Z")
    data["model"] = {"name": job.model_name, "version": job.model_version}
    data["webhook"] = {"status": "pending", "attempts": job.webhook_attempts, "last_error": job.webhook_error}
    return json.dumps({"type": f"job.{job.status}", "timestamp": data["finished_at"], "data": data})
