"""A report's windows as arrays, so that a long film's scenes can be made again at every verdict."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fracas.analysis.grades import GRADES, MODERATE, NONE, UNKNOWN
from fracas.analysis.report import MaxSeverity, Report, Window
from fracas.analysis.ruling import Ruling
from fracas.model.levels import Severity, Style
from fracas.timeline.spans import Span


@dataclass(slots=True)
class Scored:
    start: float
    end: float
    score: float
    reasons: tuple[str, ...]
    severity: Severity | None = None
    style: Style | None = None


@dataclass(frozen=True)
class Outline:
    """Scored pieces of time, in order."""

    starts: np.ndarray
    ends: np.ndarray
    scores: np.ndarray
    grades: np.ndarray
    animated: np.ndarray  # 1, or -1 if live, or 0 if that is not known
    has_verdict: np.ndarray
    kinds: np.ndarray  # each piece's index into `reasons`
    reasons: list[tuple[str, ...]]  # the first is empty
    unrated: int  # the grade of a piece that the model gave no severity

    @classmethod
    def of(cls, windows: Sequence[Window | Scored], *, rates_severity: bool) -> "Outline":
        known: dict[tuple[str, ...], int] = {(): 0}
        kinds = np.array([known.setdefault(tuple(window.reasons), len(known)) for window in windows])
        starts, ends, scores = np.array([(window.start, window.end, window.score) for window in windows]).T
        unrated = NONE if rates_severity else UNKNOWN
        grades = np.array([GRADES[window.severity] if window.severity else unrated for window in windows])
        animated = np.array([(window.style == "animated") - (window.style == "live") for window in windows])
        return cls(starts, ends, scores, grades, animated, np.zeros(len(windows), bool), kinds, list(known), unrated)

    @classmethod
    def of_report(cls, report: Report) -> "Outline":
        assert report.windows is not None, "a report trimmed with `top` has no windows"
        return cls.of(report.windows, rates_severity=report.model.rates_severity)

    @property
    def seconds(self) -> np.ndarray:
        return self.ends - self.starts

    def judged(self, rulings: Sequence[Ruling]) -> "Outline":
        """Cut at the rulings' edges and scored by them. Violence counts also where nothing was analysed."""
        if not rulings:
            return self
        rows = [
            (r.start, r.end, r.verdict == "violent", GRADES[r.severity or "none"], r.before_severity) for r in rulings
        ]
        starts, ends, scores, stated, before_severity = np.array(rows, float).T
        edges = np.unique(np.concatenate([self.starts, self.ends, starts, ends]))
        window, ruling = holders(self.starts, self.ends, edges[:-1]), holders(starts, ends, edges[:-1])
        kept = (window >= 0) | ((ruling >= 0) & (scores[ruling] > 0))
        window, ruling = window[kept], ruling[kept]

        def of_window(values: np.ndarray, elsewhere: int = 0) -> np.ndarray:
            return np.where(window >= 0, values[window], elsewhere)

        grades = of_window(self.grades, self.unrated)
        at_least = np.where((grades == NONE) & (before_severity[ruling] > 0), UNKNOWN, MODERATE)
        ruled_grades = np.where(stated[ruling], stated[ruling], np.maximum(grades, at_least)).astype(int)
        return Outline(
            starts=edges[:-1][kept],
            ends=edges[1:][kept],
            scores=np.where(ruling >= 0, scores[ruling], of_window(self.scores)),
            grades=np.where(ruling >= 0, ruled_grades, grades),
            animated=of_window(self.animated),
            has_verdict=ruling >= 0,
            kinds=of_window(self.kinds),
            reasons=self.reasons,
            unrated=self.unrated,
        )

    def flagged(self, threshold: float, max_severity: MaxSeverity = "none") -> np.ndarray:
        """Which pieces score at least this and are worse than that, or of unknown severity."""
        return (self.scores >= threshold) & (self.grades > GRADES[max_severity])

    def runs(self, chosen: np.ndarray) -> list[slice]:
        """Each unbroken run of the chosen pieces."""
        firsts, lasts = self._edges(chosen)
        return list(map(slice, firsts.tolist(), (lasts + 1).tolist()))

    def spans(self, chosen: np.ndarray) -> list[Span]:
        firsts, lasts = self._edges(chosen)
        return list(map(Span, self.starts[firsts].tolist(), self.ends[lasts].tolist()))

    def inside(self, span: Span) -> slice:
        """The pieces that overlap it."""
        return slice(np.searchsorted(self.ends, span.start, "right"), np.searchsorted(self.starts, span.end))

    def _edges(self, chosen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        joined = chosen[:-1] & chosen[1:] & (self.ends[:-1] >= self.starts[1:])
        return np.flatnonzero(chosen & ~np.r_[False, joined]), np.flatnonzero(chosen & ~np.r_[joined, False])


def holders(starts: np.ndarray, ends: np.ndarray, times: np.ndarray) -> np.ndarray:
    """The index of the span that holds each time, or -1. Spans are in order and do not overlap."""
    if not len(starts):
        return np.full(len(times), -1)
    indices = np.searchsorted(starts, times, "right") - 1
    return np.where((indices >= 0) & (times < ends[indices]), indices, -1)
