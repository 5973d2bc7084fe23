"""Labelled videos with their raw cue scores: what fusion is fitted to and models are measured on."""

import math
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

import numpy as np

from fracas.analysis.outline import holders
from fracas.model.model import TrainedCue, cue_inputs, reasons_for, severity_inputs
from fracas.model.recipe import Recipe
from fracas.signals.measurements import Measurements
from fracas.timeline.spans import Span, merge, subtract
from fracas.timeline.timeline import Timeline
from fracas.training.examples import by_file, label_of_each
from fracas.training.labels import Label


def holding(spans: list[Span] | np.ndarray, times: np.ndarray) -> np.ndarray:
    """The index of the span that holds each time, or -1."""
    starts, ends = np.array(spans).reshape(-1, 2).T
    return holders(starts, ends, times)


@dataclass(frozen=True)
class Recording:
    """One group's labels in one video."""

    labels: list[Label]
    timeline: Timeline
    windows: list[Span]
    raw: np.ndarray  # (windows, cues)
    reasons: Callable[[int], list[str]] | None = None  # of a window, if the model gives any
    pictures: np.ndarray | None = None  # (windows, features) if it describes severity

    @property
    def group(self) -> str:
        return self.labels[0].group

    @property
    def whole_file(self) -> bool:
        return any(label.span is None for label in self.labels)

    def spans(self, violent: bool) -> list[Span]:
        extents = (label.extent for label in self.labels if label.violent == violent)
        end = self.timeline.duration
        return merge(Span(span.start, min(span.end, end)) for span in extents if span.start < end)

    def steps(self, spans: list[Span], seconds: float) -> np.ndarray:
        """For each window, how many steps of the video's clock have their middle both in it and in these spans."""
        times = np.concatenate([np.empty(0), *(_middles(span, self.timeline.duration, seconds) for span in spans)])
        windows = holding(self.windows, times)
        return np.bincount(windows[windows >= 0], minlength=len(self.windows))

    @cached_property
    def labelled_windows(self) -> dict[Label, np.ndarray]:
        """The indices of the windows that each label covers most of."""
        windows = defaultdict(list)
        for index, label in enumerate(label_of_each(self.windows, self.labels)):
            if label:
                windows[label].append(index)
        return {label: np.array(indices) for label, indices in windows.items()}

    @property
    def harmless_windows(self) -> np.ndarray:
        harmless = np.zeros(len(self.windows), bool)
        for label, windows in self.labelled_windows.items():
            harmless[windows] = not label.violent
        return harmless

    def seconds_in_gaps(self, violent: bool) -> float:
        """Labelled time that has no window, because its picture was lost."""
        return math.fsum(span.seconds for span in subtract(self.spans(violent), self.windows))

    @cached_property
    def seconds(self) -> tuple[np.ndarray, np.ndarray]:
        """The middle and the class of every labelled second that was analysed. A shorter span counts as one."""
        times, classes = [], []
        for violent in (True, False):
            for span in self.spans(violent):
                count = max(round(span.seconds), 1)
                times += list(span.start + (np.arange(count) + 0.5) * span.seconds / count)
                classes += [violent] * count
        analysed = holding(self.windows, np.array(times)) >= 0
        return np.array(times)[analysed], np.array(classes, bool)[analysed]


def _middles(span: Span, limit: float, step: float) -> np.ndarray:
    first, last = (math.ceil(min(time, limit) / step - 0.5) for time in span)
    return (np.arange(first, last) + 0.5) * step


def record(
    labels: list[Label], measured: dict[Path, Measurements], cues: dict[str, TrainedCue], recipe: Recipe
) -> list[Recording]:
    recordings = []
    for path, own in by_file(labels).items():
        timeline = measured[path].timeline
        windows = recipe.windows_of(timeline)
        inputs = cue_inputs(measured[path], cues, recipe)
        raw = np.column_stack([cue.score(rows) for cue, rows in inputs])
        names_things = any(each.cue.gives_reasons for each in cues.values())
        reasons = partial(reasons_for, inputs) if names_things else None
        groups = defaultdict(list)
        for label in own:
            groups[label.group].append(label)
        pictures = severity_inputs(inputs)
        recordings += [Recording(rows, timeline, windows, raw, reasons, pictures) for rows in groups.values()]
    return recordings
