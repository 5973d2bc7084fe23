"""What was not analysed, and when small losses come to matter."""

import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from fracas.timeline.spans import Span, merge

MIN_GAP_SECONDS = 0.5


@dataclass(frozen=True)
class Gap:
    start: float
    end: float
    reason: str


def adding_up(holes: Iterable[Span], *, within: float = math.inf) -> list[Span]:
    """The holes that come to MIN_GAP_SECONDS, alone or with those that start within so many seconds of them."""
    ordered = merge(hole for hole in holes if hole.seconds > 0)
    starts = np.array([hole.start for hole in ordered])
    totals = np.cumsum([0.0, *(hole.seconds for hole in ordered)])
    nearby = totals[starts.searchsorted(starts + within, "right")] - totals[starts.searchsorted(starts - within)]
    return [hole for hole, lost in zip(ordered, nearby, strict=True) if lost >= MIN_GAP_SECONDS]


def joined(gaps: Iterable[Gap]) -> list[Gap]:
    """In order, with those of one reason that touch made one."""
    by_reason = defaultdict(list)
    for gap in gaps:
        by_reason[gap.reason].append(Span(gap.start, gap.end))
    whole = (Gap(*span, reason) for reason, spans in by_reason.items() for span in merge(spans, within=0.001))
    return sorted(whole, key=lambda gap: gap.start)
