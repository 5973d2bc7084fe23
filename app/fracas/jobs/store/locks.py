"""Holding a job's row while it is changed. Its title is always locked first."""

import sqlalchemy as sa
from sqlalchemy.orm import Session

from fracas.storage.tables import ACTIVE, JobRow, TitleRow
from fracas.titles.store import locked_title

IS_ACTIVE = JobRow.status.in_(ACTIVE)


def locked_job(session: Session, which: sa.ColumnElement[bool]) -> JobRow | None:
    return session.scalar(sa.select(JobRow).where(which).with_for_update())


def locked_with_title(
    session: Session, job_id: str, *conditions: sa.ColumnElement[bool]
) -> tuple[TitleRow | None, JobRow | None]:
    title = locked_title(session, session.scalar(sa.select(JobRow.title_id).where(JobRow.id == job_id)))
    row = locked_job(session, sa.and_(JobRow.id == job_id, *conditions))
    return title or locked_title(session, row.title_id if row else None), row  # it may have got one meanwhile
