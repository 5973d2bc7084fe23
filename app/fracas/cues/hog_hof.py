"""mediaeval2014's mid-level visual cue: sparse-coded histograms of gradients (HoG) and of flow (HoF)."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from pydantic import Field

from fracas.cues.base import Arrays, Cue
from fracas.cues.sparse_coding import SAMPLES_PER_ATOM, learn_dictionary, pooled_code
from fracas.settings import Settings
from fracas.signals.orientations import COLUMNS, ROWS, Orientations

BLOCKS, STRIDE = 3, 2  # a sub-volume is 3x3 cells by two halves of the window; one starts at every second cell
VOLUMES = ((ROWS - BLOCKS) // STRIDE + 1) * ((COLUMNS - BLOCKS) // STRIDE + 1)
WEAK = 0.25  # sub-volumes well below this length stay short, so that noise is not blown up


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
