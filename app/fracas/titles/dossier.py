"""All that is stored of one title, read together: which analysis is in force, and which verdicts stand on what."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from functools import cached_property
from operator import itemgetter

import sqlalchemy as sa
from sqlalchemy.orm import Session

from fracas.media.spans import Span, subtract
from fracas.storage.results import Results
from fracas.storage.tables import JobRow, TitleRow
from fracas.titles.comparisons import EVERYWHERE, Comparisons, compare, comparisons_of
from fracas.titles.decisions import Case, Lapse, SignOff, Unanalysed
from fracas.titles.findings import Findings
from fracas.titles.reports import load_analysis
from fracas.titles.verdicts import Mark, marks_of, overlay, rulings_of

FLASH_SECONDS = 1.25
RECENT_VIDEOS = 5  # earlier ones whose jobs get later verdicts too


class Dossier:
    def __init__(self, session: Session, title: TitleRow) -> None:
        self.session, self.title = session, title
        jobs = session.scalars(sa.select(JobRow).where(JobRow.title_id == title.id))
        self.jobs = sorted(jobs, key=lambda job: (job.submission, job.position))  # a re-score stays with its video
        self.analyses = [job for job in self.jobs if job.status == "succeeded"]
        self.in_force = self.analyses[-1] if self.analyses else None
        self.videos = {job.video_id: job for job in self.analyses}  # each with its latest analysis
        self.sign_off = SignOff.model_validate(title.sign_off) if title.sign_off else None

    @cached_property
    def marks(self) -> list[Mark]:
        return marks_of(self.session, self.title.id)

    @cached_property
    def _comparisons(self) -> Comparisons:
        return comparisons_of(self.session, self.title.id)

    @property
    def unanalysed(self) -> JobRow | None:
        """The job of the latest video, if that has no analysis."""
        latest = self.jobs[-1]
        return None if self.in_force and self.in_force.submission == latest.submission else latest

    @property
    def reviewed_videos(self) -> set[str]:
        return {mark.video_id for mark in self.marks} | ({self.sign_off.video_id} if self.sign_off else set())

    def compare_videos(self, results: Results) -> None:
        """Makes the comparisons that the video in force still lacks. The title must be locked."""
        if not self.in_force:
            return
        waiting = {job.video_id for job in self.jobs} - set(self.videos)
        others = self.reviewed_videos | set(list(self.videos)[-RECENT_VIDEOS - 1 :])
        for other in others - waiting - {self.in_force.video_id}:
            if (pair := frozenset((self.in_force.video_id, other))) not in self._comparisons:
                self._comparisons[pair] = compare(self.session, results, self.in_force, other, self.videos.get(other))

    def differences(self, first_id: str, second_id: str) -> list[Span]:
        return [] if first_id == second_id else self._comparisons.get(frozenset((first_id, second_id)), EVERYWHERE)

    def _stopping(self, mark: Mark, video_id: str) -> list[Span]:
        """Where it does not carry over. A flash can look different in another encode, and must still be skipped."""
        found = self.differences(mark.video_id, video_id)
        near = found[
            bisect_right(found, mark.start, key=itemgetter(1)) : bisect_left(found, mark.end, key=itemgetter(0))
        ]
        return [span for span in near if mark.verdict != "violent" or span.seconds > FLASH_SECONDS]

    def standing(self, video_id: str) -> list[Mark]:
        """Verdicts given on this video, or on another where it shows the same picture."""

        def bearing() -> Iterator[Mark]:
            for mark in self.marks:
                if found := self._stopping(mark, video_id):
                    yield from map(mark.over, subtract([Span(mark.start, mark.end)], found))
                else:
                    yield mark

        return overlay(bearing())

    def applied(self) -> list[Mark]:
        return self.standing(self.in_force.video_id) if self.in_force else []

    def unapplied(self) -> list[Mark]:
        """Verdicts that stand on other videos, where the one in force shows something else."""
        current = self.in_force.video_id if self.in_force else ""
        pieces: list[Mark] = []
        for other in dict.fromkeys(mark.video_id for mark in self.marks if mark.video_id != current):
            for mark in self.standing(other):
                if mark.video_id == other:
                    whole = [Span(mark.start, mark.end)]
                    pieces += map(mark.over, subtract(whole, subtract(whole, self._stopping(mark, current))))
        return pieces

    def case(self) -> Case:
        standing = self.applied()
        findings = (
            load_analysis(self.session, self.in_force.id).findings(rulings_of(standing)) if self.in_force else None
        )
        unapplied = self.unapplied()
        return Case(
            findings=findings,
            unanalysed=self._why_unanalysed(),
            unapplied_verdicts=len({mark.position for mark in unapplied}),
            unapplied_violence=any(mark.verdict == "violent" for mark in unapplied),
            sign_off=self.sign_off,
            lapse=self._lapse(findings, standing),
        )

    def _why_unanalysed(self) -> Unanalysed | None:
        if job := self.unanalysed:
            return "failed" if job.status == "failed" else "cancelled" if job.status == "cancelled" else "waiting"
        return None

    def _lapse(self, findings: Findings | None, standing: list[Mark]) -> Lapse | None:
        if not (sign_off := self.sign_off):
            return None
        latest = (self.unanalysed or self.analyses[-1]).video_id
        whole = findings and findings.summary.complete  # nobody can tell whether two gaps hide the same
        if sign_off.video_id != latest and (not whole or self.differences(sign_off.video_id, latest)):
            return "another video"
        if any(mark.verdict == "violent" and mark.position > sign_off.last_verdict for mark in standing):
            return "violence marked since"
        return None
