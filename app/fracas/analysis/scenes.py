"""Scenes and the summary: pure functions of a report's windows, gaps and verdicts."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence

import numpy as np

from fracas.analysis.grades import severity_of
from fracas.analysis.outline import Outline
from fracas.analysis.report import MaxSeverity, MinLevel, Report, Scene, Shot, Summary, Verdict
from fracas.analysis.ruling import Ruling
from fracas.model.levels import LEVELS, Style, Thresholds
from fracas.timeline.gaps import Gap
from fracas.timeline.spans import Span, merge

MAX_REASONS = 3


def main_reasons(outline: Outline, pieces: slice | np.ndarray) -> list[str]:
    support: Counter[str] = Counter()
    weights = 1000 * outline.scores[pieces] * (outline.ends[pieces] - outline.starts[pieces])
    for kind, weight in zip(outline.kinds[pieces].tolist(), weights.tolist(), strict=True):
        for reason in outline.reasons[kind]:
            support[reason] += round(weight)
    return [reason for reason, _ in support.most_common(MAX_REASONS)]


def main_style(outline: Outline, pieces: slice | np.ndarray) -> Style | None:
    animated, seconds = outline.animated[pieces], outline.ends[pieces] - outline.starts[pieces]
    return ("animated" if animated @ seconds > 0 else "live") if animated.any() else None


def find_scenes(
    outline: Outline, thresholds: Thresholds, min_level: MinLevel, max_severity: MaxSeverity = "none"
) -> list[Scene]:
    return [
        Scene(
            start=outline.starts[run][0],
            end=outline.ends[run][-1],
            score=(score := outline.scores[run].max().item()),
            level=thresholds.level(score),
            severity=severity_of(outline.grades[run].max()),
            style=main_style(outline, run),
            reasons=main_reasons(outline, run),
        )
        for run in outline.runs(outline.flagged(getattr(thresholds, min_level), max_severity))
    ]


def summarise(
    outline: Outline,
    gaps: list[Gap],
    thresholds: Thresholds,
    min_level: MinLevel = "medium",
    max_severity: MaxSeverity = "none",
) -> Summary:
    threshold = getattr(thresholds, min_level)
    levels = np.searchsorted([thresholds.low, thresholds.medium, thresholds.high], outline.scores, "right")
    seconds = np.bincount(levels, outline.seconds, len(LEVELS)).tolist()
    score = outline.scores.max().item()
    level = thresholds.level(score)
    return Summary(
        score=score,
        level="unknown" if gaps and level != "high" else level,
        severity=severity_of(outline.grades[outline.flagged(threshold)].max(initial=0)),
        flagged_seconds=round(outline.seconds @ outline.flagged(threshold, max_severity), 3),
        complete=not gaps,
        seconds_by_level={name: round(total, 3) for name, total in zip(LEVELS, seconds, strict=True)},
    )


def at_level(
    report: Report, min_level: MinLevel = "medium", rulings: Sequence[Ruling] = (), max_severity: MaxSeverity = "none"
) -> Report:
    """A whole report with its scenes and summary made again. Rulings override the model's scores."""
    outline, thresholds = Outline.of_report(report).judged(rulings), report.model.thresholds
    scenes = find_scenes(outline, thresholds, min_level, max_severity)
    summary = summarise(outline, report.gaps, thresholds, min_level, max_severity)
    return report.model_copy(update={"shots": _marked(report.shots, rulings), "scenes": scenes, "summary": summary})


def trimmed(report: Report, top: int | None) -> Report:
    return report if top is None else report.model_copy(update={"shots": report.shots[:top], "windows": None})


def ruled(rulings: Sequence[Ruling], verdict: Verdict | None) -> list[Span]:
    return merge(Span(ruling.start, ruling.end) for ruling in rulings if ruling.verdict == verdict)


def _marked(shots: list[Shot], rulings: Sequence[Ruling]) -> list[Shot]:
    """A shot has a verdict if that covers the whole of it."""
    spans = sorted(
        (*span, verdict) for verdict in {each.verdict for each in rulings} for span in ruled(rulings, verdict)
    )

    def mark(shot: Shot) -> Shot:
        index = bisect_right(spans, shot.start, key=lambda span: span[0]) - 1
        covered = index >= 0 and spans[index][1] >= shot.end
        return shot.model_copy(update={"verdict": spans[index][2]}) if covered else shot

    return [mark(shot) for shot in shots]
