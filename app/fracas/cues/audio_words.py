"""mm2013's mid-level audio: a bag of audio words."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
from pydantic import PositiveInt

from fracas.cues.base import Arrays, Cue, sample_rows
from fracas.settings import Settings
from fracas.signals.spectrum import Spectrum, mfcc

BLOCK_FRAMES = 4096  # bounds the distance matrix in a long take


class AudioWords(Cue):
    """The square root of the normalised histogram of each frame's nearest word."""

    signal = Spectrum
    kind: Literal["audio_words"]
    words: PositiveInt = 1000
    frames_per_word: PositiveInt = 400

    def learn(self, windows: Sequence[np.ndarray], seed: int, settings: Settings) -> Arrays:
        from sklearn.cluster import KMeans

        frames = sample_rows([mfcc(rows) for rows in windows], self.words * self.frames_per_word, seed)
        means = KMeans(min(self.words, len(frames)), init="random", n_init=1, max_iter=40, random_state=seed)
        return {"words": means.fit(frames).cluster_centers_.astype(np.float32)}

    def describe(self, rows: np.ndarray, learned: Arrays) -> np.ndarray:
        words, frames = learned["words"], mfcc(rows)
        half_norms = np.einsum("ij,ij->i", words, words) / 2
        blocks = (frames[start : start + BLOCK_FRAMES] for start in range(0, len(frames), BLOCK_FRAMES))
        nearest = np.concatenate([(block @ words.T - half_norms).argmax(axis=1) for block in blocks])
        return np.sqrt(np.bincount(nearest, minlength=len(words)) / len(nearest))
