"""What policies need to know of an analysis and its verdicts. It is small, so a title can keep it."""

import hashlib
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import get_args

import numpy as np
from pydantic import BaseModel

from fracas.analysis.grades import STRONG, severity_of
from fracas.analysis.outline import Outline
from fracas.analysis.report import MIN_LEVELS, MaxSeverity, MinLevel, Report, Summary
from fracas.analysis.ruling import Ruling
from fracas.analysis.scenes import main_reasons, main_style, ruled, summarise
from fracas.exports.skips import skip_spans
from fracas.model.levels import Severity, Style, Thresholds
from fracas.timeline.gaps import Gap
from fracas.timeline.spans import Span, subtract

NO_REASON = "other"
EDGE_SECONDS = 0.25  # by which another encode can move a scene's edges


class Tally(BaseModel):
    """Of what is flagged from one level up and above one severity."""

    seconds: float
    confirmed_seconds: float
    first_unjudged: float | None  # its time
    longest_scene: float
    by_first_reason: dict[str, float]
    by_any_reason: dict[str, float]
    skips: str  # a digest


class Worst(BaseModel):
    """What has the highest severity from `medium` up."""

    severity: Severity
    style: Style | None
    reasons: list[str]


class Findings(BaseModel):
    summary: Summary
    worst: Worst | None
    tallies: dict[MinLevel, dict[MaxSeverity, Tally]]
    first_unjudged_strong: dict[MinLevel, float | None]

    @property
    def hours(self) -> float:
        return sum(self.summary.seconds_by_level.values()) / 3600


@dataclass(frozen=True)
class Shown:
    """What an analysis puts before a reviewer."""

    gaps: list[Span]
    flagged: dict[MinLevel, list[Span]]
    strong: dict[MinLevel, list[Span]]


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
        outline, thresholds = Outline.of_report(report), report.model.thresholds
        return cls(outline, report.gaps, thresholds, report.video.duration, report.shots[0].index)

    def flagged(self, outline: Outline, level: MinLevel, max_severity: MaxSeverity = "none") -> np.ndarray:
        return outline.flagged(getattr(self.thresholds, level), max_severity)

    def strong(self, outline: Outline, level: MinLevel) -> np.ndarray:
        """The pieces that the model calls strong, and that have no verdict."""
        return self.flagged(outline, level) & (outline.grades == STRONG) & ~outline.has_verdict

    @cached_property
    def shown(self) -> Shown:
        flagged, strong = (
            {level: self.outline.spans(pick(self.outline, level)) for level in MIN_LEVELS}
            for pick in (self.flagged, self.strong)
        )
        return Shown([Span(gap.start, gap.end) for gap in self.gaps], flagged, strong)

    def unseen_levels(self, seen: Shown | None, rulings: Sequence[Ruling]) -> list[MinLevel]:
        """Those at which something is flagged here that was neither judged nor flagged in that other analysis."""

        def has_unseen(level: MinLevel) -> bool:
            known = [*(seen.flagged[level] if seen else []), *(each.span for each in rulings)]
            return any(subtract(self.shown.flagged[level], _widened(known)))

        return list(filter(has_unseen, MIN_LEVELS))

    def new_strong_levels(
        self, seen: Shown | None, judged_then: list[Span], rulings: Sequence[Ruling]
    ) -> list[MinLevel]:
        """Those at which a scene is strong and unjudged here, and no part of it was so in that other analysis."""
        judged = self.outline.judged(rulings)

        def has_new(level: MinLevel) -> bool:
            scenes = judged.spans(self.strong(judged, level))
            known = list(subtract(seen.strong[level], judged_then)) if seen else []
            return bool({*scenes} & {*subtract(scenes, _widened(known))})

        return list(filter(has_new, MIN_LEVELS))

    def summary(self, rulings: Sequence[Ruling]) -> Summary:
        return summarise(self.outline.judged(rulings), self.gaps, self.thresholds)

    def findings(self, rulings: Sequence[Ruling] = ()) -> Findings:
        judged, harmless = self.outline.judged(rulings), ruled(rulings, "nonviolent")
        made: dict[bytes, Tally] = {}  # most titles have the same pieces in several

        def tally(chosen: np.ndarray) -> Tally:
            if (key := chosen.tobytes()) not in made:
                made[key] = self._tally(judged, chosen, harmless)
            return made[key]

        return Findings(
            summary=summarise(judged, self.gaps, self.thresholds),
            worst=_worst(judged, self.flagged(judged, "medium")),
            tallies={
                level: {each: tally(self.flagged(judged, level, each)) for each in get_args(MaxSeverity)}
                for level in MIN_LEVELS
            },
            first_unjudged_strong={level: _first(judged, self.strong(judged, level)) for level in MIN_LEVELS},
        )

    def _tally(self, judged: Outline, chosen: np.ndarray, harmless: list[Span]) -> Tally:
        by_kind = np.bincount(judged.kinds, judged.seconds * chosen, len(judged.reasons))
        first: dict[str, float] = defaultdict(float)
        among: dict[str, float] = defaultdict(float)
        for reasons, seconds in zip(judged.reasons, by_kind.tolist(), strict=True):
            first[reasons[0] if reasons else NO_REASON] += seconds
            for reason in reasons:
                among[reason] += seconds
        scenes = judged.spans(chosen)
        skips = skip_spans(scenes, [Span(gap.start, gap.end) for gap in self.gaps], harmless, self.duration)
        return Tally(
            seconds=round(by_kind.sum(), 3),
            confirmed_seconds=round(judged.seconds @ (chosen & judged.has_verdict), 3),
            first_unjudged=_first(judged, chosen & ~judged.has_verdict),
            longest_scene=round(max((scene.seconds for scene in scenes), default=0), 3),
            by_first_reason=_most_first(first),
            by_any_reason=_most_first(among),
            skips=hashlib.sha256(
                np.fromiter((time for skip in skips for time in skip), float).round(3).data
            ).hexdigest()[:16],
        )


def _worst(outline: Outline, flagged: np.ndarray) -> Worst | None:
    grade = outline.grades[flagged].max(initial=0)
    if not (severity := severity_of(grade)):
        return None
    pieces = flagged & (outline.grades == grade)
    return Worst(severity=severity, style=main_style(outline, pieces), reasons=main_reasons(outline, pieces))


def _first(outline: Outline, chosen: np.ndarray) -> float | None:
    return outline.starts[chosen.argmax()].item() if chosen.any() else None


def _widened(spans: list[Span]) -> list[Span]:
    return [Span(start - EDGE_SECONDS, end + EDGE_SECONDS) for start, end in spans]


def _most_first(seconds: dict[str, float]) -> dict[str, float]:
    return {name: round(seconds[name], 3) for name in sorted(seconds, key=lambda name: -seconds[name]) if seconds[name]}
