"""Which verdicts stand on a video. Each stays on the one it was given on, and applies where another is the same."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from math import inf
from operator import attrgetter, itemgetter

from fracas.analysis.ruling import Ruling
from fracas.signals.likeness import TICK_SECONDS
from fracas.timeline.spans import Span, subtract
from fracas.titles.videos import Videos

FLASH_SECONDS = 1.25
START, END = attrgetter("start"), attrgetter("end")
FIRST, SECOND = itemgetter(0), itemgetter(1)


class Verdicts:
    def __init__(self, given: list[Ruling], videos: Videos) -> None:
        """`given` is oldest first."""
        self.given, self._videos = given, videos
        self._standing: dict[str, list[Ruling]] = {}

    def standing(self, video_id: str) -> list[Ruling]:
        if video_id not in self._standing:
            self._standing[video_id] = overlay(self._bearing_on(video_id))
        return self._standing[video_id]

    def applied(self) -> list[Ruling]:
        return self.standing(self._videos.in_force.video_id) if self._videos.in_force else []

    @cached_property
    def unapplied(self) -> list[Ruling]:
        """Verdicts that stand on other videos, where the one in force shows something else."""
        current = self._videos.in_force.video_id if self._videos.in_force else ""
        pieces: list[Ruling] = []
        for other in dict.fromkeys(each.video_id for each in self.given if each.video_id != current):
            for ruling in [] if self._videos.same_picture(other, current) else self.standing(other):
                if ruling.video_id == other and (found := self._differences_in(ruling, current)):
                    carried = subtract([ruling.span], _without_flashes(found) if ruling.verdict == "violent" else found)
                    pieces += map(ruling.over, subtract([ruling.span], carried))
        return pieces

    def unsettled_violence(self) -> list[Ruling]:
        """Violent ones among the unapplied, where the video in force has that time and no verdict of its own."""
        in_force = self._videos.in_force
        duration = self._videos.analysis_of(in_force.job_id).duration if in_force else inf
        violent = [each for each in self.unapplied if each.verdict == "violent"]
        judged = [each.span for each in self.applied()] if violent else []
        return [each.over(part) for each in violent for part in subtract([each.span], [*judged, Span(duration, inf)])]

    def _bearing_on(self, video_id: str) -> Iterator[Ruling]:
        for ruling in self.given:
            if ruling.video_id == video_id or not (found := self._differences_in(ruling, video_id)):
                yield ruling
                continue
            # In a flash it clears nothing and plays nothing down, but still undoes earlier verdicts.
            cautious = replace(
                ruling,
                verdict="violent" if ruling.verdict == "violent" else None,
                severity="strong" if ruling.severity == "strong" else None,
            )
            yield from map(cautious.over, subtract([ruling.span], _without_flashes(found)))
            if cautious != ruling:
                yield from map(ruling.over, subtract([ruling.span], found))

    def _differences_in(self, ruling: Ruling, video_id: str) -> list[Span]:
        found = self._videos.differences(ruling.video_id, video_id)
        first = bisect_right(found, ruling.start, key=SECOND)
        return found[first : bisect_left(found, ruling.end, key=FIRST)]


def overlay(rulings: Iterable[Ruling]) -> list[Ruling]:
    """What is left in sight when each is laid over those before it, in time order."""
    visible: list[tuple[float, float, Ruling]] = []
    for ruling in rulings:
        start, end = ruling.start, ruling.end
        first, last = bisect_right(visible, start, key=SECOND), bisect_left(visible, end, key=FIRST)
        pieces = [(start, end, ruling)] if ruling.verdict else []
        if kept := [(max(a, start), min(b, end), each) for a, b, each in visible[first:last] if keeps(ruling, each)]:
            rest = subtract([ruling.span], (Span(a, b) for a, b, _ in kept))
            pieces = sorted([*kept, *((a, b, ruling) for a, b in rest)], key=FIRST)
        if first < last and visible[first][0] < start:
            pieces.insert(0, (visible[first][0], start, visible[first][2]))
        if first < last and visible[last - 1][1] > end:
            pieces.append((end, *visible[last - 1][1:]))
        visible[first:last] = pieces
    return [
        each if (start, end) == (each.start, each.end) else each.over(Span(start, end)) for start, end, each in visible
    ]


def keeps(later: Ruling, earlier: Ruling) -> bool:
    """Agreeing that something is violent does not take back that it is strong."""
    return earlier.severity == "strong" and later.verdict == "violent" and not later.severity


def within(standing: list[Ruling], span: Span) -> list[Ruling]:
    """The pieces that lie in the span."""
    touching = standing[bisect_right(standing, span.start, key=END) : bisect_left(standing, span.end, key=START)]
    return [each.over(Span(max(each.start, span.start), min(each.end, span.end))) for each in touching]


def _without_flashes(differences: list[Span]) -> list[Span]:
    """A flash can look different in another encode, and violence must still be skipped there and at the edges."""
    return [
        Span(start and start + TICK_SECONDS, end - TICK_SECONDS)
        for start, end in differences
        if end - start > FLASH_SECONDS
    ]
