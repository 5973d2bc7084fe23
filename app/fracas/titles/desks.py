"""The desks table: which title each browser tab has open, so that two reviewers are not sent to the same."""

import time
from collections.abc import Collection

import sqlalchemy as sa
from sqlalchemy.orm import Session

from fracas.storage.tables import DeskRow, JobRow, TitleRow
from fracas.titles.listing import TitleFilter, ordered
from fracas.titles.store import existing, locked_title

LEASE_SECONDS = 150  # a browser may wake a hidden tab only once a minute


def open_title(session: Session, desk_id: str, title_id: str | None, by: str) -> list[str]:
    """Renews the lease. Returns who else has the title open."""
    if title_id:
        existing(locked_title(session, title_id))
    run_out = (DeskRow.title_id == title_id) & (DeskRow.until < time.time())
    session.execute(sa.delete(DeskRow).where((DeskRow.id == desk_id) | run_out))
    if not title_id:
        return []
    others = sorted(set(session.scalars(sa.select(DeskRow.reviewer).where(DeskRow.title_id == title_id))))
    session.add(DeskRow(id=desk_id, title_id=title_id, reviewer=by, until=time.time() + LEASE_SECONDS))
    return others


def open_next(session: Session, desk_id: str, by: str, asked: TitleFilter, passed: Collection[str]) -> str | None:
    """The first title that waits for a person and that nobody has open."""
    is_open = sa.exists().where(DeskRow.title_id == TitleRow.id, DeskRow.id != desk_id, DeskRow.until >= time.time())
    query = sa.select(TitleRow.id).join(JobRow, JobRow.id == TitleRow.job_id)
    query = ordered(session, query, asked).where(TitleRow.id.not_in(passed), ~is_open)
    if asked.uncut != "review":
        query = query.where(TitleRow.needs_review)
    if not asked.status:  # a video that failed has nothing to look at
        query = query.where((JobRow.status == "succeeded") | JobRow.rescores.is_not(None))
    while title_id := session.scalar(query.limit(1).with_for_update(of=TitleRow)):
        if not open_title(session, desk_id, title_id, by):  # else another has taken it while we waited for its lock
            return title_id
    open_title(session, desk_id, None, by)
    return None
