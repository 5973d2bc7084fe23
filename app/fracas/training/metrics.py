"""Ranking metrics. The MediaEval ones are our reading: the official scorer is not available."""

import math
from collections.abc import Sequence

import numpy as np

from fracas.timeline.spans import Span


def precision_recall(
    truth: np.ndarray, scores: np.ndarray, counts: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """At each distinct score, from the highest. `counts` says how many examples each entry stands for."""
    hits, misses = _tally(truth, scores, counts)
    return hits / (hits + misses), hits / max(hits[-1], 1)


def _tally(truth: np.ndarray, scores: np.ndarray, counts: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
    # scikit-learn gives the same figures, but its input checks make a bootstrap ten times slower.
    order = np.argsort(-scores)
    last_of_tie = np.flatnonzero(np.diff(scores[order], append=-np.inf))
    each = 1 if counts is None else counts[order]
    return np.cumsum(truth[order] * each)[last_of_tie], np.cumsum(~truth[order] * each)[last_of_tie]


def auc(truth: np.ndarray, scores: np.ndarray, counts: np.ndarray | None = None) -> float:
    if truth.all() or not truth.any():
        return math.nan
    hits, misses = _tally(truth, scores, counts)
    return float(np.trapezoid(np.append(0, hits), np.append(0, misses)) / (hits[-1] * misses[-1]))


def average_precision(truth: np.ndarray, scores: np.ndarray, counts: np.ndarray | None = None) -> float:
    if truth.all() or not truth.any():
        return math.nan
    precision, recall = precision_recall(truth, scores, counts)
    return float(np.diff(recall, prepend=0) @ precision)


def caught_at(false_alarms: float, truth: np.ndarray, scores: np.ndarray, counts: np.ndarray | None = None) -> float:
    """The share of violent examples above the score that this share of the harmless ones exceeds."""
    if truth.all() or not truth.any():
        return math.nan
    hits, misses = _tally(truth, scores, counts)
    return float(hits[misses <= false_alarms * misses[-1]].max(initial=0) / hits[-1])


def share(part: float, whole: float) -> float:
    return float(part / whole) if whole else math.nan


def precision_at(ranked: Sequence[bool], k: int) -> float:
    """Of the top k, or of all if there are fewer."""
    return sum(ranked[:k]) / len(ranked[:k])


def average_precision_at(ranked: Sequence[bool], k: int) -> float:
    """The mean of the precision at each hit within the top k."""
    precisions = [precision_at(ranked, rank) for rank, hit in enumerate(ranked[:k], 1) if hit]
    return sum(precisions) / len(precisions) if precisions else 0.0


def r_precision(ranked: Sequence[bool], k: int | None = None) -> float:
    """Precision at the number of violent shots, or at k if that is fewer."""
    return precision_at(ranked, min(sum(ranked), k or len(ranked)))


def average_precision_2014(ranked: Sequence[Span], truths: Sequence[Span]) -> float:
    """A segment hits a true one that it overlaps by more than half of either; later hits on that one are ignored."""
    found: set[Span] = set()
    counted, total = 0, 0.0
    for segment in ranked:
        hits = [
            truth
            for truth in truths
            if min(segment.end, truth.end) - max(segment.start, truth.start) > min(segment.seconds, truth.seconds) / 2
        ]
        if new := [truth for truth in hits if truth not in found]:
            found.add(new[0])
            counted += 1
            total += len(found) / counted
        elif not hits:
            counted += 1
    return total / len(truths)
