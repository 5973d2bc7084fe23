"""mm2013's motion: block motion vectors around the key frame."""

from itertools import product
from typing import Literal

import cv2
import numpy as np

from fracas.cues.base import Arrays, Cue, Signal
from fracas.media.stretches import Stretch

BLOCK, REACH = 8, 6  # pixels of the small grey frame
SHIFTS = np.array(list(product(range(-REACH, REACH + 1), repeat=2)))
LENGTHS = np.hypot(*SHIFTS.T)
SHIFT_COST = 0.1  # grey levels per pixel moved: a block without detail stays put
FRAME_SECONDS = 0.04


def mean_block_motion(key: np.ndarray, other: np.ndarray) -> float:
    """The mean length, in pixels, of the shifts at which each block of `key` best matches `other`."""
    rows, columns = key.shape[0] // BLOCK, key.shape[1] // BLOCK
    height, width = rows * BLOCK, columns * BLOCK
    blocks, padded = key[:height, :width].astype(np.float32), np.pad(other, REACH, mode="edge").astype(np.float32)
    differences = (cv2.absdiff(blocks, padded[y : y + height, x : x + width]) for y, x in SHIFTS + REACH)
    costs = np.array([cv2.resize(each, (columns, rows), interpolation=cv2.INTER_AREA) for each in differences])
    return float(LENGTHS[(costs + SHIFT_COST * LENGTHS[:, None, None]).argmin(axis=0)].mean())


class KeyFrameMotion(Signal):
    """One row a stretch: pixels moved per 40 ms, from the frame before its middle frame and to the one after."""

    name = "key_frame_motion"

    def see(self, stretch: Stretch) -> None:
        middle = len(stretch.frames) // 2
        key = stretch.frames[middle]
        speeds = [
            mean_block_motion(stretch.bars.crop(key.grey), stretch.bars.crop(other.grey))
            * (FRAME_SECONDS / abs(other.time - key.time))
            for other in stretch.frames[max(middle - 1, 0) : middle + 2]
            if other is not key
        ] or [0.0]
        self.keep([(stretch.start, stretch.end)], [np.array([speeds[0], speeds[-1]], np.float32)])


class BlockMotion(Cue):
    """The two magnitudes at the window's middle, on a log scale."""

    signal = KeyFrameMotion
    kind: Literal["block_motion"]

    def describe(self, rows: np.ndarray, learned: Arrays) -> np.ndarray:
        return np.log(rows[len(rows) // 2] + 0.05)
