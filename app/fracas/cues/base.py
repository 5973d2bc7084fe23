"""A Cue turns a window of a signal's series into a vector."""

from collections.abc import Iterable, Sequence
from typing import ClassVar

import numpy as np

from fracas.settings import Settings
from fracas.signals.base import Series, Signal
from fracas.signals.section import Section
from fracas.timeline.spans import Span

Arrays = dict[str, np.ndarray]


class Cue(Section):
    """A subclass's fields are its settings in a recipe."""

    signal: ClassVar[type[Signal]]
    version: ClassVar[int] = 1  # raised when vectors change so much that trained models no longer fit
    is_score: ClassVar[bool] = False  # its vector is one value that needs no classifier
    gives_reasons: ClassVar[bool] = False

    def windows(self, series: Series, spans: Sequence[Span]) -> list[np.ndarray]:
        return series.within(spans)

    def learn(self, windows: Sequence[np.ndarray], seed: int, settings: Settings) -> Arrays:
        """What the cue needs before it can describe, such as a dictionary. It sees no labels."""
        return {}

    def adjust(self, learned: Arrays, pictures: Iterable[np.ndarray], signal: Signal, settings: Settings) -> Arrays:
        """For a cue that also learns from unlabelled RGB pictures. They are decoded only as they are taken."""
        return learned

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
