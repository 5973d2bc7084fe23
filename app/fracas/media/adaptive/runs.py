"""A period's segments as runs that can each be decoded as one file, and the holes between them.

Timestamps say what follows what. The lengths that a manifest states are often only estimates.
"""

from collections.abc import Generator, Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from typing import NamedTuple

from more_itertools import peekable

from fracas.errors import EncryptedError, RetryableError
from fracas.media.adaptive.ladder import MissingPartError, Part, Period, Segment, SegmentSource
from fracas.media.adaptive.loader import Loaded, SegmentLoader
from fracas.media.adaptive.probe import ProbedSegment, probe
from fracas.settings import Settings
from fracas.timeline.gaps import MIN_GAP_SECONDS

SLACK_SECONDS = 0.55  # an old playlist rounds to whole seconds


@dataclass(frozen=True)
class Hole:
    seconds: float
    cause: str


class Taken(NamedTuple):
    segment: Segment
    after: float  # its start within the run
    first: float  # its own first timestamp
    seconds: float


class Run:
    """It takes its segments from the period as the demuxer asks for them."""

    def __init__(self, items: "peekable[tuple[Segment, ProbedSegment | Hole]]", period: Period) -> None:
        self._items, self._period = items, period
        self.segment, probed = next(items)
        assert isinstance(probed, ProbedSegment)
        self.opening = self.last = probed
        self.taken = [Taken(self.segment, 0.0, probed.first, probed.seconds)]

    def contents(self) -> Iterator[bytes]:
        yield from (self.opening.header, self.opening.content)
        while (following := self._following()) and self._goes_on_to(following):
            (self.segment, _), self.last = next(self._items), following
            after = self.taken[-1].after + self.taken[-1].seconds
            if following.stamp is not None and self.opening.stamp is not None:
                after = following.stamp - self.opening.stamp
            self.taken.append(Taken(self.segment, after, following.first, following.seconds))
            yield following.content

    def shortfall(self) -> float:
        """By how much it ends before the manifest says, where no later timestamp can tell. Call it when it is read."""
        following, last = self._following(), self.last
        if not self._period.exact or (following and (following.stamp or 0) > (last.stamp or float("inf"))):
            return 0.0
        in_all = sum(each.segment.seconds for each in self.taken) - self.taken[-1].after - last.longest
        seconds = in_all if last.stamp is None else min(in_all, self.segment.seconds - last.longest)
        return seconds if seconds > SLACK_SECONDS else 0.0

    def _following(self) -> ProbedSegment | None:
        return item if self._items and isinstance(item := self._items.peek()[1], ProbedSegment) else None

    def _goes_on_to(self, following: ProbedSegment) -> bool:
        last = self.last
        if (following.header, following.streams) != (last.header, last.streams):
            return False
        if following.stamp is None or last.stamp is None:
            return True
        step = following.stamp - last.stamp
        # A TS does not say how long a picture is held, so such a pause is left to be judged as it would be in a file.
        may_be_held = last.may_hold_picture and step <= max(self.segment.seconds, last.longest) + SLACK_SECONDS
        overlaps = step <= last.seconds - MIN_GAP_SECONDS and not (last.lacks_picture or following.lacks_picture)
        return step > 0 and not overlaps and (step - last.seconds < MIN_GAP_SECONDS or may_be_held)


def runs_of(period: Period, kind: str, source: SegmentSource, settings: Settings) -> Generator[Run | Hole, None, None]:
    """Each run must be read before the next is asked for."""
    loader, seen = SegmentLoader(source), dict[bytes, Part | None]()

    def probed(segment: Segment, loaded: Loaded | MissingPartError) -> ProbedSegment | Hole:
        try:
            if isinstance(loaded, MissingPartError):
                raise loaded
            found = probe(*loaded, kind, settings, with_sound=period.with_sound)
        except MissingPartError as error:
            return Hole(segment.seconds or MIN_GAP_SECONDS, str(error))
        is_copy = found.stamp is not None and seen.setdefault(found.digest, segment.part) != segment.part
        return Hole(segment.seconds, "it is a copy of another") if is_copy else found

    def first_usable(segment: Segment, loaded: Loaded | MissingPartError) -> tuple[Segment, ProbedSegment | Hole]:
        found = probed(segment, loaded)
        for backup in segment.backups if isinstance(found, Hole) else ():
            if isinstance(other := probed(backup, *loader.load_ahead([backup])), ProbedSegment):
                return backup, other
        return segment, found

    def all_usable(segments: list[Segment]) -> Generator[tuple[Segment, ProbedSegment | Hole], None, None]:
        """A server that fails outright is left for its backup, as a player would leave it."""
        with closing(loader.load_ahead(segments)) as loaded:
            for number, segment in enumerate(segments):
                try:
                    item = first_usable(segment, next(loaded))
                except (RetryableError, EncryptedError):
                    if not segment.backups:
                        raise
                    yield from all_usable(
                        [replace(each.backups[0], backups=each.backups[1:]) for each in segments[number:]]
                    )
                    return
                yield item

    with closing(all_usable(period.segments)) as usable:
        items = peekable(usable)
        while items:
            segment, item = items.peek()
            if isinstance(item, ProbedSegment) and not item.lacks_picture:
                yield Run(items, period)
            else:
                next(items)
                yield item if isinstance(item, Hole) else Hole(segment.seconds, "it holds no picture")
