"""What a title's history says of its videos: which is the latest, whose analysis is in force, and where they differ."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Literal, NamedTuple

from fracas.errors import ConflictError, NotFoundError
from fracas.timeline.spans import Span
from fracas.titles.findings import Analysis, Shown
from fracas.titles.history import AnalysisEnded, Event, JobDeleted, RescoreQueued, VideoSent


class Comparison(NamedTuple):
    differences: list[Span]  # of the picture
    same_sound: bool | None  # None if it is not known


SAME, UNKNOWN = Comparison([], True), Comparison([Span(0.0, 1e9)], None)
Comparisons = dict[frozenset[str], Comparison]  # by a pair of video ids


@dataclass
class JobRun:
    """A job from when it was queued. A retry is a run of its own."""

    job_id: str
    video_id: str
    order: tuple[int, int]  # the revisions at which its video was first sent, and its job first queued
    queued: int  # the revision at which this run was
    status: Literal["waiting", "succeeded", "failed", "cancelled"] = "waiting"
    complete: bool = False
    source_version: str | None = None
    deletion: JobDeleted | None = None

    @property
    def submission(self) -> int:
        """A video's retries and re-scores share it."""
        return self.order[0]


class Videos:
    def __init__(self, history: Iterable[Event], analysis_of: Callable[[str], Analysis], comparisons: Comparisons):
        self.analysis_of, self.comparisons = analysis_of, comparisons
        self.runs = _runs(history)  # deleted ones too
        latest = {run.job_id: run for run in self.runs}
        self.jobs = [run for run in latest.values() if not run.deletion]
        self.analyses = [run for run in self.jobs if run.status == "succeeded"]
        self.in_force = self.analyses[-1] if self.analyses else None
        self.analysed = {run.video_id: run for run in self.analyses}  # each video's latest
        self._by_video = {run.video_id: run for run in self.runs}
        self._by_video |= {run.video_id: run for run in self.runs if run.status == "succeeded"}

    @property
    def latest(self) -> JobRun:
        """Of the latest video: the analysis in force, or else the job that has yet to give one."""
        return (
            self.in_force if self.in_force and self.in_force.submission == self.jobs[-1].submission else self.jobs[-1]
        )

    def job(self, job_id: str) -> JobRun:
        for run in self.jobs:
            if run.job_id == job_id:
                return run
        raise NotFoundError("The title has no such job. It may have been deleted.")

    def analysis(self, job_id: str | None = None) -> JobRun:
        """That job's, or else the one in force."""
        run = self.job(job_id) if job_id else self.in_force or self.jobs[-1]
        if run.status == "waiting":
            raise ConflictError("The job has no report yet. Wait for it to succeed.")
        if run.status != "succeeded":
            raise ConflictError(f"The job has no report: its status is {run.status}. Send the video again.")
        return run

    def run_of(self, video_id: str) -> JobRun | None:
        return self._by_video.get(video_id)

    def compared(self, first_id: str, second_id: str) -> Comparison:
        return SAME if first_id == second_id else self.comparisons.get(frozenset((first_id, second_id)), UNKNOWN)

    def differences(self, first_id: str, second_id: str) -> list[Span]:
        return self.compared(first_id, second_id).differences

    def same_picture(self, first_id: str, second_id: str) -> bool:
        return not self.differences(first_id, second_id)

    def alike(self, first_id: str, second_id: str) -> bool:
        """In picture, and in sound as far as that is known."""
        differences, same_sound = self.compared(first_id, second_id)
        return not differences and same_sound is not False

    def same_submission(self, first_id: str, second_id: str) -> bool:
        first, second = self.run_of(first_id), self.run_of(second_id)
        return bool(first and second and first.submission == second.submission)

    def same_source(self, first_id: str, second_id: str) -> bool:
        """One file, though it may have been read twice."""
        versions = {run.source_version for run in map(self.run_of, (first_id, second_id)) if run} - {None}
        unchanged = self.alike(first_id, second_id) and len(versions) < 2
        return first_id == second_id or (unchanged and self.same_submission(first_id, second_id))

    def first_reading(self, video_id: str) -> str:
        return next(run.video_id for run in self.runs if self.same_source(run.video_id, video_id))

    def shown(self, run: JobRun) -> Shown | None:
        """What a succeeded run put before reviewers, if that is still known."""
        return run.deletion.shown if run.deletion else self.analysis_of(run.job_id).shown


def _runs(history: Iterable[Event]) -> list[JobRun]:
    """In the order of their videos, so that a re-score stays with its own."""
    runs: list[JobRun] = []
    latest: dict[str | None, JobRun] = {}
    for event in history:
        if isinstance(event, (VideoSent, RescoreQueued)):
            submission = latest[event.of_job_id].submission if isinstance(event, RescoreQueued) else event.revision
            order = latest[event.job_id].order if event.job_id in latest else (submission, event.revision)
            runs.append(JobRun(event.job_id or "", event.video_id, order, event.revision))
            latest[event.job_id] = runs[-1]
        elif isinstance(event, AnalysisEnded):
            run = latest[event.job_id]
            run.status, run.complete, run.source_version = event.status, event.complete, event.source.version
        elif isinstance(event, JobDeleted):
            latest[event.job_id].deletion = event
    return sorted(runs, key=lambda run: run.order)
