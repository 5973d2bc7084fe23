"""mm2013's motion: block motion vectors around the key frame."""

from itertools import pairwise, product
from typing import Literal

import cv2
import numpy as np

from fracas.cues.base import Arrays, Cue, Signal
from fracas.media.stretches import Stretch

BLOCK, REACH = 4, 3  # pixels of the small grey frame
SHIFTS = np.array(list(product(range(-REACH, REACH + 1), repeat=2)))
LENGTHS = np.hypot(*SHIFTS.T)
SHIFT_COST = 2.0  # grey levels per pixel moved: a block without detail stays put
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
    """One row a stretch, for the frame after which the picture changes most.

    Rows: pixels moved per 40 ms from the frame before and to the frame after, and the size of that change.
    """

    name = "key_frame_motion"

    def see(self, stretch: Stretch) -> None:
        frames = stretch.frames
        changes = [cv2.norm(a.grey, b.grey, cv2.NORM_L1) for a, b in pairwise(frames)] or [0.0]
        index = 1 + int(np.argmax(changes[1:])) if len(changes) > 1 else 0
        key = frames[index]
        speeds = [
            mean_block_motion(stretch.bars.crop(key.grey), stretch.bars.crop(other.grey))
            * (FRAME_SECONDS / abs(other.time - key.time))
            for other in frames[max(index - 1, 0) : index + 2]
            if other is not key
        ] or [0.0]
        self.keep([(stretch.start, stretch.end)], [np.array([speeds[0], speeds[-1], changes[index]], np.float32)])


class BlockMotion(Cue):
    """The two mean magnitudes at the window's key frame: the one of greatest change."""

    signal = KeyFrameMotion
    kind: Literal["block_motion"]

    def describe(self, rows: np.ndarray, learned: Arrays) -> np.ndarray:
        return rows[rows[:, 2].argmax(), :2]
