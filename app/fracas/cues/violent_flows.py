"""mediaeval2014's low-level motion: Violent Flows (Hassner, Itcher and Kliper-Gross, 2012)."""

from itertools import pairwise
from typing import Literal

import cv2
import numpy as np
from pydantic import PositiveInt

from fracas.cues.base import Arrays, Cue, Signal
from fracas.media.flow import FLOW_SIZE
from fracas.media.stretches import Stretch

WIDTH, HEIGHT = FLOW_SIZE[0] // 4, FLOW_SIZE[1] // 4  # the flow's own resolution
GRID = 4
MIN_CHANGE = 0.01  # pixels; where nothing moves, every change would equal the mean
FROZEN_GREY_LEVELS = 3  # frames that differ by no more anywhere differ only by codec noise


class FlowChanges(Signal):
    """Rows are packed bits: the pixels whose flow magnitude changed by at least the frame's mean change."""

    name = "flow_changes"

    def see(self, stretch: Stretch) -> None:
        movements = stretch.movements
        marks = []
        for before, after in pairwise(movements):
            earlier, later = (np.linalg.norm(each.flow[2::4, 2::4], axis=2) for each in (before, after))
            change = np.abs(later - earlier)
            moving = cv2.absdiff(before.grey, after.grey).max() > FROZEN_GREY_LEVELS
            marks.append(np.packbits((change >= max(change.mean(), MIN_CHANGE)) & moving))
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
