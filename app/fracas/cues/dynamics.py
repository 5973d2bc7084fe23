"""Motion dynamics: how fast and how abruptly things move, once the camera's own movement is taken out."""

from typing import Literal

import numpy as np

from fracas.cues.base import Arrays, Cue
from fracas.signals.object_motion import ObjectMotion


class Dynamics(Cue):
    """The mean and spread over the window of each column's logarithm: 16 values."""

    signal = ObjectMotion
    kind: Literal["dynamics"]

    def describe(self, rows: np.ndarray, learned: Arrays) -> np.ndarray:
        logs = np.log(rows + 0.05)
        return np.concatenate([logs.mean(axis=0), logs.std(axis=0)])
