"""mediaeval2014's low-level motion: Violent Flows (Hassner, Itcher and Kliper-Gross, 2012)."""

from typing import Literal

import numpy as np
from pydantic import PositiveInt

from fracas.cues.base import Arrays, Cue
from fracas.signals.flow_changes import HEIGHT, WIDTH, FlowChanges

GRID = 4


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
