"""Flashes: gunfire, blasts and blows light the whole picture up or blot it out for a moment."""

from typing import Literal

import numpy as np

from fracas.cues.base import Arrays, Cue
from fracas.signals.object_motion import LIGHT_CHANGE, ObjectMotion

NOISE_GREY_LEVELS = 0.3


class Flash(Cue):
    """The logarithm of the window's largest step in overall light."""

    signal = ObjectMotion
    is_score = True
    kind: Literal["flash"]

    def describe(self, rows: np.ndarray, learned: Arrays) -> np.ndarray:
        return np.log([rows[:, LIGHT_CHANGE].max() + NOISE_GREY_LEVELS])
