"""Scenes and the summary: pure functions of a report's windows, gaps and verdicts."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence

import numpy as np

from fracas.analysis.outline import Outline
from fracas.analysis.report import Gap, MinLevel, Report, Scene, Shot, Summary, Verdict
from fracas.analysis.ruling import Ruling
from fracas.media.spans import Span, merge
from fracas.model.model import LEVELS, Thresholds

MAX_REASONS = 3


def main_reasons(outline: Outline, pieces: slice) -> list[str]:
    support: Counter[str] = Counter()
    weights = 1000 * outline.scores[pieces] * (outline.ends[pieces] - outline.starts[pieces])
    for kind, weight in zip(outline.kinds[pieces], weights.tolist(), strict=True):
        support.update(dict.fromkeys(outline.reasons[kind], round(weight)))
    return [reason for reason, _ in support.most_common(MAX_REASONS)]


def find_scenes(outline: Outline, thresholds: Thresholds, min_level: MinLevel) -> list[Scene]:
    scenes = []
    for first, last in zip(*outline.runs(getattr(thresholds, min_level)), strict=True):
        run = slice(first, last + 1)
        score, start, end = outline.scores[run].max().item(), outline.starts[first], outline.ends[last]
        level, reasons = thresholds.level(score), main_reasons(outline, run)
        scenes.append(Scene(start=start, end=end, score=score, level=level, reasons=reasons))
    return scenes


def summarise(outline: Outline, gaps: list[Gap], thresholds: Thresholds, min_level: MinLevel = "medium") -> Summary:
    levels = np.searchsorted([thresholds.low, thresholds.medium, thresholds.high], outline.scores, "right")
    seconds = np.bincount(levels, outline.seconds, len(LEVELS)).tolist()
    score = outline.scores.max().item()
    level = thresholds.level(score)
    return Summary(
        score=score,
        level="unknown" if gaps and level != "high" else level,
        flagged_seconds=round(sum(seconds[LEVELS.index(min_level) :]), 3),
        complete=not gaps,
        seconds_by_level={name: round(total, 3) for name, total in zip(LEVELS, seconds, strict=True)},
    )


def at_level(report: Report, min_level: MinLevel = "medium", rulings: Sequence[Ruling] = ()) -> Report:
    """A whole report with its scenes and summary made again. Rulings override the model's scores."""
    assert report.windows is not None, "a report trimmed with `top` has no windows to make scenes from"
    outline, thresholds = Outline.of(report.windows).judged(rulings), report.model.thresholds
    scenes, summary = (
        find_scenes(outline, thresholds, min_level),
        summarise(outline, report.gaps, thresholds, min_level),
    )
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
