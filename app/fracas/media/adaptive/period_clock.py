"""Where a period's runs lie on the player's clock: by their timestamps, as long as those fit the manifest."""

from dataclasses import dataclass

from fracas.media.adaptive.ladder import Period
from fracas.media.adaptive.runs import Run
from fracas.media.video.frame_rate import MAX_HOLD_SECONDS
from fracas.timeline.gaps import MIN_GAP_SECONDS
from fracas.timeline.spans import Span

MAX_SLIP_SECONDS = 3.0  # beyond it, the timestamps are on another clock
TS_WRAP_SECONDS = 2**33 / 90_000


@dataclass(frozen=True)
class Position:
    start: float
    due: float  # it follows the runs before without a hole if it starts here
    stray: Span | None = None  # what does not belong where the manifest has it


class PeriodClock:
    def __init__(self, period: Period, offset: float | None) -> None:
        """`offset` is what the manifest or the picture says it should be."""
        self._period, self._expected = period, offset
        self.offset: float | None = None  # from the timestamps to the player's clock
        self._since = 0.0  # when that was taken up
        self.restarted = False

    def place(self, run: Run, due: float, played_to: float) -> Position:
        stamp, slip = run.opening.stamp, max(MAX_SLIP_SECONDS, 0 if self._period.exact else run.segment.seconds)
        if stamp is None:
            return Position(due, due)
        if self.offset is None:
            fits = self._expected is not None and abs(stamp + self._expected - due) <= slip
            offset = self._expected if fits and self._expected is not None else due + run.opening.lead - stamp
            self._take_up(offset, due)
            self._expected = offset if self._expected is None else self._expected
            return Position(stamp + offset, due + min(run.opening.lead, MAX_SLIP_SECONDS))

        earliest, latest = played_to - MIN_GAP_SECONDS, due + slip
        if (
            self._expected is not None
            and self._expected != self.offset
            and earliest <= stamp + self._expected <= latest
        ):
            stray = Span(self._since, due)
            self._take_up(self._expected, due)
            return Position(stamp + self._expected, due, stray)
        if self._period.start is None:  # a playlist may leave segments out
            latest = due + MAX_HOLD_SECONDS
        for wraps in (0, 1, -1):
            if earliest <= (start := stamp + self.offset + wraps * TS_WRAP_SECONDS) <= latest:
                self.offset = start - stamp if wraps else self.offset
                return Position(start, due)
        self._take_up(due - stamp, due)
        # HLS players go on through a clock that starts again, though the playlist should have marked that.
        self.restarted = True
        return Position(due, due, None if self._period.start is None else Span(due, due + run.segment.seconds))

    def _take_up(self, offset: float, since: float) -> None:
        self.offset, self._since = offset, since
