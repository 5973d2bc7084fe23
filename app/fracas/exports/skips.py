"""The ranges that a player should skip."""

from dataclasses import dataclass

from fracas.analysis.report import Report
from fracas.media.spans import Span, merge, subtract
from fracas.model.model import Level

PADDING_SECONDS = 0.5
MIN_KEPT_SECONDS = 2.0  # playing less than this between two skips is a stutter


@dataclass(frozen=True)
class Skip:
    start: float
    end: float
    score: float
    level: Level
    reasons: list[str]


def skip_ranges(report: Report, padding: float = PADDING_SECONDS) -> list[Skip]:
    """Scenes and gaps, padded: in order, inside the video, and never touching."""
    duration = report.video.duration
    parts = [Skip(scene.start, scene.end, scene.score, scene.level, scene.reasons) for scene in report.scenes]
    parts += [Skip(gap.start, gap.end, 1.0, "high", ["unanalysed"]) for gap in report.gaps]
    parts.sort(key=lambda part: part.start, reverse=True)
    padded = (Span(max(part.start - padding, 0.0), min(part.end + padding, duration)) for part in parts)
    skips = []
    for span in merge(padded, within=MIN_KEPT_SECONDS):
        inside = []
        while parts and parts[-1].start <= span.end:
            inside.append(parts.pop())
        top = max(inside, key=lambda part: part.score)
        reasons = list(dict.fromkeys(reason for part in inside for reason in part.reasons))
        skips.append(Skip(round(span.start, 3), round(span.end, 3), top.score, top.level, reasons))
    return skips


def kept_ranges(report: Report, skips: list[Skip]) -> list[Span]:
    return list(subtract([Span(0.0, report.video.duration)], (Span(skip.start, skip.end) for skip in skips)))
