"""Verdicts as labels, each on the video that it belongs to."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import sqlalchemy as sa
from sqlalchemy.orm import Session

from fracas.analysis.outline import Ruling
from fracas.analysis.report import Verdict
from fracas.storage.tables import JobRow, TitleRow, VerdictRow
from fracas.titles.dossier import Dossier
from fracas.titles.verdicts import Mark, overlay, rulings_of


@dataclass(frozen=True)
class JudgedVideo:
    title: TitleRow
    video_id: str
    job: JobRow | None  # None once its jobs are deleted
    marks: list[Mark]
    replaced: bool = False  # the title's video in force is another under the same name

    @property
    def file(self) -> str:
        return _file(self.job) if self.job else "deleted video"

    @property
    def rulings(self) -> list[Ruling]:
        return rulings_of(self.marks)


def _file(job: JobRow) -> str:
    return job.source if job.source_kind == "path" and job.source else job.name


def judged_titles(session: Session, *conditions: sa.ColumnElement[bool]) -> Iterator[Dossier]:
    judged = sa.select(TitleRow).where(TitleRow.id.in_(sa.select(VerdictRow.title_id)), *conditions)
    return (Dossier(session, title) for title in session.scalars(judged.order_by(TitleRow.position)).all())


def judged_videos(dossier: Dossier, job_id: str | None = None) -> list[JudgedVideo]:
    """That job's, or every verdict once: on the video in force where it applies, else on the one it was given on."""
    title, current, others = dossier.title, dossier.in_force, defaultdict(list)
    if job_id:
        jobs = [job for job in dossier.analyses if job.id == job_id]
        return [JudgedVideo(title, job.video_id, job, dossier.standing(job.video_id)) for job in jobs]
    for mark in dossier.unapplied():
        others[mark.video_id].append(mark)
    videos = [JudgedVideo(title, current.video_id, current, dossier.applied())] if current else []
    for video_id, marks in others.items():
        job = dossier.videos.get(video_id)
        videos.append(JudgedVideo(title, video_id, job, marks, not job or _file(job) == videos[0].file))
    return [video for video in videos if video.marks]


def label_rows(videos: list[JudgedVideo]) -> list[tuple[str, float, float, Verdict]]:
    """Different videos under one name each get their job's id as a folder. A path stays with its latest video."""
    by_file: dict[str, dict[str, list[JudgedVideo]]] = defaultdict(lambda: defaultdict(list))
    for video in sorted(videos, key=lambda video: video.job.position if video.job else 0):
        by_file[video.file][(video.job and video.job.picture_digest) or video.video_id].append(video)
    rows: list[tuple[str, float, float, Verdict]] = []
    for file, pictures in by_file.items():
        newest = max((video.job.position for copies in pictures.values() for video in copies if video.job), default=0)
        for copies in pictures.values():
            last, job = copies[-1], copies[-1].job
            has_the_path = job and job.source_kind == "path" and job.position == newest
            plain = not last.replaced and (len(pictures) == 1 or has_the_path)
            name = file if plain else f"{job.id}/{job.name}" if job else f"{last.video_id}/{file}"
            marks = sorted((mark for video in copies for mark in video.marks), key=lambda mark: mark.position)
            rows += [(name, *ruling) for ruling in rulings_of(overlay(marks))]
    return sorted(rows)
