"""What policies need to know of an analysis and its verdicts. It is small, so a title can keep it."""

import hashlib
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import get_args

import numpy as np
from pydantic import BaseModel

from fracas.analysis.outline import Outline
from fracas.analysis.report import Gap, MinLevel, Report, Summary
from fracas.analysis.ruling import Ruling
from fracas.analysis.scenes import ruled, summarise
from fracas.exports.skips import skip_spans
from fracas.media.spans import Span, subtract
from fracas.model.model import Thresholds

NO_REASON = "other"
EDGE_SECONDS = 0.25  # by which another encode can move a scene's edges


class Tally(BaseModel):
    """Of what is flagged at one level or above."""

    seconds: float
    longest_scene: float
    by_first_reason: dict[str, float]
    by_any_reason: dict[str, float]
    skips: str  # a digest


class Findings(BaseModel):
    summary: Summary
    levels: dict[MinLevel, Tally]
    confirmed_violence: bool

    @property
    def hours(self) -> float:
        return sum(self.summary.seconds_by_level.values()) / 3600


@dataclass(frozen=True)
class Shown:
    """What an analysis puts before a reviewer."""

    gaps: list[Span]
    flagged: dict[MinLevel, list[Span]]


@dataclass(frozen=True)
class Analysis:
    """As much of a report as verdicts bear on."""

    outline: Outline
    gaps: list[Gap]
    thresholds: Thresholds
    duration: float
    top_shot: int  # its index

    @classmethod
    def of(cls, report: Report) -> "Analysis":
        outline, thresholds = Outline.of(report.windows or []), report.model.thresholds
        return cls(outline, report.gaps, thresholds, report.video.duration, report.shots[0].index)

    @cached_property
    def shown(self) -> Shown:
        runs = {level: self.outline.flagged(getattr(self.thresholds, level)).tolist() for level in get_args(MinLevel)}
        flagged = {level: list(map(Span._make, spans)) for level, spans in runs.items()}
        return Shown([Span(gap.start, gap.end) for gap in self.gaps], flagged)

    def unseen_levels(self, seen: Shown | None, rulings: Sequence[Ruling]) -> list[MinLevel]:
        """Those at which something is flagged here that was neither judged nor flagged in that other analysis."""

        def has_unseen(level: MinLevel) -> bool:
            known = [*(seen.flagged[level] if seen else []), *(each.span for each in rulings)]
            return any(
                subtract(self.shown.flagged[level], (Span(a - EDGE_SECONDS, b + EDGE_SECONDS) for a, b in known))
            )

        return list(filter(has_unseen, get_args(MinLevel)))

    def summary(self, rulings: Sequence[Ruling]) -> Summary:
        return summarise(self.outline.judged(rulings), self.gaps, self.thresholds)

    def findings(self, rulings: Sequence[Ruling] = ()) -> Findings:
        judged, harmless = self.outline.judged(rulings), ruled(rulings, "nonviolent")
        return Findings(
            summary=summarise(judged, self.gaps, self.thresholds),
            levels={level: self._tally(judged, level, harmless) for level in get_args(MinLevel)},
            confirmed_violence=any(ruling.verdict == "violent" for ruling in rulings),
        )

    def _tally(self, judged: Outline, level: MinLevel, harmless: list[Span]) -> Tally:
        threshold = getattr(self.thresholds, level)
        by_kind = np.bincount(judged.kinds, judged.seconds * (judged.scores >= threshold), len(judged.reasons))
        first: dict[str, float] = defaultdict(float)
        among: dict[str, float] = defaultdict(float)
        for reasons, seconds in zip(judged.reasons, by_kind.tolist(), strict=True):
            first[reasons[0] if reasons else NO_REASON] += seconds
            for reason in reasons:
                among[reason] += seconds
        scenes = list(map(Span._make, judged.flagged(threshold).tolist()))
        skips = skip_spans(scenes, [Span(gap.start, gap.end) for gap in self.gaps], harmless, self.duration)
        return Tally(
            seconds=round(by_kind.sum(), 3),
            longest_scene=round(max((scene.seconds for scene in scenes), default=0), 3),
            by_first_reason=_most_first(first),
            by_any_reason=_most_first(among),
            skips=hashlib.sha256(
                np.fromiter((time for skip in skips for time in skip), float).round(3).data
            ).hexdigest()[:16],
        )


def _most_first(seconds: dict[str, float]) -> dict[str, float]:
    return {name: round(seconds[name], 3) for name in sorted(seconds, key=lambda name: -seconds[name]) if seconds[name]}
