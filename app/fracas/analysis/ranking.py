"""Raw cue scores to a report: fuse them, rank the shots, and own up to what was not analysed."""

from bisect import bisect_left
from collections.abc import Callable
from dataclasses import asdict

import numpy as np

from fracas.analysis.grades import severity_of
from fracas.analysis.outline import Outline
from fracas.analysis.report import ModelInfo, Report, Shot, Track, Video, Window
from fracas.analysis.scenes import find_scenes, main_reasons, summarise
from fracas.model.model import Model
from fracas.model.severity import Rating
from fracas.timeline.gaps import MIN_GAP_SECONDS, Gap
from fracas.timeline.spans import Span, merge
from fracas.timeline.timeline import Timeline

DIGITS = 4


def build_report(
    model: Model,
    name: str,
    timeline: Timeline,
    raw: np.ndarray,
    reasons: Callable[[int], list[str]] = lambda _: [],
    pictures: np.ndarray | None = None,
) -> Report:
    """`raw` is (windows, cues); `reasons` gives those of a window by its index; `pictures` is for severity."""
    spans = model.recipe.windows_of(timeline)
    no_input = np.isnan(raw[:, model.recipe.fused_columns]).all(axis=1)
    middles = np.array(spans).mean(axis=1)
    has_picture = (timeline.picture.start <= middles) & (middles <= timeline.picture.end)
    scores = model.fusion.scores(raw, spans, model.recipe)
    scores[np.isnan(raw).all(axis=1) & ~has_picture] = 0  # silence with no picture: nothing is there
    rating = Rating(scores, [None] * len(spans), [None] * len(spans))
    if model.rater:
        assert pictures is not None
        rating = model.rater.rate(pictures, scores, spans, model.thresholds, model.recipe)
    windows = _windows(model, spans, raw, rating, reasons)
    gaps = list(timeline.gaps)
    for span in merge(spans[index] for index in np.flatnonzero(no_input & has_picture)):
        if span.seconds >= MIN_GAP_SECONDS or no_input.all():
            gaps.append(Gap(start=span.start, end=span.end, reason="None of this model's cues had any input here."))
    gaps.sort(key=lambda gap: gap.start)
    outline = Outline.of(windows, rates_severity=bool(model.rater))
    return Report(
        video=Video(
            name=name,
            duration=timeline.duration,
            width=timeline.width,
            height=timeline.height,
            has_audio=timeline.has_audio,
            tracks=[Track(**asdict(track)) for track in timeline.tracks],
            start_time=timeline.start_time,
        ),
        model=ModelInfo(
            name=model.name, version=model.version, thresholds=model.thresholds, rates_severity=bool(model.rater)
        ),
        summary=summarise(outline, gaps, model.thresholds),
        shots=_rank(model, timeline.shots, windows, outline),
        scenes=find_scenes(outline, model.thresholds, "medium"),
        windows=windows,
        gaps=gaps,
    )


def _windows(
    model: Model, spans: list[Span], raw: np.ndarray, rating: Rating, reasons: Callable[[int], list[str]]
) -> list[Window]:
    windows = []
    scores, cue_scores = rating.scores.round(DIGITS).tolist(), model.fusion.cue_scores(raw).round(DIGITS).tolist()
    for index, (span, score, own) in enumerate(zip(spans, scores, cue_scores, strict=True)):
        cues = {cue: None if np.isnan(value) else value for cue, value in zip(model.cues, own, strict=True)}
        windows.append(window := Window(start=span.start, end=span.end, score=score, cues=cues, reasons=[]))
        if score >= model.thresholds.low:
            window.severity, window.style, window.reasons = (
                rating.severities[index],
                rating.styles[index],
                reasons(index),
            )
        if window.severity == "strong":  # which is blood or a body
            window.reasons = list(dict.fromkeys([*window.reasons[:1], "injury"]))
    return windows


def windows_in(windows: list[Window], start: float, end: float) -> slice:
    return slice(*(bisect_left(windows, time, key=lambda window: window.start) for time in (start, end)))


def _rank(model: Model, spans: list[Span], windows: list[Window], outline: Outline) -> list[Shot]:
    shots = []
    for index, span in enumerate(spans):
        inside = windows_in(windows, *span)
        own = windows[inside]
        score = max(window.score for window in own)
        cues = {cue: max((v for w in own if (v := w.cues[cue]) is not None), default=None) for cue in model.cues}
        level, reasons = model.thresholds.level(score), main_reasons(outline, inside)
        shots.append(
            Shot(
                rank=0,
                index=index,
                start=span.start,
                end=span.end,
                score=score,
                level=level,
                severity=severity_of(outline.grades[inside].max()),
                cues=cues,
                reasons=reasons,
            )
        )
    shots.sort(key=lambda shot: -shot.score)
    for rank, shot in enumerate(shots, 1):
        shot.rank = rank
    return shots
