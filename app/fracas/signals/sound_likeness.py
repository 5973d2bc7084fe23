"""The sound in four bands, four times a second: enough to tell another encode from another soundtrack."""

from collections import defaultdict

import numpy as np

from fracas.settings import Settings
from fracas.signals.base import Meter, Rows, Series, Signal, Spans
from fracas.signals.likeness import TICK_SECONDS
from fracas.signals.spectrum import FRAME_SECONDS, Spectrum, SpectrumMeter

BANDS, MELS_PER_BAND = 4, 9  # the highest mel bands are left out, since codecs cut them
FLOOR_DECIBELS, MASKED_DECIBELS = -55, 25  # quieter than this, or so far below its loudest band, a band is not compared
TOLERANCE_DECIBELS = 8


class SoundLikeness(Signal):
    """A row is (BANDS,) decibels."""

    name = "sound_likeness"
    from_sound = True

    def meter(self, settings: Settings) -> Meter:
        return _SoundLikenessMeter()


class _SoundLikenessMeter(SpectrumMeter):
    def __init__(self) -> None:
        super().__init__(Spectrum().silence)
        self._power: dict[int, np.ndarray] = defaultdict(lambda: np.zeros(BANDS))  # by tick

    def keep(self, spans: Spans, rows: Rows) -> None:
        mels = np.asarray(rows, np.float32)[:, : BANDS * MELS_PER_BAND].reshape(-1, BANDS, MELS_PER_BAND)
        power, ticks = (10 ** (mels / 10)).sum(axis=2), np.asarray(spans).mean(axis=1) // TICK_SECONDS
        for tick in np.unique(ticks):
            self._power[int(tick)] += power[ticks == tick].sum(axis=0) * FRAME_SECONDS / TICK_SECONDS

    def finish(self) -> Series:
        ticks = sorted(self._power)
        power = np.array([self._power[tick] for tick in ticks]).reshape(-1, BANDS)
        decibels = np.maximum(10 * np.log10(power), FLOOR_DECIBELS).round().astype(np.int8)
        return Series(TICK_SECONDS * (np.array(ticks)[:, None] + [0, 1]), decibels)


def sounds_alike(first: Series, second: Series) -> bool:
    """Whether neither has anything that the other lacks within a tick of it."""
    ticks = [(track.spans[:, 0] / TICK_SECONDS).round() for track in (first, second)]
    every = np.union1d(*ticks)
    a, b = levels = np.full((2, len(every), BANDS), FLOOR_DECIBELS)
    for own, track, at in zip(levels, (first, second), ticks, strict=True):
        own[np.searchsorted(every, at)] = track.rows
    return not (_has_more(a, b) or _has_more(b, a))


def _has_more(levels: np.ndarray, other: np.ndarray) -> bool:
    nearby = np.max([other.take(np.arange(len(other)) + step, axis=0, mode="clip") for step in (-1, 0, 1)], axis=0)
    masked = np.maximum(nearby, nearby.max(axis=1, keepdims=True) - MASKED_DECIBELS)
    return bool((levels > masked + TOLERANCE_DECIBELS).any())
