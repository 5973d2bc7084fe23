"""Figures by window, which is what skip lists and advisories are made from."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fracas.analysis.report import Report
from fracas.timeline.spans import merge
from fracas.training import metrics
from fracas.training.recordings import Recording

STEP_SECONDS = 0.1
FALSE_ALARMS = 0.02


@dataclass(frozen=True)
class WindowOutcome:
    """An entry for each class in each window."""

    truth: np.ndarray
    scores: np.ndarray
    counts: np.ndarray  # of labelled tenths of a second
    # Tenths flagged at `medium` whose label has kinds: all, those with a reason, and those with the right one first.
    reasons: np.ndarray


def judge_windows(report: Report, recording: Recording) -> WindowOutcome:
    windows = report.windows or []
    scores = np.array([window.score for window in windows])
    counts = np.concatenate([recording.steps(recording.spans(violent), STEP_SECONDS) for violent in (False, True)])
    truth, present = np.repeat([False, True], len(windows)), counts > 0

    kinds = [(label.extent, label.kinds) for label in recording.labels if label.violent and label.kinds]
    firsts = np.array([window.reasons[0] if window.reasons else "" for window in windows])
    flagged, named = scores >= report.model.thresholds.medium, recording.steps(merge(s for s, _ in kinds), STEP_SECONDS)
    right = sum(
        recording.steps(merge(span for span, own in kinds if reason in own), STEP_SECONDS)
        @ (flagged & (firsts == reason))
        for reason in set(firsts)
    )
    reasons = [named @ flagged, named @ (flagged & (firsts != "")), right] if recording.reasons else [0, 0, 0]
    return WindowOutcome(truth[present], np.tile(scores, 2)[present], counts[present], np.array(reasons))


def pooled_windows(outcomes: Sequence[WindowOutcome]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Classes, scores and counts."""
    truth, scores, counts = zip(*((each.truth, each.scores, each.counts) for each in outcomes), strict=True)
    return np.concatenate(truth), np.concatenate(scores), np.concatenate(counts)


def measure_windows(outcomes: Sequence[WindowOutcome]) -> dict[str, float]:
    examples = pooled_windows(outcomes)
    flagged, with_reason, right = np.sum([each.reasons for each in outcomes], axis=0)
    return {
        "window.auc": metrics.auc(*examples),
        "window.ap": metrics.average_precision(*examples),
        "window.caught@2%": metrics.caught_at(FALSE_ALARMS, *examples),
        "reason.given": metrics.share(with_reason, flagged),
        "reason.first_right": metrics.share(right, with_reason),
    }
