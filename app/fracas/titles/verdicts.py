"""The verdicts table: each is a range of one video. Which stand for a video is worked out when they are read."""

import time
from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from operator import itemgetter
from typing import NamedTuple

import sqlalchemy as sa
from sqlalchemy.orm import Session

from fracas.analysis.outline import Ruling
from fracas.analysis.report import Verdict
from fracas.media.spans import Span
from fracas.storage.tables import VerdictRow


class Mark(NamedTuple):
    """A verdict as it was given, or a piece of one."""

    start: float
    end: float
    verdict: Verdict | None  # None withdraws earlier ones
    by: str | None
    at: float
    video_id: str
    position: int

    def over(self, span: Span) -> "Mark":
        return self._replace(start=span.start, end=span.end)


def add_verdict(session: Session, title_id: str, video_id: str, span: Span, verdict: Verdict | None, by: str) -> None:
    row = VerdictRow(
        title_id=title_id,
        video_id=video_id,
        start_seconds=span.start,
        end_seconds=span.end,
        verdict=verdict,
        given_by=by,
        given_at=time.time(),
    )
    session.add(row)
    session.flush()  # before the delete, so that no position is used twice
    covered = (VerdictRow.start_seconds >= span.start) & (VerdictRow.end_seconds <= span.end)
    earlier = (
        (VerdictRow.title_id == title_id) & (VerdictRow.video_id == video_id) & (VerdictRow.position < row.position)
    )
    session.connection().execute(sa.delete(VerdictRow).where(earlier, covered))


def marks_of(session: Session, title_id: str) -> list[Mark]:
    """Oldest first."""
    times, giver = (VerdictRow.start_seconds, VerdictRow.end_seconds), (VerdictRow.given_by, VerdictRow.given_at)
    query = sa.select(*times, VerdictRow.verdict, *giver, VerdictRow.video_id, VerdictRow.position)
    rows = session.connection().execute(query.where(VerdictRow.title_id == title_id).order_by(VerdictRow.position))
    return list(map(Mark._make, rows.all()))


def overlay(marks: Iterable[Mark]) -> list[Mark]:
    """What is left in sight when each is laid over those before it, in time order."""
    visible: list[Mark] = []
    for mark in marks:
        first, last = (
            bisect_right(visible, mark.start, key=itemgetter(1)),
            bisect_left(visible, mark.end, key=itemgetter(0)),
        )
        pieces = [mark] if mark.verdict else []
        if first < last and visible[first].start < mark.start:
            pieces.insert(0, visible[first]._replace(end=mark.start))
        if first < last and visible[last - 1].end > mark.end:
            pieces.append(visible[last - 1]._replace(start=mark.end))
        visible[first:last] = pieces
    return visible


def rulings_of(marks: Iterable[Mark]) -> list[Ruling]:
    return [Ruling(mark.start, mark.end, mark.verdict) for mark in marks if mark.verdict]
