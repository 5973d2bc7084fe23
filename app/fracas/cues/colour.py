"""mediaeval2014's colour cue."""

from typing import Literal

import numpy as np

from fracas.cues.base import Arrays, Cue
from fracas.signals.colours import Colours


class Colour(Cue):
    """The HSL statistics over the window, and the colourfulness of its middle still: 7 values."""

    signal = Colours
    kind: Literal["colour"]

    def describe(self, rows: np.ndarray, learned: Arrays) -> np.ndarray:
        means, deviations = rows[:, :3], rows[:, 3:6]
        spread = np.sqrt((deviations**2).mean(axis=0) + means.var(axis=0))
        return np.array([*means.mean(axis=0), *spread, rows[len(rows) // 2, 6]])
