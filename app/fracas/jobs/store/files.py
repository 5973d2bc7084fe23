"""Erasing a job's files: ordered inside the transaction that ends or deletes it, and done afterwards."""

from sqlalchemy.orm import Session

from fracas.storage.erasures import erase_ordered, order_erasure
from fracas.storage.folder import RESULTS, UPLOADS
from fracas.storage.storage import Storage
from fracas.storage.tables import JobRow


def order_upload_erasure(session: Session, row: JobRow) -> None:
    if row.source_kind == "upload" and row.rescores is None:
        order_erasure(session, [UPLOADS], row.id)


def order_late_erasure(session: Session, row: JobRow) -> None:
    """A worker that is storing results erases them when it finds its job gone. This is for one that dies first."""
    if row.status == "running" and row.needs_video:
        order_erasure(session, RESULTS, row.video_id, waits_for=row.worker)


def erase_files(storage: Storage, rows: list[JobRow]) -> None:
    for row in rows:
        storage.folder.erase_attempts(row.id)
    erase_ordered(storage, {each for row in rows for each in (row.id, row.video_id, row.title_id) if each})
