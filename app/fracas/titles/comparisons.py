"""The comparisons table: where two videos of a title show different pictures, and whether they sound alike."""

from contextlib import suppress
from functools import partial

import cv2
import numpy as np
import sqlalchemy as sa
from sqlalchemy.orm import Session

from fracas.analysis.outline import holders
from fracas.errors import MeasurementsError
from fracas.signals.base import Series
from fracas.signals.likeness import Likeness, differences, dots, tolerance
from fracas.signals.measurements import Measurements, load_measurements
from fracas.signals.sound_likeness import SoundLikeness, sounds_alike
from fracas.storage.database import fetched
from fracas.storage.results import Results
from fracas.storage.tables import ComparisonRow
from fracas.timeline.spans import Span, merge, subtract
from fracas.titles.reports import load_report
from fracas.titles.state import TitleState
from fracas.titles.videos import Comparison, Comparisons, JobRun

RECENT_VIDEOS = 5  # earlier ones whose jobs get later verdicts too
SAME_CUT_SECONDS = 0.1


def comparisons_of(session: Session, title_id: str) -> Comparisons:
    rows = session.scalars(sa.select(ComparisonRow).where(ComparisonRow.title_id == title_id))
    return {
        frozenset((row.video_id, row.other_id)): Comparison(list(map(Span._make, row.differences)), row.same_sound)
        for row in rows
    }


def add_comparisons(session: Session, results: Results, title_id: str, state: TitleState) -> None:
    """Those that the video in force still lacks, to the table and to the state. The title must be locked."""
    videos = state.videos
    if not videos.in_force:
        return
    current, waiting = videos.in_force.video_id, {run.video_id for run in videos.jobs} - set(videos.analysed)
    others = state.reviewed_videos | set(list(videos.analysed)[-RECENT_VIDEOS - 1 :])
    others |= {
        run.video_id
        for run in videos.runs
        if run.submission == videos.in_force.submission and run.status == "succeeded"
    }
    for other in sorted(others - waiting - {current}, key=lambda each: each not in videos.analysed):
        if (pair := frozenset((current, other))) in videos.comparisons:
            continue
        found = fetched(session, pair, partial(_by_likeness, results, current, other))
        if not found and other in videos.analysed:
            found = Comparison(_by_shots(session, results, videos.in_force, videos.analysed[other]), None)
        if not found:  # a video that was compared with both can still tell
            ways = (merge(videos.differences(other, by) + videos.differences(by, current)) for by in videos.analysed)
            found = Comparison(min(ways, key=lambda spans: sum(span.seconds for span in spans)), None)
        session.add(ComparisonRow(title_id=title_id, video_id=current, other_id=other, **found._asdict()))
        videos.comparisons[pair] = found


def _by_likeness(results: Results, *video_ids: str) -> Comparison | None:
    with suppress(MeasurementsError):
        both = [load_measurements(results.file("likeness", each)) for each in video_ids]
        if pictures := _tracks(both, Likeness.name):
            sounds = _tracks(both, SoundLikeness.name)
            return Comparison(differences(*pictures), sounds_alike(*sounds) if sounds else None)
    return None


def _tracks(both: list[Measurements], name: str) -> list[Series]:
    """None unless both have it, in one edition."""
    first, second = (each.editions.get(name) for each in both)
    return [each.series[name] for each in both] if first and first == second else []


def _by_shots(session: Session, results: Results, *jobs: JobRun) -> list[Span]:
    """Release 0.1.0 kept no likeness. A shot counts as the same if its cuts and its thumbnail are."""
    our_stills, their_stills = (
        fetched(session, job.video_id, partial(results.thumbnails, job.video_id)) for job in jobs
    )
    reports = [load_report(session, job.job_id) for job in jobs]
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
