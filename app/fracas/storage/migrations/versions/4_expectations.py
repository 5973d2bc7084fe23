"""Jobs keep what the sender knows of the video."""

import sqlalchemy as sa
from alembic import op

revision, down_revision = "4", "3"


def upgrade() -> None:
    op.add_column("fracas_jobs", sa.Column("expected_duration", sa.Double))
    op.add_column("fracas_jobs", sa.Column("audio_language", sa.Text))
    op.create_index("ix_fracas_jobs_video_id", "fracas_jobs", ["video_id"])
