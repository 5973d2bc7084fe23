"""Verdicts as labels, each on the video that it belongs to."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import sqlalchemy as sa
from sqlalchemy.orm import Session

from fracas.analysis.ruling import Ruling
from fracas.storage.tables import EventRow, JobRow, TitleRow
from fracas.titles.reports import job_of
from fracas.titles.store import load_state
from fracas.titles.verdicts import overlay


@dataclass(frozen=True)
class JudgedVideo:
    title: TitleRow
    video_id: str
    job: JobRow | None  # None once its jobs are deleted
    rulings: list[Ruling]
    replaced: bool = False  # the title's video in force is another under the same name

    @property
    def file(self) -> str:
        return _file(self.job) if self.job else "deleted video"


def _file(job: JobRow) -> str:
    return job.source if job.source_kind == "path" and job.source else job.name


def judged_titles(session: Session, *conditions: sa.ColumnElement[bool]) -> Sequence[TitleRow]:
    is_judged = sa.exists().where(EventRow.title_id == TitleRow.id, EventRow.type == "verdict")
    return session.scalars(sa.select(TitleRow).where(is_judged, *conditions).order_by(TitleRow.position)).all()


def judged_videos(session: Session, title: TitleRow, job_id: str | None = None) -> list[JudgedVideo]:
    """That job's, or every verdict once: on the video in force where it applies, else on the one it was given on."""
    state, others = load_state(session, title), defaultdict(list)
    runs = [run for run in state.videos.analyses if run.job_id == job_id] if job_id else state.videos.analyses[-1:]
    videos = [
        JudgedVideo(title, run.video_id, job_of(session, run.job_id), state.verdicts.standing(run.video_id))
        for run in runs
    ]
    for ruling in [] if job_id else state.verdicts.unapplied:
        others[ruling.video_id].append(ruling)
    for video_id, rulings in others.items():
        job = job_of(session, run.job_id) if (run := state.videos.analysed.get(video_id)) else None
        videos.append(JudgedVideo(title, video_id, job, rulings, not job or _file(job) == videos[0].file))
    return [video for video in videos if video.rulings]


def label_rows(videos: list[JudgedVideo]) -> list[tuple[str, Ruling]]:
    """Different videos under one name each get their job's id as a folder. A path stays with its latest video."""
    by_file: dict[str, dict[str, list[JudgedVideo]]] = defaultdict(lambda: defaultdict(list))
    for video in sorted(videos, key=lambda video: video.job.position if video.job else 0):
        by_file[video.file][(video.job and video.job.picture_digest) or video.video_id].append(video)
    rows: list[tuple[str, Ruling]] = []
    for file, pictures in by_file.items():
        newest = max((video.job.position for copies in pictures.values() for video in copies if video.job), default=0)
        for copies in pictures.values():
            last, job = copies[-1], copies[-1].job
            has_the_path = job and job.source_kind == "path" and job.position == newest
            plain = not last.replaced and (len(pictures) == 1 or has_the_path)
            name = file if plain else f"{job.id}/{job.name}" if job else f"{last.video_id}/{file}"
            given = sorted((each for video in copies for each in video.rulings), key=lambda each: each.at)
            rows += [(name, each) for each in overlay(given)]
    return sorted(rows, key=lambda row: (row[0], row[1].span))
