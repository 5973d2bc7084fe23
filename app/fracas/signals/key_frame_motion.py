"""Block motion vectors around each stretch's most abrupt frame."""

from itertools import pairwise, product

import cv2
import numpy as np
from pydantic import Field, NonNegativeFloat

from fracas.media.video.stretches import Stretch
from fracas.signals.base import Rows, Spans, StretchSignal

FRAME_SECONDS = 0.04


class KeyFrameMotion(StretchSignal):
    """One row a stretch, for the frame after which the picture changes most.

    Rows: pixels moved per 40 ms from the frame before and to the frame after, and the size of that change.
    """

    name = "key_frame_motion"
    block: int = Field(4, ge=2, le=16)  # pixels of the small grey frame
    reach: int = Field(3, ge=1, le=16)
    shift_cost: NonNegativeFloat = 2.0  # grey levels per pixel moved: a block without detail stays put

    def rows_of(self, stretch: Stretch) -> tuple[Spans, Rows]:
        frames = stretch.frames
        changes = [cv2.norm(a.grey, b.grey, cv2.NORM_L1) for a, b in pairwise(frames)] or [0.0]
        index = 1 + int(np.argmax(changes[1:])) if len(changes) > 1 else 0
        key = frames[index]
        speeds = [
            self.mean_block_motion(stretch.grey(key), stretch.grey(other))
            * (FRAME_SECONDS / abs(other.time - key.time))
            for other in frames[max(index - 1, 0) : index + 2]
            if other is not key
        ] or [0.0]
        return [(stretch.start, stretch.end)], [np.array([speeds[0], speeds[-1], changes[index]], np.float32)]

    def mean_block_motion(self, key: np.ndarray, other: np.ndarray) -> float:
        """The mean length, in pixels, of the shifts at which each block of `key` best matches `other`."""
        shifts = np.array(list(product(range(-self.reach, self.reach + 1), repeat=2)))
        lengths = np.hypot(*shifts.T)
        rows, columns = key.shape[0] // self.block, key.shape[1] // self.block
        height, width = rows * self.block, columns * self.block
        blocks = key[:height, :width].astype(np.float32)
        padded = np.pad(other, self.reach, mode="edge").astype(np.float32)
        differences = (cv2.absdiff(blocks, padded[y : y + height, x : x + width]) for y, x in shifts + self.reach)
        costs = np.array([cv2.resize(each, (columns, rows), interpolation=cv2.INTER_AREA) for each in differences])
        return float(lengths[(costs + self.shift_cost * lengths[:, None, None]).argmin(axis=0)].mean())
