"""Telling a held picture from a lost one. Their timestamps are the same, so the pictures around must decide."""

from array import array
from bisect import bisect_left
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from fracas.media.video.frame_rate import MAX_HOLD_SECONDS
from fracas.media.video.frames import Frame
from fracas.timeline.gaps import MIN_GAP_SECONDS
from fracas.timeline.spans import Span

REACH = 5  # steps on each side of a pause
LATE = 1.5  # times the usual step
CHANGED_GREY_LEVELS = 1.0
WIDE_SHARE = 0.03  # of the picture; a pointer or typing changes less
SCREEN_SHARE = 0.8  # of the steps, that are not wide
RUN_SECONDS = 2.0  # longer than most scrolling or a slide's transition
SNAP_GREY_LEVELS = 3.0
RARE_SHARE = 0.001  # of the steps


@dataclass(frozen=True)
class Pause:
    span: Span
    held: bool  # shown as its maker meant, as far as the picture can tell
    smeared: bool  # what follows seems to be painted over a stale picture


class PictureLog:
    """When each frame came, and how it differed from the one before."""

    def __init__(self) -> None:
        self.key_times: list[float] = []
        self._times, self._changes, self._changed_shares = array("d"), array("f"), array("f")
        self._last: np.ndarray | None = None

    def add(self, frame: Frame, *, key: bool) -> None:
        self._times.append(frame.time)
        if key:
            self.key_times.append(frame.time)
        if self._last is not None:
            difference = cv2.absdiff(frame.sketch, self._last)
            self._changes.append(cv2.mean(difference)[0])
            self._changed_shares.append(np.count_nonzero(difference >= CHANGED_GREY_LEVELS) / difference.size)
        self._last = frame.sketch

    def next_key_time(self, time: float, end: float) -> float:
        """Pictures after a loss are smeared until the next key frame, or the end."""
        index = bisect_left(self.key_times, time)
        return self.key_times[index] if index < len(self.key_times) else end

    def pauses(self) -> tuple[list[Pause], bool]:
        """Where a frame came late, and whether holding pictures is this stream's habit."""
        if not self._changes:
            return [], False
        times, changes, shares = map(np.array, (self._times, self._changes, self._changed_shares))
        steps = np.diff(times)
        before, after = _medians(steps, np.inf)
        usual = np.where((usual := np.minimum(before, after)) < MIN_GAP_SECONDS, usual, 0)
        long = steps - usual >= MIN_GAP_SECONDS
        short = ~long & (steps >= LATE * np.maximum(before, after))
        activity = np.maximum(*_medians(changes, 0))
        seamless = changes <= LATE * activity + CHANGED_GREY_LEVELS / 2
        key = np.isin(times[1:], self.key_times)
        held, habit = _judge(times, shares, long, seamless, key)
        held = np.where(long, held, habit)

        # A picture that has lost its past snaps back at the next key frame. So does a cut, so holes must be rare.
        snaps = np.append((changes > LATE * activity + SNAP_GREY_LEVELS)[key], True)
        smeared = np.where(long, seamless, snaps[np.cumsum(key)] & (short.sum() <= max(RARE_SHARE * len(steps), REACH)))
        starts = times[:-1] + np.where(long, usual, np.maximum(before, after))
        return [
            Pause(Span(float(starts[step]), float(times[step + 1])), bool(held[step]), smeared[step] and not key[step])
            for step in np.flatnonzero(long | short)
        ], habit


def _judge(
    times: np.ndarray, shares: np.ndarray, long: np.ndarray, seamless: np.ndarray, key: np.ndarray
) -> tuple[np.ndarray, bool]:
    """Which of the long steps are holds, and whether most are. Arrays have a value for each step between frames."""
    steps, places = np.diff(times), np.flatnonzero(long)
    if not len(places):
        return long, False
    steady_before, steady_after = (median < MIN_GAP_SECONDS for median in _medians(steps, np.inf))
    wide_before, wide_after = (median >= WIDE_SHARE for median in _medians(np.where(long, 0, shares), 0))
    moving_before, moving_after = steady_before & wide_before, steady_after & wide_after
    run_before = np.zeros_like(steps)
    run_before[places] = times[places] - times[[0, *places[:-1] + 1]]

    screen = long.all() or np.mean(shares[~long] < WIDE_SHARE) >= SCREEN_SHARE
    mostly_paused = len(places) > 1 and steps[long].sum() > steps[~long].sum()
    in_bursts = mostly_paused and np.median(run_before[places]) < RUN_SECONDS
    slide = (run_before < MIN_GAP_SECONDS / 2) & ~moving_after
    resumes = seamless & (screen | (in_bursts & ~key))
    looks_held = slide | resumes | (screen and in_bursts)
    habit = bool(looks_held[long].mean() > 0.5)

    was_film = (run_before >= RUN_SECONDS) & (not screen)
    interrupted = (moving_before & moving_after & ~seamless) | (was_film & ~resumes)
    held = (looks_held | habit) & ~interrupted & (steps <= MAX_HOLD_SECONDS)
    for place in places[places > 0]:  # lone frames that survive in a hole are no slides
        held[place] &= held[place - 1] or not long[place - 1]
    return held, bool(held[long].mean() > 0.5)


def _medians(values: np.ndarray, outside: float) -> tuple[np.ndarray, np.ndarray]:
    """Of the REACH values before each one, and of those after it."""
    padded = np.pad(values.astype(np.float32), REACH, constant_values=outside)
    medians = np.sort(sliding_window_view(padded, REACH))[:, REACH // 2]
    return medians[: len(values)], medians[REACH + 1 :]
