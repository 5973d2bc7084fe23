"""A period's segments as runs that can each be decoded as one file, and the holes between them."""

from collections.abc import Generator, Iterator
from contextlib import closing
from dataclasses import dataclass

from more_itertools import peekable

from fracas.media.adaptive.ladder import MissingPartError, Part, Period, Segment, SegmentSource
from fracas.media.adaptive.probe import ProbedSegment, probe, without_index
from fracas.settings import Settings
from fracas.timeline.gaps import MIN_GAP_SECONDS

ROUNDING_SECONDS = 0.05  # beyond the half second by which an old playlist may round


@dataclass(frozen=True)
class Hole:
    seconds: float
    cause: str


class Run:
    """It takes its segments from the period as the demuxer asks for them."""

    def __init__(
        self, items: "peekable[tuple[Segment, ProbedSegment | Hole]]", period: Period, final: Segment | None
    ) -> None:
        self._items, self._period, self._final = items, period, final
        self.segment, probed_segment = next(items)
        assert isinstance(probed_segment, ProbedSegment)
        self.opening = self.last = probed_segment
        self.taken = [
            (self.segment, 0.0, probed_segment.first, probed_segment.seconds)
        ]  # each with its start within the run

    @property
    def is_short(self) -> bool:
        """Whether its last segment so far holds less than the manifest states."""
        held = self.last.longest if self.segment is self._final else self.last.seconds  # sound may outlast a film
        return self._period.exact and self.segment.seconds - held > MIN_GAP_SECONDS + ROUNDING_SECONDS

    def contents(self) -> Iterator[bytes]:
        yield from (self.opening.header, self.opening.content)
        while self._items and not self.is_short and isinstance(probed_segment := self._items.peek()[1], ProbedSegment):
            if (probed_segment.header, probed_segment.streams) != (
                self.last.header,
                self.last.streams,
            ) or self._jumps_to(probed_segment):
                break
            (self.segment, _), self.last = next(self._items), probed_segment
            _, start, _, seconds = self.taken[-1]
            stamped = probed_segment.stamp is not None and self.opening.stamp is not None
            start = (probed_segment.stamp or 0) - (self.opening.stamp or 0) if stamped else start + seconds
            self.taken.append((self.segment, start, probed_segment.first, probed_segment.seconds))
            yield probed_segment.content

    def _jumps_to(self, probed_segment: ProbedSegment) -> bool:
        if probed_segment.stamp is None or self.last.stamp is None:
            return False
        return (
            probed_segment.stamp <= self.last.stamp
            or probed_segment.stamp - self.last.stamp - self.last.seconds >= MIN_GAP_SECONDS
        )


def runs_of(
    period: Period, final: Segment | None, kind: str, source: SegmentSource, settings: Settings
) -> Generator[Run | Hole, None, None]:
    """`final` is the whole video's last segment. Each run must be read before the next is asked for."""
    headers: dict[Part | None, bytes | MissingPartError] = {None: b""}

    def probed(segment: Segment) -> ProbedSegment | Hole:
        content = next(fetched) if segment.part else MissingPartError("the manifest has a hole")
        if segment.header and segment.header not in headers:
            try:
                headers[segment.header] = without_index(source.fetch(segment.header))
            except MissingPartError as error:
                headers[segment.header] = MissingPartError(f"its header is missing: {error}")
        header = headers[segment.header]
        if isinstance(header, bytes) and isinstance(content, bytes):
            try:
                return probe(header, content, kind, settings)
            except MissingPartError as error:
                content = error
        return Hole(segment.seconds, str(content if isinstance(header, bytes) else header))

    with closing(source.fetch_ahead([each.part for each in period.segments if each.part])) as fetched:
        items = peekable((segment, probed(segment)) for segment in period.segments)
        while items:
            if isinstance(item := items.peek()[1], Hole):
                next(items)
                yield item
            else:
                yield Run(items, period, final)
