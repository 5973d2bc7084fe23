"""All that is stored of one title, read together: which analysis is in force, and which verdicts stand on what."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from functools import cached_property
from operator import itemgetter

import sqlalchemy as sa
from sqlalchemy.orm import Session

from fracas.media.spans import Span, merge, subtract
from fracas.signals.likeness import TICK_SECONDS
from fracas.storage.results import Results
from fracas.storage.tables import JobRow, TitleRow
from fracas.titles.comparisons import EVERYWHERE, Comparisons, compare, comparisons_of, save_comparison
from fracas.titles.decisions import Case, Lapse, SignOff, Unanalysed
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
        self.sign_offs = [SignOff.model_validate(each) for each in title.sign_offs or []]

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
        return {mark.video_id for mark in self.marks} | {each.video_id for each in self.sign_offs}

    def compare_videos(self, results: Results) -> None:
        """Makes the comparisons that the video in force still lacks. The title must be locked."""
        if not self.in_force:
            return
        waiting = {job.video_id for job in self.jobs} - set(self.videos)
        others = self.reviewed_videos | set(list(self.videos)[-RECENT_VIDEOS - 1 :])
        current = self.in_force.video_id
        for other in sorted(others - waiting - {current}, key=lambda each: each not in self.videos):
            if (pair := frozenset((current, other))) not in self._comparisons:
                found = compare(self.session, results, self.in_force, other, self.videos.get(other))
                if found is None:  # a video that was compared with both can still tell
                    ways = (merge(self.differences(other, by) + self.differences(by, current)) for by in self.videos)
                    found = min(ways, key=lambda spans: sum(span.seconds for span in spans))
                save_comparison(self.session, self.in_force, other, found)
                self._comparisons[pair] = found

    def differences(self, first_id: str, second_id: str) -> list[Span]:
        return [] if first_id == second_id else self._comparisons.get(frozenset((first_id, second_id)), EVERYWHERE)

    def _differences_in(self, mark: Mark, video_id: str) -> list[Span]:
        found = self.differences(mark.video_id, video_id)
        first = bisect_right(found, mark.start, key=itemgetter(1))
        return found[first : bisect_left(found, mark.end, key=itemgetter(0))]

    def standing(self, video_id: str) -> list[Mark]:
        """Verdicts given on this video, or on another where it shows the same picture."""

        def bearing() -> Iterator[Mark]:
            for mark in self.marks:
                if mark.video_id == video_id:
                    yield mark
                    continue
                whole, found = [Span(mark.start, mark.end)], self._differences_in(mark, video_id)
                flashless = subtract(whole, _without_flashes(found))
                if mark.verdict == "nonviolent":  # in a flash it clears nothing, but still undoes earlier verdicts
                    yield from map(mark._replace(verdict=None).over, flashless)
                yield from map(mark.over, subtract(whole, found) if mark.verdict == "nonviolent" else flashless)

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
                    whole, found = [Span(mark.start, mark.end)], self._differences_in(mark, current)
                    carried = subtract(whole, _without_flashes(found) if mark.verdict == "violent" else found)
                    pieces += map(mark.over, subtract(whole, carried))
        return pieces

    def case(self) -> Case:
        standing = self.applied()
        findings = load_analysis(self.session, self.in_force).findings(rulings_of(standing)) if self.in_force else None
        unapplied, holding = self.unapplied(), self.sign_offs_that_hold()
        sign_off = next(reversed(holding or self.sign_offs), None)
        return Case(
            findings=findings,
            unanalysed=self._why_unanalysed(),
            unapplied_verdicts=len({mark.position for mark in unapplied}),
            unapplied_violence=any(mark.verdict == "violent" for mark in unapplied),
            sign_off=sign_off,
            lapse=_lapse(sign_off, bool(holding), standing) if sign_off else None,
        )

    def _why_unanalysed(self) -> Unanalysed | None:
        if job := self.unanalysed:
            return "failed" if job.status == "failed" else "cancelled" if job.status == "cancelled" else "waiting"
        return None

    def sign_offs_that_hold(self) -> list[SignOff]:
        """Of the latest video, or of the same picture. Nobody can tell whether two gaps hide the same."""
        latest = self.unanalysed or self.analyses[-1]
        whole = latest.summary and latest.summary["complete"]
        return [
            each
            for each in self.sign_offs
            if each.video_id == latest.video_id or (whole and not self.differences(each.video_id, latest.video_id))
        ]


def _lapse(sign_off: SignOff, holds: bool, standing: list[Mark]) -> Lapse | None:
    if not holds:
        return "another video"
    since = (mark for mark in standing if mark.position > sign_off.last_verdict)
    return "violence marked since" if any(mark.verdict == "violent" for mark in since) else None


def _without_flashes(differences: list[Span]) -> list[Span]:
    """A flash can look different in another encode, and violence must still be skipped there and at the edges."""
    return [
        Span(start and start + TICK_SECONDS, end - TICK_SECONDS)
        for start, end in differences
        if end - start > FLASH_SECONDS
    ]
