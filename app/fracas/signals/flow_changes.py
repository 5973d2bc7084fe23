"""Where the speed of the flow changes."""

from itertools import pairwise

import cv2
import numpy as np
from pydantic import NonNegativeFloat

from fracas.media.video.flow import FLOW_SIZE
from fracas.media.video.stretches import Stretch
from fracas.signals.base import Rows, Spans, StretchSignal

WIDTH, HEIGHT = FLOW_SIZE[0] // 4, FLOW_SIZE[1] // 4  # the flow's own resolution


class FlowChanges(StretchSignal):
    """Rows are packed bits: the pixels whose flow magnitude changed by at least the frame's mean change."""

    name = "flow_changes"
    min_change: NonNegativeFloat = 0.01  # pixels; where nothing moves, every change would equal the mean
    frozen_grey_levels: NonNegativeFloat = 3.0  # frames that differ by no more anywhere differ only by codec noise

    def rows_of(self, stretch: Stretch) -> tuple[Spans, Rows]:
        movements = stretch.movements
        marks = []
        for before, after in pairwise(movements):
            earlier, later = (np.linalg.norm(each.flow[2::4, 2::4], axis=2) for each in (before, after))
            change = np.abs(later - earlier)
            moving = cv2.absdiff(before.grey, after.grey).max() > self.frozen_grey_levels
            marks.append(np.packbits((change >= max(change.mean(), self.min_change)) & moving))
        return [(before.start, after.end) for before, after in pairwise(movements)], marks
