"""Figures on severity and on whole clips. An example is a window of a timed label, or a file labelled whole."""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from fracas.analysis.grades import GRADES, MILD, STRONG
from fracas.analysis.outline import Outline
from fracas.analysis.report import Report
from fracas.training import metrics
from fracas.training.labels import Label
from fracas.training.recordings import Recording
from fracas.training.severity import count_runs

Shares = dict[str, np.ndarray]  # each figure's numerator and denominator
STYLES = {"live": -1, "animated": 1, "drawn": 1, "cg": 1}


def judge_severity(report: Report, recording: Recording) -> Shares:
    outline, thresholds = Outline.of_report(report), report.model.thresholds
    # Each window's grade at each level; 0 where it is not flagged.
    grades = {level: outline.grades * outline.flagged(threshold) for level, threshold in thresholds}
    hits, totals = Counter[str](), Counter[str]()
    for label, windows in recording.labelled_windows.items():
        for example in windows[:, None] if label.span else [windows]:
            worst = {level: int(own[example].max()) for level, own in grades.items()}
            for name, hit in _trials(label, worst, np.sign(outline.animated[example].sum()), report):
                hits[name], totals[name] = hits[name] + hit, totals[name] + 1
    shares = {name: np.array([hits[name], total], float) for name, total in totals.items()}
    if report.model.rates_severity and not recording.whole_file:
        hours = sum(span.seconds for span in recording.spans(False)) / 3600
        for level in ("low", "medium"):
            scenes = count_runs(recording.harmless_windows & (grades[level] == STRONG))
            shares[f"strong.{level}.false_scenes"] = np.array([scenes, hours])
    return shares


def _trials(label: Label, worst: dict[str, int], style: int, report: Report) -> Iterator[tuple[str, bool]]:
    if not label.span:
        name = "caught" if label.violent else "false_alarms"
        yield from ((f"clips.{level}.{name}", grade > 0) for level, grade in worst.items())
    if not report.model.rates_severity:
        return
    for level in ("low", "medium"):
        if label.severity == "strong":
            yield f"strong.{level}.caught", worst[level] == STRONG
        elif not label.violent and not label.span:
            yield f"strong.{level}.false_clips", worst[level] == STRONG
    if label.severity and worst["low"]:
        yield "severity.right", worst["low"] == GRADES[label.severity]
        yield "mild.right" if label.severity == "mild" else "mild.wrong", worst["low"] == MILD
    if style and (stated := STYLES.get(label.cells.get("style", "").casefold())):
        yield "style.right", style == stated


def measure_severity(outcomes: Sequence[Shares]) -> dict[str, float]:
    sums: Shares = {}
    for shares in outcomes:
        for name, share in shares.items():
            sums[name] = sums.get(name, 0) + share
    return {name: metrics.share(*sums[name]) for name in sorted(sums)}
