"""A Signal measures the video as it streams by and leaves a Track; a Cue turns a window of one into a vector."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from pydantic import BaseModel, ConfigDict

from fracas.media.sound import SoundChunk
from fracas.media.spans import Span
from fracas.media.stretches import Stretch
from fracas.settings import Settings

Arrays = dict[str, np.ndarray]
EDGE_SECONDS = 0.002  # window times are rounded to milliseconds


@dataclass(frozen=True)
class Track:
    spans: np.ndarray  # (n, 2) start and end of each row, in time order
    rows: np.ndarray  # (n, ...)

    def within(self, windows: Sequence[Span]) -> list[np.ndarray]:
        """The rows that overlap each window."""
        bounds = np.array(windows, dtype=float).reshape(-1, 2)
        firsts = np.searchsorted(self.spans[:, 1], bounds[:, 0] + EDGE_SECONDS, side="right")
        lasts = np.searchsorted(self.spans[:, 0], bounds[:, 1] - EDGE_SECONDS, side="left")
        return [self.rows[first:last] for first, last in zip(firsts, lasts, strict=True)]


class Signal:
    name: ClassVar[str]
    version: ClassVar[int] = 1  # raised when rows change, so that cached features are made again
    from_sound: ClassVar[bool] = False

    def __init__(self, settings: Settings) -> None:
        self._spans: list[np.ndarray] = []
        self._rows: list[np.ndarray] = []

    @classmethod
    def edition(cls) -> str:
        """Differs whenever the same video could give other rows."""
        return f"{cls.name}-{cls.version}"

    def hear(self, chunk: SoundChunk) -> None:
        """Called with all the sound, in order."""

    def see(self, stretch: Stretch) -> None:
        """Called with all the picture, in order."""

    def keep(self, spans: Sequence[tuple[float, float]] | np.ndarray, rows: Sequence[np.ndarray] | np.ndarray) -> None:
        if len(rows):
            self._spans.append(np.asarray(spans))
            self._rows.append(np.asarray(rows))

    def finish(self) -> Track:
        if not self._rows:
            return Track(np.empty((0, 2)), np.empty((0, 0), np.float32))
        # safetensors would silently scramble any layout but row by row.
        return Track(*(np.ascontiguousarray(np.concatenate(parts)) for parts in (self._spans, self._rows)))

    def close(self) -> None:
        """Called last, also after a failure."""


class Cue(BaseModel):
    """A subclass's fields are its settings in a recipe."""

    model_config = ConfigDict(extra="forbid", frozen=True)
    signal: ClassVar[type[Signal]]
    version: ClassVar[int] = 1  # raised when vectors change so much that trained models no longer fit
    is_score: ClassVar[bool] = False  # its vector is one value that needs no classifier

    def windows(self, track: Track, spans: Sequence[Span]) -> list[np.ndarray]:
        return track.within(spans)

    def learn(self, windows: Sequence[np.ndarray], seed: int, settings: Settings) -> Arrays:
        """What the cue needs before it can describe, such as a dictionary. It sees no labels."""
        return {}

    def describe(self, rows: np.ndarray, learned: Arrays) -> np.ndarray:
        """One window's rows, at least one, as a vector."""
        raise NotImplementedError

    def reasons(self, rows: np.ndarray, learned: Arrays) -> list[str]:
        """What the cue can name in the window."""
        return []


def sample_rows(windows: Sequence[np.ndarray], count: int, seed: int) -> np.ndarray:
    """About `count` rows, drawn evenly from all windows without ever joining the whole of them."""
    random = np.random.default_rng(seed)
    share = count / sum(len(rows) for rows in windows)
    return np.concatenate([rows[random.random(len(rows)) < share] for rows in windows])
