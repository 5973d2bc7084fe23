"""Reports held against labels, and the figures that a set of them gives."""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from fracas.analysis.outline import Outline
from fracas.analysis.ranking import build_report
from fracas.analysis.report import MIN_LEVELS, Report, Timed
from fracas.analysis.scenes import find_scenes
from fracas.model.model import Model
from fracas.timeline.spans import Span, subtract
from fracas.training import metrics
from fracas.training.by_severity import Shares, judge_severity, measure_severity
from fracas.training.by_window import WindowOutcome, judge_windows, measure_windows
from fracas.training.examples import label_of_each
from fracas.training.recordings import Recording, holding

FUSED = ""  # the fused score's key among the cues'
RESAMPLES = 1000
NEUTRAL = 0.5


@dataclass(frozen=True)
class Outcome:
    group: str
    truth: np.ndarray  # per example: a labelled second, or the whole file
    scores: dict[str, np.ndarray]  # per example, fused and by cue; NaN where a cue had no input
    seconds: np.ndarray  # (non-violent or violent, all or flagged at each level)
    ranking: dict[str, float]  # per-film figures; empty unless the film has timed violence
    windows: WindowOutcome
    severity: Shares


@dataclass(frozen=True)
class Figure:
    value: float
    low: float  # the 95% interval
    high: float


def _spans(items: Sequence[Timed]) -> list[Span]:
    return [Span(item.start, item.end) for item in items]


def report_on(model: Model, recording: Recording) -> Report:
    reasons = recording.reasons or (lambda _: [])
    return build_report(model, "", recording.timeline, recording.raw, reasons, recording.pictures)


def judge(model: Model, recording: Recording) -> Outcome:
    report = report_on(model, recording)
    windows, severity = judge_windows(report, recording), judge_severity(report, recording)
    shots = sorted(report.shots, key=lambda shot: shot.index)
    per_shot = {FUSED: np.array([shot.score for shot in shots])}
    per_shot |= {cue: np.array([shot.cues[cue] for shot in shots], float) for cue in model.cues}
    times, violent = recording.seconds
    outline, flagged = Outline.of_report(report), [np.ones(len(times), bool)]
    for level in MIN_LEVELS:
        flagged.append(holding(outline.spans(outline.flagged(getattr(model.thresholds, level))), times) >= 0)
    seconds = np.array([[(flags & (violent == kind)).sum() for flags in flagged] for kind in (False, True)])
    if recording.whole_file:
        scores = {name: np.fmax.reduce(values, keepdims=True) for name, values in per_shot.items()}
        return Outcome(recording.group, np.array([recording.labels[0].violent]), scores, seconds, {}, windows, severity)
    holder = holding(_spans(shots), times)
    scores = {name: values[holder] for name, values in per_shot.items()}
    return Outcome(recording.group, violent, scores, seconds, _ranking_figures(report, recording), windows, severity)


def _ranking_figures(report: Report, recording: Recording) -> dict[str, float]:
    """Shots and segments that lie mostly in unlabelled time are left out."""
    labels = label_of_each(recording.timeline.shots, recording.labels)
    ranked = [label.violent for shot in report.shots if (label := labels[shot.index])]
    figures = {}
    if any(ranked):
        figures["r_precision"] = metrics.r_precision(ranked)
        for k in (20, 100):
            figures[f"ap@{k}"] = metrics.average_precision_at(ranked, k)
            figures[f"precision@{k}"] = metrics.precision_at(ranked, k)
            figures[f"rp@{k}"] = metrics.r_precision(ranked, k)
    if truths := recording.spans(True):
        scenes = find_scenes(Outline.of_report(report), report.model.thresholds, "low")
        segments = _spans(sorted(scenes, key=lambda scene: -scene.score))
        labelled = truths + recording.spans(False)
        judged = [
            segment
            for segment in segments
            if metrics.average_precision_2014([segment], truths)
            or sum(piece.seconds for piece in subtract([segment], labelled)) <= segment.seconds / 2
        ]
        figures["map2014"] = metrics.average_precision_2014(judged, truths)
    return figures


