"""The comparisons table: where two videos of a title show different pictures."""

from contextlib import suppress
from functools import partial

import cv2
import numpy as np
import sqlalchemy as sa
from sqlalchemy.orm import Session

from fracas.analysis.outline import holders
from fracas.errors import MeasurementsError
from fracas.media.spans import Span, merge, subtract
from fracas.signals.likeness import Likeness, differences, dots, tolerance
from fracas.signals.measurements import load_measurements
from fracas.storage.database import fetched
from fracas.storage.results import Results
from fracas.storage.tables import ComparisonRow, JobRow
from fracas.titles.reports import load_report

EVERYWHERE = [Span(0.0, 1e9)]
SAME_CUT_SECONDS = 0.1
Comparisons = dict[frozenset[str], list[Span]]  # by a pair of video ids


def comparisons_of(session: Session, title_id: str) -> Comparisons:
    rows = session.scalars(sa.select(ComparisonRow).where(ComparisonRow.title_id == title_id))
    return {frozenset((row.video_id, row.other_id)): list(map(Span._make, row.differences)) for row in rows}


def save_comparison(session: Session, job: JobRow, other_id: str, found: list[Span]) -> None:
    session.add(ComparisonRow(title_id=job.title_id, video_id=job.video_id, other_id=other_id, differences=found))


def compare(
    session: Session, results: Results, job: JobRow, other_id: str, other_job: JobRow | None
) -> list[Span] | None:
    """A succeeded job's video with another, whose job may be gone. None if too little is left of them."""
    pair = job.video_id, other_id
    found = fetched(session, pair, lambda: _by_likeness(results, *pair))
    return _by_shots(session, results, job, other_job) if found is None and other_job else found


def _by_likeness(results: Results, *video_ids: str) -> list[Span] | None:
    with suppress(MeasurementsError):
        first, second = (load_measurements(results.file("likeness", each)) for each in video_ids)
        if first.editions == second.editions:
            return differences(first.tracks[Likeness.name], second.tracks[Likeness.name])
    return None


def _by_shots(session: Session, results: Results, *jobs: JobRow) -> list[Span]:
    """Release 0.1.0 kept no likeness. A shot counts as the same if its cuts and its thumbnail are."""
    our_stills, their_stills = (
        fetched(session, job.video_id, partial(results.thumbnails, job.video_id)) for job in jobs
    )
    reports = [load_report(session, job.id) for job in jobs]
    ours, theirs = (sorted(report.shots, key=lambda shot: shot.index) for report in reports)
    starts, ends = np.array([(shot.start, shot.end) for shot in theirs]).T
    same = []
    for shot, index in zip(ours, holders(starts, ends, np.array([(s.start + s.end) / 2 for s in ours])), strict=True):
        twin = theirs[index]
        same_cuts = max(abs(shot.start - twin.start), abs(shot.end - twin.end)) <= SAME_CUT_SECONDS
        if same_cuts and _look_alike(our_stills.get(shot.index), their_stills.get(twin.index)):
            same.append(Span(min(shot.start, twin.start), max(shot.end, twin.end)))
    return list(subtract([Span(0.0, max(report.video.duration for report in reports))], merge(same)))


def _look_alike(first: bytes | None, second: bytes | None) -> bool:
    if not first or not second:
        return False
    a, b = (
        dots(np.asarray(cv2.imdecode(np.frombuffer(each, np.uint8), cv2.IMREAD_GRAYSCALE))) for each in (first, second)
    )
    return bool(np.abs(a - b).max() <= tolerance(a))
