"""mediaeval2014's mid-level audio: sparse-coded MFCCs."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
from pydantic import Field

from fracas.cues.base import Arrays, Cue, sample_rows
from fracas.cues.sparse_coding import SAMPLES_PER_ATOM, learn_dictionary, pooled_code
from fracas.settings import Settings
from fracas.signals.spectrum import COEFFICIENTS, Spectrum, mfcc


class SparseAudio(Cue):
    signal = Spectrum
    kind: Literal["sparse_audio"]
    atoms: int = Field(32, ge=COEFFICIENTS)
    nonzeros: int = Field(3, ge=1, le=COEFFICIENTS)
    pooling: Literal["max", "mean"] = "max"

    def learn(self, windows: Sequence[np.ndarray], seed: int, settings: Settings) -> Arrays:
        frames = sample_rows([mfcc(rows) for rows in windows], self.atoms * SAMPLES_PER_ATOM, seed)
        mean, scale = frames.mean(axis=0), (frames.std(axis=0) + 1e-6) * COEFFICIENTS**0.5
        return {"mean": mean, "scale": scale, "atoms": learn_dictionary((frames - mean) / scale, self.atoms, seed)}

    def describe(self, rows: np.ndarray, learned: Arrays) -> np.ndarray:
        frames = (mfcc(rows) - learned["mean"]) / learned["scale"]
        return pooled_code(frames, learned["atoms"], self.nonzeros, self.pooling)
