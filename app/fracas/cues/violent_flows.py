"""mediaeval2014's low-level motion: Violent Flows (Hassner, Itcher and Kliper-Gross, 2012)."""

from itertools import pairwise
from typing import Literal

import numpy as np
from pydantic import PositiveInt

from fracas.cues.base import Arrays, Cue, Signal
from fracas.media.flow import FLOW_SIZE
from fracas.media.stretches import Stretch

WIDTH, HEIGHT = FLOW_SIZE[0] // 4, FLOW_SIZE[1] // 4  # the flow's own resolution
GRID = 4
MIN_CHANGE = 0.1  # pixels; a frozen picture's changes are codec noise, and half of them would reach their mean


class FlowChanges(Signal):
    """Rows are packed bits: the pixels whose flow magnitude changed by at least the frame's mean change."""

    name = "flow_changes"

    def see(self, stretch: Stretch) -> None:
        movements = stretch.movements
        speeds = [np.hypot(each.flow[2::4, 2::4, 0], each.flow[2::4, 2::4, 1]) for each in movements]
        changes = [np.abs(after - before) for before, after in pairwise(speeds)]
        marks = [np.packbits(change >= max(change.mean(), MIN_CHANGE)) for change in changes]
        self.keep([(before.start, after.end) for before, after in pairwise(movements)], marks)


class ViolentFlows(Cue):
    """For each cell of a 4x4 grid, the normalised histogram of how often its pixels were marked."""

    signal = FlowChanges
    kind: Literal["violent_flows"]
    bins: PositiveInt = 6

    def describe(self, rows: np.ndarray, learned: Arrays) -> np.ndarray:
        shares = np.unpackbits(rows, axis=1).mean(axis=0)
        cells = shares.reshape(GRID, HEIGHT // GRID, GRID, WIDTH // GRID).swapaxes(1, 2).reshape(GRID**2, -1)
        bins = np.minimum((cells * self.bins).astype(int), self.bins - 1) + self.bins * np.arange(GRID**2)[:, None]
        return np.bincount(bins.ravel(), minlength=GRID**2 * self.bins) / cells.shape[1]
