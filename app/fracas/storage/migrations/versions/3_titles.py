"""Jobs become titles, and verdicts on shots become ranges. Start-up then works out each title's decisions."""

import uuid

import sqlalchemy as sa
from alembic import op

revision, down_revision = "3", "2"
POSITION = sa.BigInteger().with_variant(sa.Integer, "sqlite")


def upgrade() -> None:
    titles = _create_tables()
    for column in (
        sa.Column("title_id", sa.Text),
        sa.Column("picture_digest", sa.Text),
        sa.Column("video_id", sa.Text, nullable=False, server_default=""),
        sa.Column("priority", sa.Text, nullable=False, server_default="normal"),
        sa.Column("rescores", sa.BigInteger),
    ):
        op.add_column("fracas_jobs", column)
    op.create_index("ix_fracas_jobs_title_id", "fracas_jobs", ["title_id"])
    for name in ("gathering_since", "hold_until"):
        op.add_column("fracas_webhooks", sa.Column(name, sa.Double))
    workflows = "workflow_status" if op.get_bind().dialect.name == "sqlite" else "dbos.workflow_status"
    if op.get_bind().scalar(sa.text("SELECT count(*) FROM fracas_jobs")):
        op.execute("UPDATE fracas_jobs SET video_id = id")
        op.execute(f"UPDATE {workflows} SET priority = 2 WHERE name = 'run_job'")  # normal; 0 would come before high
        _gather_jobs(titles)
    op.execute(
        """INSERT INTO fracas_title_verdicts
        (position, title_id, video_id, start_seconds, end_seconds, verdict, given_at)
        SELECT row_number() OVER (ORDER BY given_at), title_id, job_id, start_seconds, end_seconds, verdict, given_at
        FROM fracas_verdicts JOIN fracas_jobs ON fracas_jobs.id = job_id WHERE title_id IS NOT NULL"""
    )
    if op.get_bind().dialect.name != "sqlite":
        sequence = "pg_get_serial_sequence('fracas_title_verdicts', 'position')"
        op.execute(f"SELECT setval({sequence}, max(position)) FROM fracas_title_verdicts")
    op.drop_table("fracas_verdicts")


def _gather_jobs(titles: sa.Table) -> None:
    connection = op.get_bind()
    jobs = connection.exec_driver_sql(
        """SELECT id, reference, created_at, url FROM fracas_jobs LEFT JOIN fracas_webhooks ON subject_id = id
        WHERE waiter IS NULL ORDER BY position"""
    ).all()
    made: dict[object, dict[str, object]] = {}
    members, callbacks = [], {}
    for job in jobs:
        new = {"id": uuid.uuid4().hex, "reference": job.reference or None, "created_at": job.created_at}
        title_id = made.setdefault(job.reference or (job.id,), new)["id"]
        members.append({"title": title_id, "job": job.id})
        if job.url:
            callbacks[title_id] = {"title": title_id, "url": job.url}
    if made:
        connection.execute(titles.insert(), list(made.values()))
        connection.execute(sa.text("UPDATE fracas_jobs SET title_id = :title WHERE id = :job"), members)
    if callbacks:
        subscribe = """INSERT INTO fracas_webhooks (subject_id, url, status, attempts, last_message)
            VALUES (:title, :url, 'waiting', 0, false)"""
        connection.execute(sa.text(subscribe), list(callbacks.values()))


def _create_tables() -> sa.Table:
    def title_id(*, primary_key: bool) -> sa.Column:
        owner = sa.ForeignKey("fracas_titles.id", ondelete="CASCADE")
        return sa.Column("title_id", sa.Text, owner, nullable=False, primary_key=primary_key, index=not primary_key)

    def filled(
        name: str, kind: type[sa.types.TypeEngine], default: str | sa.False_, *, index: bool = False
    ) -> sa.Column:
        return sa.Column(name, kind, nullable=False, server_default=default, index=index)

    titles = op.create_table(
        "fracas_titles",
        sa.Column("position", POSITION, primary_key=True),
        sa.Column("id", sa.Text, nullable=False, unique=True),
        sa.Column("reference", sa.Text, unique=True),
        sa.Column("created_at", sa.Double, nullable=False),
        filled("job_id", sa.Text, "", index=True),
        *(filled(name, sa.Text, "") for name in ("name", "model_name", "model_version", "search_text")),
        *(filled(name, sa.Boolean, sa.false()) for name in ("reviewed", "needs_review")),
        *(filled(name, sa.Double, "0", index=True) for name in ("flagged_per_hour", "updated_at")),
        filled("policies_revision", sa.Integer, "0", index=True),
        *(sa.Column(name, sa.Text) for name in ("analysis_job_id", "digest", "told_status")),
        filled("decisions", sa.JSON, "{}"),
        *(sa.Column(name, sa.JSON) for name in ("sign_offs", "case")),
    )
    op.create_table(
        "fracas_decisions",
        title_id(primary_key=True),
        sa.Column("policy", sa.Text, primary_key=True),
        sa.Column("decision", sa.Text, nullable=False),
    )
    op.create_table(
        "fracas_title_verdicts",
        sa.Column("position", POSITION, primary_key=True),
        title_id(primary_key=False),
        sa.Column("video_id", sa.Text, nullable=False),
        *(sa.Column(name, sa.Double, nullable=False) for name in ("start_seconds", "end_seconds", "given_at")),
        *(sa.Column(name, sa.Text) for name in ("verdict", "given_by")),
    )
    op.create_table(
        "fracas_comparisons",
        title_id(primary_key=True),
        *(sa.Column(name, sa.Text, primary_key=True) for name in ("video_id", "other_id")),
        sa.Column("differences", sa.JSON, nullable=False),
    )
    op.create_table(
        "fracas_erasures",
        sa.Column("video_id", sa.Text, primary_key=True),
        sa.Column("keep_likeness", sa.Boolean, nullable=False),
    )
    policies = op.create_table(
        "fracas_policies",
        sa.Column("id", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("revision", sa.Integer, nullable=False),
        sa.Column("content", sa.Text),
    )
    op.execute(policies.insert().values(id=1, revision=0))
    return titles
