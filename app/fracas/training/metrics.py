"""Ranking metrics. The MediaEval ones are our reading: the official scorer is not available."""

import math
from collections.abc import Sequence

import numpy as np

from fracas.media.spans import Span


def precision_recall(truth: np.ndarray, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """At each distinct score, from the highest."""
    hits, taken = _tally(truth, scores)
    return hits / taken, hits / max(hits[-1], 1)


def _tally(truth: np.ndarray, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    # scikit-learn gives the same figures, but its input checks make a bootstrap ten times slower.
    order = np.argsort(-scores)
    last_of_tie = np.flatnonzero(np.diff(scores[order], append=-np.inf))
    return np.cumsum(truth[order])[last_of_tie], last_of_tie + 1


def auc(truth: np.ndarray, scores: np.ndarray) -> float:
    if truth.all() or not truth.any():
        return math.nan
    hits, taken = _tally(truth, scores)
    misses = taken - hits
    return float(np.trapezoid(np.append(0, hits), np.append(0, misses)) / (hits[-1] * misses[-1]))


def average_precision(truth: np.ndarray, scores: np.ndarray) -> float:
    if truth.all() or not truth.any():
        return math.nan
    precision, recall = precision_recall(truth, scores)
    return float(np.diff(recall, prepend=0) @ precision)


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
