"""The picture's embedding itself, for a classifier trained on your own labels."""

from typing import Literal

import numpy as np

from fracas.cues.base import Arrays, Cue
from fracas.signals.embedding import Embedding


class Appearance(Cue):
    signal = Embedding
    kind: Literal["appearance"]

    def describe(self, rows: np.ndarray, learned: Arrays) -> np.ndarray:
        return rows.astype(np.float32).mean(axis=0)
