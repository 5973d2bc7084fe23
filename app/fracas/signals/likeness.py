"""The picture at a few dots, four times a second: enough to tell another encode from another edit."""

import math
from dataclasses import astuple

import cv2
import numpy as np

from fracas.media.video.frames import Bars
from fracas.media.video.stretches import Stretch
from fracas.settings import Settings
from fracas.signals.base import Meter, Series, Signal
from fracas.timeline.spans import Span, merge

GRID = (16, 9)
TICK_SECONDS = 0.25
GREY_STEP = 2
# Two dots may differ by this many grey levels, plus shares of their picture's contrast and of its change over time.
NOISE_LEVELS, CONTRAST_SHARE, CHANGE_SHARE = 5, 0.05, 0.35
BAR_SLACK = 0.03  # of the picture; ringing makes bars look narrower
MIN_SAME_SECONDS = 1.0  # less than this between two differences is chance
MAX_FRAME_TICKS = 4  # the reader repeats a picture that is held, so longer is a jump of the clock
OPEN_TICKS = 240  # are held back until the bars are known
BLOCK_TICKS = 4096


class Likeness(Signal):
    """A row is (2, dots): the whole picture, and what cutting its black bars changes, which is mostly nothing.

    Each tick is a mean of the frames around it, so that no frame escapes and the frame rate does not matter.
    """

    name = "likeness"

    def meter(self, settings: Settings) -> Meter:
        return _LikenessMeter()


def dots(grey: np.ndarray) -> np.ndarray:
    return cv2.resize(grey.astype(np.float32), GRID, interpolation=cv2.INTER_AREA).ravel()


def _inside(grey: np.ndarray, bars: Bars) -> np.ndarray:
    """The line next to a bar is partly black, so its neighbour stands in for it."""
    rows, columns = int(bars.horizontal > 0), int(bars.vertical > 0)
    inner = bars.crop(grey)
    inner = inner[rows : len(inner) - rows, columns : inner.shape[1] - columns]
    return np.pad(inner, ((rows, rows), (columns, columns)), "edge")


class _LikenessMeter(Meter):
    def __init__(self) -> None:
        super().__init__()
        self._open: dict[int, tuple[np.ndarray, float]] = {}  # each tick's weighted sum so far, and its weight
        self._bars: dict[int, tuple[float, ...]] = {}  # by tick, around those that are open

    def see(self, stretch: Stretch) -> None:
        edges = np.array([*(frame.time for frame in stretch.frames), stretch.end]) / TICK_SECONDS
        starts, ends = edges[:-1], np.minimum(edges[1:], edges[:-1] + MAX_FRAME_TICKS)
        ticks = np.unique(np.floor(starts)[:, None] + np.arange(MAX_FRAME_TICKS + 2)).astype(int)
        before, after = (np.clip(each - ticks[:, None], -1, 1) for each in (starts, ends))
        weights = (after - after * np.abs(after) / 2) - (before - before * np.abs(before) / 2)  # of a triangle
        greys = np.array([frame.grey for frame in stretch.frames], np.float32)
        sums = np.tensordot(weights.astype(np.float32), greys, 1)
        for tick, grey, weight in zip(ticks.tolist(), sums, weights.sum(axis=1), strict=True):
            total, so_far = self._open.get(tick, (0, 0.0))
            self._open[tick] = total + grey, so_far + weight
            self._bars[tick] = astuple(stretch.bars)
        self._close_before(edges[-1] - OPEN_TICKS)

    def _close_before(self, limit: float) -> None:
        closed = {tick: self._open.pop(tick) for tick in sorted(self._open) if tick < limit}
        means = {tick: total / weight for tick, (total, weight) in closed.items() if weight > 0.001 and tick >= 0}
        if means:
            # A dark scene can pass for wider bars, so the usual ones hold unless the picture plainly opens up.
            usual, own = np.median(list(self._bars.values()), axis=0), np.array([self._bars[tick] for tick in means])
            bars = (Bars(*each) for each in np.where(own < usual - BAR_SLACK, own, usual))
            levels = np.array(
                [(dots(grey), dots(_inside(grey, each))) for grey, each in zip(means.values(), bars, strict=True)]
            )
            self._bars = {tick: each for tick, each in self._bars.items() if tick > max(means) - OPEN_TICKS}
            rows = (levels / GREY_STEP).round().astype(np.int16)
            rows[:, 1] -= rows[:, 0]
            self.keep(TICK_SECONDS * (np.array(list(means))[:, None] + [-0.5, 0.5]), rows.astype(np.uint8))

    def finish(self) -> Series:
        self._close_before(math.inf)
        return super().finish()


def differences(first: Series, second: Series) -> list[Span]:
    """Where two videos show different pictures, or only one shows any."""
    ticks = [(track.spans.mean(axis=1) / TICK_SECONDS).round().astype(int) for track in (first, second)]
    shared, *places = np.intersect1d(*ticks, return_indices=True)
    lone = np.setxor1d(*ticks)
    differing = [lone[np.isin(lone - 1, lone) | np.isin(lone + 1, lone)]]  # an end may move by a frame or two
    for start in range(0, len(shared), BLOCK_TICKS):
        block = slice(start, start + BLOCK_TICKS)
        a, b = (_Samples(track.rows, place[block]) for track, place in zip((first, second), places, strict=True))
        differing.append(shared[block][(np.maximum(a.excess(b), b.excess(a)) > 0).all(axis=1)])
    times = np.concatenate(differing) * TICK_SECONDS
    return merge(
        (Span(max(time - TICK_SECONDS, 0), time + TICK_SECONDS) for time in times.tolist()), within=MIN_SAME_SECONDS
    )


def tolerance(levels: np.ndarray) -> np.ndarray:
    """For pictures whose dots are the last axis."""
    return NOISE_LEVELS + CONTRAST_SHARE * np.ptp(levels, axis=-1)


class _Samples:
    """Grey levels as (ticks, views, dots), with the range that a shift of half a tick could give each."""

    def __init__(self, rows: np.ndarray, places: np.ndarray) -> None:
        before, self.levels, after = (
            GREY_STEP * rows.take(places + step, axis=0, mode="clip").cumsum(axis=1, dtype=np.uint8).astype(np.int16)
            for step in (-1, 0, 1)
        )
        lowest, highest = (each(each(before, after), self.levels) for each in (np.minimum, np.maximum))
        self._lowest, self._highest = (self.levels + lowest) // 2, (self.levels + highest) // 2
        self._change = (highest - lowest).mean(axis=2)

    def excess(self, other: "_Samples") -> np.ndarray:
        """(ticks, views): how far the other's furthest dot lies beyond what is tolerated."""
        outside = np.maximum(self._lowest - other.levels, other.levels - self._highest).max(axis=2)
        return outside - tolerance(self.levels) - CHANGE_SHARE * np.maximum(self._change, other._change)
