"""mm2013's motion: block motion vectors around the key frame."""

from typing import Literal

import numpy as np

from fracas.cues.base import Arrays, Cue
from fracas.signals.key_frame_motion import KeyFrameMotion


class BlockMotion(Cue):
    """The two mean magnitudes at the window's key frame: the one of greatest change."""

    signal = KeyFrameMotion
    kind: Literal["block_motion"]

    def describe(self, rows: np.ndarray, learned: Arrays) -> np.ndarray:
        return rows[rows[:, 2].argmax(), :2]
