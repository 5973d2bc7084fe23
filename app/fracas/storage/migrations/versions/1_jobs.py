"""Jobs, reports, verdicts and processes. Release 0.1.0 made these without Alembic."""

import sqlalchemy as sa
from alembic import op

revision, down_revision = "1", None


def upgrade() -> None:
    metadata = sa.MetaData()
    schema = sa.Table(
        "fracas_schema", metadata, sa.Column("version", sa.Integer, primary_key=True, autoincrement=False)
    )
    jobs = sa.Table(
        "fracas_jobs",
        metadata,
        sa.Column("position", sa.BigInteger().with_variant(sa.Integer, "sqlite"), primary_key=True),
        sa.Column("id", sa.Text, nullable=False, unique=True),
        sa.Column("idempotency_key", sa.Text, unique=True),
        sa.Column("status", sa.Text, nullable=False, index=True),
        *(sa.Column(name, sa.Text, nullable=False) for name in ("name", "model_name", "model_version")),
        *(sa.Column(name, sa.Text, nullable=False) for name in ("source_kind", "queue")),
        *(sa.Column(name, sa.Text, index=True) for name in ("reference", "waiter", "workflow_id", "webhook_status")),
        *(sa.Column(name, sa.Text) for name in ("source", "fingerprint", "attempt", "worker")),
        *(sa.Column(name, sa.Text) for name in ("callback_url", "webhook_error")),
        *(sa.Column(name, sa.Integer, nullable=False) for name in ("attempts", "webhook_attempts")),
        *(sa.Column(name, sa.Double, nullable=False) for name in ("progress", "created_at")),
        sa.Column("started_at", sa.Double),
        sa.Column("finished_at", sa.Double, index=True),
        *(sa.Column(name, sa.JSON) for name in ("summary", "error")),
    )
    sa.Table(
        "fracas_reports",
        metadata,
        sa.Column("job_id", sa.ForeignKey(jobs.c.id, ondelete="CASCADE"), primary_key=True),
        sa.Column("zlib_json", sa.LargeBinary, nullable=False),
    )
    sa.Table(
        "fracas_verdicts",
        metadata,
        sa.Column("job_id", sa.ForeignKey(jobs.c.id, ondelete="CASCADE"), primary_key=True),
        sa.Column("shot", sa.Integer, primary_key=True),
        sa.Column("verdict", sa.Text, nullable=False),
        *(sa.Column(name, sa.Double, nullable=False) for name in ("start_seconds", "end_seconds", "given_at")),
    )
    sa.Table(
        "fracas_processes",
        metadata,
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("beats", sa.BigInteger, nullable=False),
    )
    metadata.create_all(op.get_bind(), checkfirst=True)
    op.execute(schema.delete())
    op.execute(schema.insert().values(version=1))
