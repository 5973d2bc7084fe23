"""The picture at a few dots, four times a second: enough to tell another encode from another edit."""

import math

import cv2
import numpy as np

from fracas.media.spans import Span, merge
from fracas.media.stretches import Stretch
from fracas.settings import Settings
from fracas.signals.base import Meter, Signal, Track

GRID = (16, 9)
TICK_SECONDS = 0.25
GREY_STEP = 2
# Two dots may differ by this many grey levels, plus a share of their picture's contrast.
NOISE_LEVELS, CONTRAST_SHARE = 6, 0.1
MIN_SAME_SECONDS = 1.0  # less than this between two differences is chance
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


class _LikenessMeter(Meter):
    def __init__(self) -> None:
        super().__init__()
        self._open: dict[int, tuple[np.ndarray, float]] = {}  # each tick's weighted sum so far, and its weight

    def see(self, stretch: Stretch) -> None:
        edges = np.array([*(frame.time for frame in stretch.frames), stretch.end]) / TICK_SECONDS
        ticks = np.arange(math.floor(edges[0]), math.ceil(edges[-1]) + 1)
        offsets = np.clip(edges - ticks[:, None], -1, 1)
        weights = np.diff(offsets - offsets * np.abs(offsets) / 2)  # of a triangle, over each frame's time
        sums = np.tensordot(
            weights.astype(np.float32), np.array([frame.grey for frame in stretch.frames], np.float32), 1
        )
        for tick, grey, weight in zip(ticks.tolist(), sums, weights.sum(axis=1), strict=True):
            views, so_far = self._open.get(tick, (0, 0.0))
            self._open[tick] = views + np.array([dots(grey), dots(stretch.bars.crop(grey))]), so_far + weight
        self._close_before(math.floor(edges[-1]))

    def _close_before(self, limit: float) -> None:
        closed = {tick: self._open.pop(tick) for tick in sorted(self._open) if tick < limit}
        means = {tick: total / weight for tick, (total, weight) in closed.items() if weight > 0.001 and tick >= 0}
        if means:
            rows = (np.array(list(means.values())) / GREY_STEP).round().astype(np.int16)
            rows[:, 1] -= rows[:, 0]
            self.keep(TICK_SECONDS * (np.array(list(means))[:, None] + [-0.5, 0.5]), rows.astype(np.uint8))

    def finish(self) -> Track:
        self._close_before(math.inf)
        return super().finish()


def differences(first: Track, second: Track) -> list[Span]:
    """Where two videos show different pictures, or only one shows any."""
    ticks = [(track.spans.mean(axis=1) / TICK_SECONDS).round().astype(int) for track in (first, second)]
    shared, *places = np.intersect1d(*ticks, return_indices=True)
    lone = np.setxor1d(*ticks)
    differing = [lone[~np.isin(lone - 1, shared) & ~np.isin(lone + 1, shared)]]  # an end may move by a frame or two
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
        self._lowest = (self.levels + np.minimum(np.minimum(before, after), self.levels)) // 2
        self._highest = (self.levels + np.maximum(np.maximum(before, after), self.levels)) // 2

    def excess(self, other: "_Samples") -> np.ndarray:
        """(ticks, views): how far the other's furthest dot lies beyond what is tolerated."""
        outside = np.maximum(self._lowest - other.levels, other.levels - self._highest).max(axis=2)
        return outside - tolerance(self.levels)
