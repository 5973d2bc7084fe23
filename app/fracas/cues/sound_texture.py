"""What tells a blow or a blast from speech and music at any volume: it is sudden, broad and without pitch."""

from typing import Literal

import numpy as np
from pydantic import Field

from fracas.cues.base import Arrays, Cue
from fracas.signals.spectrum import BANDS, Spectrum, levelled, mfcc

SHAPE_COEFFICIENTS = 8  # the higher ones tell recordings and voices apart, not events


class SoundTexture(Cue):
    signal = Spectrum
    kind: Literal["sound_texture"]
    bands: int = Field(38, ge=1, le=BANDS)  # the lowest so many are heard; low bit rates cut off the rest

    def describe(self, rows: np.ndarray, learned: Arrays) -> np.ndarray:
        levels = levelled(rows[:, np.minimum(np.arange(BANDS), self.bands - 1)])
        power = (10 ** (levels / 10)).sum(axis=1)
        prominence = np.sqrt(power) / np.sqrt(power).sum()  # loud frames speak for the window
        coefficients = mfcc(levels)
        shape = coefficients[:, :SHAPE_COEFFICIENTS]

        # Harmonics stand out from the neighbouring bands, and stay there from frame to frame.
        ripple = levels[:, 1:-1] - (levels[:, 2:] + levels[:, :-2]) / 2
        pitchiness = np.column_stack([third.mean(axis=1) for third in np.array_split(np.abs(ripple), 3, axis=1)])
        steadiness = (ripple[1:] * ripple[:-1]).sum() / ((ripple**2).sum() + 1e-6)

        rises = np.diff(levels, axis=0, prepend=levels[:1])
        onsets = np.log(np.percentile(np.maximum(rises, 0).mean(axis=1), [50, 90, 100]) + 0.1)
        attack, decay = np.log(0.5 + rises.mean(axis=1).max()), np.log(0.5 - rises.mean(axis=1).min())
        quiet = np.percentile(10 * np.log10(power / power.max()), [10, 50])
        variety = (levels - levels.mean(axis=0)).std(axis=1).mean()
        flux = np.abs(np.diff(coefficients[:, 1:], axis=0, prepend=coefficients[:1, 1:])).mean()
        parts = [prominence @ shape, shape.std(axis=0), prominence @ pitchiness, pitchiness.min(axis=0), onsets, quiet]
        return np.concatenate([*parts, [steadiness, attack, decay, variety, flux]])
