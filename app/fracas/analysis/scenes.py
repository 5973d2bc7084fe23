"""Scenes and the summary: pure functions of a report's windows, gaps and verdicts."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Mapping

from fracas.analysis.report import Gap, MinLevel, Report, Scene, Shot, Summary, Verdict, Window
from fracas.model.model import LEVELS, Thresholds

VERDICT_SCORES: dict[Verdict, float] = {"violent": 1.0, "nonviolent": 0.0}
MAX_REASONS = 3


def main_reasons(windows: Iterable[Window]) -> list[str]:
    support: Counter[str] = Counter()
    for window in windows:
        support.update(dict.fromkeys(window.reasons, round(1000 * window.score * (window.end - window.start))))
    return [reason for reason, _ in support.most_common(MAX_REASONS)]


def find_scenes(windows: list[Window], thresholds: Thresholds, min_level: MinLevel) -> list[Scene]:
    runs: list[list[Window]] = []
    for window in windows:
        if window.score >= getattr(thresholds, min_level):
            if not runs or runs[-1][-1].end < window.start:
                runs.append([])
            runs[-1].append(window)
    scenes = []
    for run in runs:
        score = max(window.score for window in run)
        level, reasons = thresholds.level(score), main_reasons(run)
        scenes.append(Scene(start=run[0].start, end=run[-1].end, score=score, level=level, reasons=reasons))
    return scenes


def summarise(windows: list[Window], scenes: list[Scene], gaps: list[Gap], thresholds: Thresholds) -> Summary:
    seconds = dict.fromkeys(LEVELS, 0.0)
    for window in windows:
        seconds[thresholds.level(window.score)] += window.end - window.start
    score = max(window.score for window in windows)
    level = thresholds.level(score)
    return Summary(
        score=score,
        level="unknown" if gaps and level != "high" else level,
        flagged_seconds=round(sum(scene.end - scene.start for scene in scenes), 3),
        complete=not gaps,
        seconds_by_level={name: round(total, 3) for name, total in seconds.items()},
    )


def at_level(report: Report, min_level: MinLevel = "medium", verdicts: Mapping[int, Verdict] | None = None) -> Report:
    """A whole report with its scenes and summary made again. Verdicts, by shot index, override the model's scores."""
    assert report.windows is not None, "a report trimmed with `top` has no windows to make scenes from"
    verdicts = verdicts or {}
    shots = [s.model_copy(update={"verdict": verdicts[s.index]}) if s.index in verdicts else s for s in report.shots]
    windows = _judged(report.windows, shots)
    scenes = find_scenes(windows, report.model.thresholds, min_level)
    summary = summarise(windows, scenes, report.gaps, report.model.thresholds)
    return report.model_copy(update={"shots": shots, "scenes": scenes, "summary": summary})


def trimmed(report: Report, top: int | None) -> Report:
    return report if top is None else report.model_copy(update={"shots": report.shots[:top], "windows": None})


def _judged(windows: list[Window], shots: list[Shot]) -> list[Window]:
    in_time = sorted(shots, key=lambda shot: shot.index)
    judged = []
    for window in windows:
        verdict = in_time[bisect_right(in_time, window.start, key=lambda shot: shot.start) - 1].verdict
        judged.append(window.model_copy(update={"score": VERDICT_SCORES[verdict]}) if verdict else window)
    return judged
