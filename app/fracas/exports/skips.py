"""The ranges that a player should skip."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass

from fracas.analysis.grades import GRADES, severity_of
from fracas.analysis.report import Report
from fracas.analysis.ruling import Ruling
from fracas.analysis.scenes import ruled
from fracas.model.levels import Level, Severity
from fracas.timeline.spans import Span, merge, subtract

PADDING_SECONDS = 0.5
MIN_KEPT_SECONDS = 2.0  # playing less than this between two skips is a stutter


@dataclass(frozen=True)
class Skip:
    start: float
    end: float
    score: float
    level: Level
    severity: Severity | None
    reasons: list[str]


def skip_spans(
    scenes: list[Span], gaps: list[Span], harmless: list[Span], duration: float, padding: float = PADDING_SECONDS
) -> list[Span]:
    """Scenes and gaps, padded: in order, inside the video, never touching, and clear of what is marked harmless."""
    parts = merge([*scenes, *gaps])
    padded = (Span(max(start - padding, 0.0), min(end + padding, duration)) for start, end in parts)
    pieces = subtract(merge(padded, within=MIN_KEPT_SECONDS), subtract(harmless, gaps) if gaps else harmless)
    starts = [part.start for part in parts]
    # A piece without a part is padding that a verdict has cut off.
    return [piece for piece in pieces if bisect_left(starts, piece.start) < bisect_right(starts, piece.end)]


def skip_ranges(report: Report, padding: float = PADDING_SECONDS, rulings: Sequence[Ruling] = ()) -> list[Skip]:
    """The report's scenes must follow the rulings already."""
    parts = [Skip(s.start, s.end, s.score, s.level, s.severity, s.reasons) for s in report.scenes]
    parts += [Skip(gap.start, gap.end, 1.0, "high", None, ["unanalysed"]) for gap in report.gaps]
    parts.sort(key=lambda part: part.start, reverse=True)
    scenes, gaps = ([Span(each.start, each.end) for each in kind] for kind in (report.scenes, report.gaps))
    skips = []
    for span in skip_spans(scenes, gaps, ruled(rulings, "nonviolent"), report.video.duration, padding):
        inside = []
        while parts and parts[-1].start <= span.end:
            inside.append(parts.pop())
        top = max(inside, key=lambda part: part.score)
        worst = severity_of(max(GRADES[part.severity] for part in inside))
        reasons = list(dict.fromkeys(reason for part in inside for reason in part.reasons))
        skips.append(Skip(round(span.start, 3), round(span.end, 3), top.score, top.level, worst, reasons))
    return skips


def kept_ranges(report: Report, skips: list[Skip]) -> list[Span]:
    return list(subtract([Span(0.0, report.video.duration)], (Span(skip.start, skip.end) for skip in skips)))