def pooled(outcomes: list[Outcome], cue: str = FUSED) -> tuple[np.ndarray, np.ndarray]:
    """Every example's class and score. A cue that never had input gives none."""
    truth = np.concatenate([outcome.truth for outcome in outcomes])
    scores = np.concatenate([outcome.scores[cue] for outcome in outcomes])
    return (truth[:0], scores[:0]) if np.isnan(scores).all() else (truth, np.nan_to_num(scores, nan=NEUTRAL))


def measure_briefly(outcomes: list[Outcome]) -> dict[str, float]:
    """The figures by window and by level, which also make sense for a part of a film's labels."""
    figures = measure_windows([outcome.windows for outcome in outcomes])
    harmless, violent = np.sum([outcome.seconds for outcome in outcomes], axis=0)
    for column, level in enumerate(MIN_LEVELS, 1):
        figures[f"{level}.caught"] = metrics.share(violent[column], violent[0])
        figures[f"{level}.false_alarms"] = metrics.share(harmless[column], harmless[0])
        flagged = violent[column] + harmless[column] if violent[0] and harmless[0] else 0
        figures[f"{level}.precision"] = metrics.share(violent[column], flagged)
    return figures | measure_severity([outcome.severity for outcome in outcomes])


def measure(outcomes: list[Outcome]) -> dict[str, float]:
    """NaN where the labels cannot give a figure."""
    figures = {"auc": metrics.auc(*pooled(outcomes)), "ap": metrics.average_precision(*pooled(outcomes))}
    figures |= measure_briefly(outcomes)
    per_film = defaultdict(list)
    for outcome in outcomes:
        for name, value in outcome.ranking.items():
            per_film[name].append(value)
    figures |= {name: sum(values) / len(values) for name, values in per_film.items()}
    for cue in filter(None, outcomes[0].scores):
        examples = pooled(outcomes, cue)
        figures |= {f"cue.{cue}.auc": metrics.auc(*examples), f"cue.{cue}.ap": metrics.average_precision(*examples)}
    return figures


def bootstrap(groups: list[str], figures_of: Callable[[list[int]], dict[str, float]]) -> dict[str, Figure]:
    """Figures with intervals from resampling whole groups. `figures_of` gets indices into `groups`."""
    members = defaultdict(list)
    for index, group in enumerate(groups):
        members[group].append(index)
    units = list(members.values())
    draws = np.random.default_rng(0).integers(len(units), size=(RESAMPLES if len(units) > 1 else 0, len(units)))
    samples = [figures_of([index for unit in draw for index in units[unit]]) for draw in draws]
    result = {}
    for name, value in figures_of(list(range(len(groups)))).items():
        if not math.isnan(value):
            values = [sample[name] for sample in samples if not math.isnan(sample.get(name, math.nan))]
            result[name] = Figure(value, *(np.percentile(values, [2.5, 97.5]).tolist() if values else [math.nan] * 2))
    return result


def figures(outcomes: list[Outcome], *, brief: bool = False) -> dict[str, Figure]:
    chosen = measure_briefly if brief else measure
    return bootstrap([each.group for each in outcomes], lambda picks: chosen([outcomes[index] for index in picks]))


def auc_gain(first: list[Outcome], second: list[Outcome], cues: tuple[str, str] = (FUSED, FUSED)) -> Figure:
    """How much higher the first's AUC is than the second's, on the same recordings."""

    def gain(picks: list[int]) -> dict[str, float]:
        a, b = (
            metrics.auc(*pooled([side[i] for i in picks], cue)) for side, cue in zip((first, second), cues, strict=True)
        )
        return {"gain": a - b}

    return bootstrap([each.group for each in first], gain)["gain"]
