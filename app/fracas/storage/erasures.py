"""The erasures table. Files go only once their deletion has committed, and then for certain."""

import sqlalchemy as sa
from sqlalchemy.orm import Session

from fracas.storage import Storage
from fracas.storage.tables import ErasureRow

BATCH = 500


def order_erasure(session: Session, video_id: str, *, keep_likeness: bool = False) -> None:
    session.merge(ErasureRow(video_id=video_id, keep_likeness=keep_likeness))


def erase_ordered(storage: Storage) -> None:
    with storage.database.reading() as session:
        rows = session.scalars(sa.select(ErasureRow).limit(BATCH)).all()
    for row in rows:
        storage.folder.erase_results(row.video_id, keep_likeness=row.keep_likeness)
        with storage.database.writing() as session:
            same = ErasureRow.video_id == row.video_id, ErasureRow.keep_likeness == row.keep_likeness
            session.execute(sa.delete(ErasureRow).where(*same))
