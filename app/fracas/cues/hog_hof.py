"""mediaeval2014's mid-level visual cue: sparse-coded histograms of gradients (HoG) and of flow (HoF)."""

from collections.abc import Sequence
from typing import Literal

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from pydantic import Field

from fracas.cues.base import Arrays, Cue, Signal
from fracas.cues.sparse_coding import SAMPLES_PER_ATOM, learn_dictionary, pooled_code
from fracas.media.flow import FLOW_SIZE
from fracas.media.stretches import Stretch
from fracas.settings import Settings

ORIENTATIONS = 8
COLUMNS, ROWS = 11, 9  # cells in a frame
BLOCKS, STRIDE = 3, 2  # a sub-volume is 3x3 cells by two halves of the window; one starts at every second cell
VOLUMES = ((ROWS - BLOCKS) // STRIDE + 1) * ((COLUMNS - BLOCKS) // STRIDE + 1)
MOVEMENTS_PER_ROW = 3  # at 25 frames a second: flow on every 2nd frame, gradients on every 6th
STRONGEST = (255.0, 16.0)  # the gradient and the flow that fill a byte
WEAK = 0.25  # sub-volumes well below this length stay short, so that noise is not blown up
_Y, _X = np.indices(FLOW_SIZE[::-1])
_CELL = (_Y * ROWS // FLOW_SIZE[1] * COLUMNS + _X * COLUMNS // FLOW_SIZE[0]) * ORIENTATIONS


def cell_histograms(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """(ROWS, COLUMNS, ORIENTATIONS): a vector field's mean length per cell and direction, clockwise from right."""
    length, angle = cv2.cartToPolar(x, y)
    direction = (angle * (ORIENTATIONS / (2 * np.pi)) + 0.5).astype(int) % ORIENTATIONS
    sums = np.bincount((_CELL + direction).ravel(), length.ravel(), ROWS * COLUMNS * ORIENTATIONS)
    return sums.reshape(ROWS, COLUMNS, ORIENTATIONS) * (ROWS * COLUMNS / length.size)


class Orientations(Signal):
    """Rows are (2, ROWS, COLUMNS, ORIENTATIONS) bytes: the roots of the gradient and flow histograms."""

    name = "orientations"

    def see(self, stretch: Stretch) -> None:
        spans, rows = [], []
        for first in range(0, len(stretch.movements), MOVEMENTS_PER_ROW):
            group = stretch.movements[first : first + MOVEMENTS_PER_ROW]
            grey = group[0].grey
            gradients = cell_histograms(cv2.Sobel(grey, cv2.CV_32F, 1, 0), cv2.Sobel(grey, cv2.CV_32F, 0, 1))
            flow = np.mean([cell_histograms(*cv2.split(each.flow)) for each in group], axis=0)
            shares = np.minimum([gradients / STRONGEST[0], flow / STRONGEST[1]], 1)
            spans.append((group[0].start, group[-1].end))
            rows.append(np.round(255 * np.sqrt(shares)).astype(np.uint8))
        self.keep(spans, rows)


def sub_volumes(rows: np.ndarray) -> np.ndarray:
    """(2, VOLUMES, 144): the HoG and the HoF descriptors of one window."""
    halves = np.stack([rows[: (len(rows) + 1) // 2].mean(axis=0), rows[len(rows) // 2 :].mean(axis=0)], axis=-1)
    volumes = sliding_window_view(halves / 255, (BLOCKS, BLOCKS), axis=(1, 2))[:, ::STRIDE, ::STRIDE]
    flat = volumes.reshape(2, VOLUMES, -1).astype(np.float32)
    return flat / (np.linalg.norm(flat, axis=-1, keepdims=True) + WEAK)


class HogHof(Cue):
    """The pooled HoG codes, then the pooled HoF codes."""

    signal = Orientations
    kind: Literal["hog_hof"]
    atoms: int = Field(32, ge=16)
    nonzeros: int = Field(3, ge=1, le=16)
    pooling: Literal["max", "mean"] = "max"

    def learn(self, windows: Sequence[np.ndarray], seed: int, settings: Settings) -> Arrays:
        chosen = np.random.default_rng(seed).permutation(len(windows))[: self.atoms * SAMPLES_PER_ATOM // VOLUMES]
        samples = np.concatenate([sub_volumes(windows[index]) for index in chosen], axis=1)
        return {"atoms": np.array([learn_dictionary(kind, self.atoms, seed) for kind in samples])}

    def describe(self, rows: np.ndarray, learned: Arrays) -> np.ndarray:
        pairs = zip(sub_volumes(rows), learned["atoms"], strict=True)
        return np.concatenate([pooled_code(samples, atoms, self.nonzeros, self.pooling) for samples, atoms in pairs])
