"""The erasures table. Files go only once their deletion has committed, and then for certain."""

from collections.abc import Collection, Iterable
from contextlib import suppress

import sqlalchemy as sa
from sqlalchemy.orm import Session

from fracas.errors import OutageError
from fracas.storage.folder import UPLOADS
from fracas.storage.storage import Storage
from fracas.storage.tables import KEEPS_UPLOAD, ErasureRow, JobRow, ProcessRow, TitleRow
from fracas.storage.uploads import erase_upload

BATCH = 500
IS_DUE = sa.and_(*(~sa.exists().where(each == ErasureRow.waits_for) for each in (TitleRow.id, ProcessRow.id)))
IS_IN_USE = sa.case(
    (ErasureRow.kind == UPLOADS, sa.exists().where(JobRow.id == ErasureRow.owner_id, KEEPS_UPLOAD)),
    else_=sa.exists().where(JobRow.video_id == ErasureRow.owner_id, JobRow.status.not_in(["failed", "cancelled"])),
)


def order_erasure(session: Session, kinds: Iterable[str], owner_id: str, *, waits_for: str | None = None) -> None:
    """The order is void if a job still needs the file when it falls due."""
    session.add_all(ErasureRow(kind=kind, owner_id=owner_id, waits_for=waits_for) for kind in kinds)


def erase_ordered(storage: Storage, ids: Collection[str] | None = None) -> None:
    """The orders that name these ids, or else the oldest. What an outage leaves, a worker takes later."""
    due = sa.select(ErasureRow, IS_IN_USE).where(IS_DUE).order_by(ErasureRow.position)
    due = due.limit(BATCH) if ids is None else due.where(ErasureRow.owner_id.in_(ids) | ErasureRow.waits_for.in_(ids))
    with suppress(OutageError):
        with storage.database.reading() as session:
            orders = session.execute(due).all()
        done = []
        for order, is_in_use in orders:
            with suppress(OutageError):  # one file that may not be deleted must not keep the others
                if not is_in_use:
                    _erase(storage, order)
                done.append(order.position)
        if done:
            with storage.database.writing() as session:
                session.execute(sa.delete(ErasureRow).where(ErasureRow.position.in_(done)))


def _erase(storage: Storage, order: ErasureRow) -> None:
    if order.kind == UPLOADS:
        erase_upload(storage.files, order.owner_id)
    else:
        storage.files.remove(storage.results.file(order.kind, order.owner_id).name)
