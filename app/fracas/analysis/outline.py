"""A report's windows as arrays, so that a long film's scenes can be made again at every verdict."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fracas.analysis.report import Window
from fracas.analysis.ruling import Ruling


@dataclass(slots=True)
class Scored:
    start: float
    end: float
    score: float
    reasons: tuple[str, ...]


@dataclass(frozen=True)
class Outline:
    """Scored pieces of time, in order."""

    starts: np.ndarray
    ends: np.ndarray
    scores: np.ndarray
    kinds: np.ndarray  # each piece's index into `reasons`
    reasons: list[tuple[str, ...]]  # the first is empty

    @classmethod
    def of(cls, windows: Sequence[Window | Scored]) -> "Outline":
        known: dict[tuple[str, ...], int] = {(): 0}
        kinds = [known.setdefault(tuple(window.reasons), len(known)) for window in windows]
        starts, ends, scores = np.array([(window.start, window.end, window.score) for window in windows]).T
        return cls(starts, ends, scores, np.array(kinds), list(known))

    @property
    def seconds(self) -> np.ndarray:
        return self.ends - self.starts

    def judged(self, rulings: Sequence[Ruling]) -> "Outline":
        """Cut at the rulings' edges and scored by them. Violence counts also where nothing was analysed."""
        if not rulings:
            return self
        starts, ends, scores = np.array(
            [(each.start, each.end, each.verdict == "violent") for each in rulings], float
        ).T
        edges = np.unique(np.concatenate([self.starts, self.ends, starts, ends]))
        window, ruling = holders(self.starts, self.ends, edges[:-1]), holders(starts, ends, edges[:-1])
        judged = np.where(ruling >= 0, scores[ruling], np.where(window >= 0, self.scores[window], 0))
        kept = (window >= 0) | (judged > 0)
        kinds = np.where(window >= 0, self.kinds[window], 0)
        return Outline(edges[:-1][kept], edges[1:][kept], judged[kept], kinds[kept], self.reasons)

    def runs(self, threshold: float) -> tuple[np.ndarray, np.ndarray]:
        """The first and the last piece of each unbroken run that scores at least this."""
        flagged = self.scores >= threshold
        joined = flagged[:-1] & flagged[1:] & (self.ends[:-1] >= self.starts[1:])
        return np.flatnonzero(flagged & ~np.r_[False, joined]), np.flatnonzero(flagged & ~np.r_[joined, False])

    def flagged(self, threshold: float) -> np.ndarray:
        """(runs, 2) start and end."""
        firsts, lasts = self.runs(threshold)
        return np.column_stack([self.starts[firsts], self.ends[lasts]])


def holders(starts: np.ndarray, ends: np.ndarray, times: np.ndarray) -> np.ndarray:
    """The index of the span that holds each time, or -1. Spans are in order and do not overlap."""
    if not len(starts):
        return np.full(len(times), -1)
    indices = np.searchsorted(starts, times, "right") - 1
    return np.where((indices >= 0) & (times < ends[indices]), indices, -1)
