"""The erasures table. Files go only once their deletion has committed, and then for certain."""

from contextlib import suppress

import sqlalchemy as sa
from sqlalchemy.orm import Session

from fracas.errors import OutageError
from fracas.storage import Storage
from fracas.storage.tables import ErasureRow, JobRow

BATCH = 500


def order_erasure(session: Session, video_id: str, *, keep_likeness: bool = False) -> None:
    session.merge(ErasureRow(video_id=video_id, keep_likeness=keep_likeness))


def erase_ordered(storage: Storage) -> None:
    """What an outage leaves, a janitor's next round takes."""
    in_use = sa.exists().where(JobRow.video_id == ErasureRow.video_id, JobRow.status.not_in(["failed", "cancelled"]))
    with suppress(OutageError):
        with storage.database.reading() as session:
            rows = session.execute(sa.select(ErasureRow, in_use).limit(BATCH)).all()
        for row, is_in_use in rows:
            if not is_in_use:
                storage.results.erase(row.video_id, keep_likeness=row.keep_likeness)
            with storage.database.writing() as session:
                same = ErasureRow.video_id == row.video_id, ErasureRow.keep_likeness == row.keep_likeness
                session.execute(sa.delete(ErasureRow).where(*same))
