"""Keeping each stream's time, and telling lost stretches from a variable frame rate."""

from bisect import bisect_left
from dataclasses import dataclass, field

from fracas.media.spans import Span, merge

MIN_GAP_SECONDS = 0.5
# Packets are reordered and interleaved, so a sign of damage shows up this far from its jump.
DAMAGE_REACH_SECONDS = 2.0


@dataclass(frozen=True)
class Gap:
    start: float
    end: float
    reason: str


@dataclass
class StreamClock:
    """Places one stream's frames on the player's clock and remembers what it could not place."""

    unit: float = 0.0  # seconds per tick of its timestamps
    end: float = 0.0  # of the last decoded frame
    first: float | None = None
    first_packet: float | None = None
    last_packet: float = 0.0
    failed: bool = False
    shift: float = 0.0
    previous: float = -1.0
    jumps: list[Span] = field(default_factory=list)
    key_times: list[float] = field(default_factory=list)
    key_packet_times: list[float] = field(default_factory=list)

    def saw_packet(self, time: float, *, key: bool) -> None:
        if self.first_packet is None:
            self.first_packet = max(time, 0.0)
        self.last_packet = time + self.shift
        if key:
            self.key_packet_times.append(self.last_packet)

    def place(self, stamp: float | None, duration: float) -> float:
        time = self.end if stamp is None else stamp + self.shift
        if self.first is None:
            time = self.first = max(time, 0.0)
        elif time < self.previous - MIN_GAP_SECONDS:  # joined recordings start their clocks again
            self.shift += self.end - time
            time = self.end
        elif time - self.end >= MIN_GAP_SECONDS:
            self.jumps.append(Span(self.end, time))
        time = max(time, self.previous + 1e-4)
        self.previous, self.end = time, time + duration
        return time

    def next_key_time(self, time: float) -> float:
        """Pictures after a loss are smeared until the next key frame."""
        index = bisect_left(self.key_times, time)
        return self.key_times[index] if index < len(self.key_times) else self.end


def lost_spans(clock: StreamClock, other: StreamClock, damage: list[float], *, trust_jumps: bool) -> list[Span]:
    """Where a stream has content that was not decoded. `damage` holds the times of signs of damage, sorted."""
    if clock.first_packet is None and not clock.failed:
        return []
    begins = clock.first_packet or 0.0
    if clock.first is None:
        return [Span(begins, max(clock.last_packet, other.end, begins + MIN_GAP_SECONDS))]

    def damaged(span: Span) -> bool:
        index = bisect_left(damage, span.start - DAMAGE_REACH_SECONDS)
        return index < len(damage) and damage[index] <= span.end + DAMAGE_REACH_SECONDS

    def shared(span: Span) -> bool:
        index = bisect_left(other.jumps, span.start + MIN_GAP_SECONDS, key=lambda jump: jump.end)
        return index < len(other.jumps) and other.jumps[index].start <= span.end - MIN_GAP_SECONDS

    lost = []
    for jump in clock.jumps:
        if not trust_jumps or damaged(jump):
            lost.append(Span(jump.start, clock.next_key_time(jump.end) if clock.key_times else jump.end))
        elif shared(jump):
            lost.append(jump)
    for time in clock.key_packet_times:  # without its key frame, all up to the next is painted over an old picture
        smeared = Span(max(time, 0.0), clock.next_key_time(time - MIN_GAP_SECONDS / 2))
        if smeared.seconds >= MIN_GAP_SECONDS and damaged(Span(time, time)):
            lost.append(smeared)
    before, after = Span(0.0, clock.first), Span(clock.end, other.end)
    edges = [Span(begins, clock.first), Span(clock.end, clock.last_packet)]
    edges += [edge for edge in (before, after) if damaged(edge)]
    return merge(lost + [edge for edge in edges if edge.seconds >= MIN_GAP_SECONDS])
