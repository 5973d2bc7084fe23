"""Loudness against the rest of the same video: films mix action above dialogue, whatever the volume."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from fracas.cues.base import Arrays, Cue
from fracas.signals.base import Series
from fracas.signals.spectrum import Spectrum
from fracas.timeline.spans import Span

LIMIT = 2.0
MIN_SPREAD_DECIBELS = 6.0
BLOCK_FRAMES = 4096


class Loudness(Cue):
    """Above the video's median frame, in units of its own spread, since a feature has more range than television."""

    signal = Spectrum
    is_score = True
    kind: Literal["loudness"]

    def windows(self, series: Series, spans: Sequence[Span]) -> list[np.ndarray]:
        if not len(series.rows):
            return series.within(spans)
        blocks = np.array_split(series.rows, len(series.rows) // BLOCK_FRAMES + 1)
        levels = np.concatenate([10 * np.log10((10 ** (block.astype(float) / 10)).sum(axis=1)) for block in blocks])
        lower, median, upper = np.percentile(levels, [16, 50, 84])
        return Series(series.spans, (levels - median) / max((upper - lower) / 2, MIN_SPREAD_DECIBELS)).within(spans)

    def describe(self, rows: np.ndarray, learned: Arrays) -> np.ndarray:
        return np.clip([rows.mean()], -LIMIT, LIMIT)
