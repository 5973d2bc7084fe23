"""Keeping each stream's time, and what its decoder refused."""

from dataclasses import dataclass, field

from fracas.timeline.gaps import MIN_GAP_SECONDS
from fracas.timeline.spans import Span

MAX_DRIFT_SECONDS = 0.1
MIN_STEP_SECONDS = 1e-4  # between frames whose timestamps stand still or go back a little


@dataclass
class StreamClock:
    """Places one stream's frames on the player's clock."""

    unit: float  # seconds per tick of its timestamps
    indexed: float = 0.0  # its length by an index of every frame, if the file has one
    first: float | None = None
    end: float = 0.0  # of the last decoded frame
    length: float = 0.0  # of all decoded frames, without the time between them
    first_packet: float | None = None
    last_packet: float = 0.0
    restarted: bool = False
    holes: list[Span] = field(default_factory=list)  # time that passed beyond the frames' durations
    refused: list[Span] = field(default_factory=list)
    _shift: float = 0.0
    _previous: float = -1.0
    _filled_to: float = 0.0

    def saw_packet(self, stamp: float) -> None:
        if self.first_packet is None:
            self.first_packet = max(stamp, 0.0)
        self.last_packet = stamp + self._shift

    def place(self, stamp: float | None, duration: float) -> float:
        time = self.end if stamp is None else stamp + self._shift
        if self.first is None:
            time = self.first = self._filled_to = max(time, 0.0)
        elif time < self._previous - MIN_GAP_SECONDS:  # joined recordings start their clocks again
            self._shift += self.end - time
            time, self.restarted = self.end, True
        time = max(time, self._previous + MIN_STEP_SECONDS)
        if time - self._filled_to > MAX_DRIFT_SECONDS:  # at one stroke, or in many small steps
            self.holes.append(Span(self._filled_to, time))
        if abs(time - self._filled_to) > MAX_DRIFT_SECONDS:
            self._filled_to = time
        self._filled_to += duration
        self._previous, self.end = time, time + duration
        self.length += min(duration, MIN_GAP_SECONDS)  # some formats stretch a frame over the hole that follows it
        return time
