"""Any frame rate as that of a film, so that motion and cuts are measured alike in every copy."""

import math
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import chain, pairwise

from fracas.media.video.frames import Frame, change

FILM_RATE = 24
FAST_SECONDS = 1 / 28  # frames closer than this may have been repeated to reach their rate
MIN_FRAME_SECONDS = 1 / 36
RECENT_FRAMES = 5  # the longest run of repeats, at 120 fps
REPEAT_SHARE, MAX_REPEAT_CHANGE = 0.25, 1.0  # of the recent change; grey levels
HOLD_SECONDS = 0.5
MAX_HOLD_SECONDS = 3600.0  # longer is a jump of the clock


def even_out(frames: Iterable[Frame], max_seconds: float, end: Callable[[], float]) -> Iterator[Frame]:
    """`end` tells, after the last frame, until when that is shown."""
    return _fill_holds(_thin_out(_drop_repeats(frames)), max_seconds, end)


def _drop_repeats(frames: Iterable[Frame]) -> Iterator[Frame]:
    """A picture that stays for several frames of a fast stream is passed on as often as a film would show it."""
    recent: deque[float] = deque([0.0], maxlen=RECENT_FRAMES)
    last, run_start, shown = None, 0.0, 0
    for frame, following in pairwise(chain(frames, [None])):
        assert frame
        repeated = False
        if last and frame.time - last.time < FAST_SECONDS:
            step = change(last.sketch, frame.sketch)
            repeated = step <= min(REPEAT_SHARE * max(recent), MAX_REPEAT_CHANGE)
            recent.append(step)
        if not repeated:
            run_start, shown = frame.time, 0
        if not repeated or not following or following.time - run_start >= (shown + 0.75) / FILM_RATE:
            shown += 1
            yield frame
        last = frame


def _thin_out(frames: Iterable[Frame]) -> Iterator[Frame]:
    """Keep about 30 frames a second at most."""
    kept = -math.inf
    for frame in frames:
        if frame.time - kept >= MIN_FRAME_SECONDS:
            kept = frame.time
            yield frame


def _fill_holds(frames: Iterable[Frame], budget: float, end: Callable[[], float]) -> Iterator[Frame]:
    """Repeat a picture for as long as a player would hold it, up to `budget` seconds in all."""
    last = source = None
    for frame in chain(frames, [None]):
        until = frame.time if frame else end()
        while last and HOLD_SECONDS < until - last.time <= min(MAX_HOLD_SECONDS, budget):
            last = replace(last, time=last.time + HOLD_SECONDS / 2, source=source, starts_shot=False)
            budget -= HOLD_SECONDS / 2
            yield last
        if frame:
            last, source = frame, frame.source  # later stages let go of a frame's source
            yield frame
