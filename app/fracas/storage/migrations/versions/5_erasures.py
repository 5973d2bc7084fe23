"""An erasure is of one file, and may wait for its title's end. A failed upload's error says if it can be retried."""

import sqlalchemy as sa
from alembic import op

revision, down_revision = "5", "4"


def upgrade() -> None:
    connection = op.get_bind()
    orders: list[tuple[str, str, str | None]] = [
        (kind, video_id, None)
        for video_id, keep_likeness in connection.exec_driver_sql("SELECT video_id, keep_likeness FROM fracas_erasures")
        for kind in ("thumbnails", "measurements", "previews", "likeness")
        if not (keep_likeness and kind == "likeness")
    ]
    orders += [("likeness", video_id, title_id) for title_id, video_id in _videos_without_jobs(connection)]
    op.drop_table("fracas_erasures")
    erasures = op.create_table(
        "fracas_erasures",
        sa.Column("position", sa.BigInteger().with_variant(sa.Integer, "sqlite"), primary_key=True),
        *(sa.Column(name, sa.Text, nullable=False) for name in ("kind", "owner_id")),
        sa.Column("waits_for", sa.Text),
        sqlite_autoincrement=True,
    )
    op.bulk_insert(erasures, [dict(zip(("kind", "owner_id", "waits_for"), each, strict=True)) for each in orders])

    # Their uploads were erased when they failed.
    jobs = sa.table("fracas_jobs", sa.column("id"), sa.column("error", sa.JSON))
    failed = sa.text("status = 'failed' AND source_kind = 'upload' AND rescores IS NULL")
    for job_id, error in connection.execute(sa.select(jobs).where(failed)).all():
        connection.execute(sa.update(jobs).where(jobs.c.id == job_id).values(error=error | {"retryable": False}))


def _videos_without_jobs(connection: sa.Connection) -> set[tuple[str, str]]:
    named = connection.exec_driver_sql(
        """SELECT title_id, video_id FROM fracas_title_verdicts UNION SELECT title_id, video_id FROM fracas_comparisons
        UNION SELECT title_id, other_id FROM fracas_comparisons"""
    ).all()
    titles = sa.table("fracas_titles", sa.column("id"), sa.column("sign_offs", sa.JSON))
    signed = [
        (row.id, each["video_id"]) for row in connection.execute(sa.select(titles)) for each in row.sign_offs or []
    ]
    with_jobs = set(connection.exec_driver_sql("SELECT video_id FROM fracas_jobs").scalars())
    return {(title_id, video_id) for title_id, video_id in (*named, *signed) if video_id not in with_jobs}
