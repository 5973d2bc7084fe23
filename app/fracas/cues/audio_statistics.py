"""mm2013's low-level audio."""

from typing import Literal

import numpy as np

from fracas.cues.base import Arrays, Cue
from fracas.signals.spectrum import Spectrum, mfcc


class AudioStatistics(Cue):
    """The mean and standard deviation of each MFCC: 26 values."""

    signal = Spectrum
    kind: Literal["audio_statistics"]

    def describe(self, rows: np.ndarray, learned: Arrays) -> np.ndarray:
        coefficients = mfcc(rows)
        return np.concatenate([coefficients.mean(axis=0), coefficients.std(axis=0)])
