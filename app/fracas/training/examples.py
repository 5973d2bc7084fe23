"""Labels to the examples that a cue is fitted on."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from fracas.cues.base import Cue
from fracas.model.recipe import Recipe
from fracas.signals.measurements import Measurements
from fracas.signals.spectrum import FRAME_SECONDS, POWER_FLOOR
from fracas.timeline.spans import Span
from fracas.training.labels import Label

CROP_SECONDS = (0.8, 2.5)  # for recipes whose windows follow the shots
CROPS_PER_VIOLENT_CLIP = 3
SECONDS_PER_HARMLESS_CROP = 4
DECIBELS_ABOVE_BACKGROUND = (0, 25)


@dataclass(frozen=True)
class Example:
    rows: np.ndarray
    violent: bool
    group: str


def by_file(labels: Iterable[Label]) -> dict[Path, list[Label]]:
    files = defaultdict(list)
    for label in labels:
        files[label.path].append(label)
    return files


def label_of_each(spans: list[Span], labels: list[Label]) -> list[Label | None]:
    """The label that covers most of each span, if labels of that class cover at least half of it."""
    starts, ends = np.array(spans).reshape(-1, 2).T
    cover, most = np.zeros((2, len(spans))), np.zeros((2, len(spans)))
    best = np.zeros((2, len(spans)), int)
    for index, label in enumerate(labels):
        kind, (start, end) = int(label.violent), label.extent
        near = slice(np.searchsorted(ends, start, "right"), np.searchsorted(starts, end))
        overlap = np.minimum(ends[near], end) - np.maximum(starts[near], start)
        cover[kind, near] += overlap
        best[kind, near] = np.where(overlap > most[kind, near], index, best[kind, near])
        most[kind, near] = np.maximum(overlap, most[kind, near])
    return [
        labels[best[kind, index]] if cover[kind, index] >= spans[index].seconds / 2 else None
        for index, kind in enumerate((cover[1] >= cover[0]).astype(int))
    ]


def window_examples(
    cue: Cue, labels: list[Label], measured: dict[Path, Measurements], recipe: Recipe
) -> Iterator[Example]:
    for path, own in by_file(labels).items():
        spans = recipe.windows_of(measured[path].timeline)
        windows = cue.windows(measured[path].series[cue.signal.name], spans)
        for rows, label in zip(windows, label_of_each(spans, own), strict=True):
            if label and len(rows):
                yield Example(rows, label.violent, label.group)


def sound_file_examples(
    cue: Cue, labels: list[Label], measured: dict[Path, Measurements], recipe: Recipe, *, mix: bool
) -> Iterator[Example]:
    """Window-sized crops of sound clips; those of a violent clip hold its peak.

    With `mix` each is laid over a harmless clip, as films lay effects over speech and music. Both classes then
    have the same lengths and backgrounds, so that neither can give the label away.
    """
    random = np.random.default_rng(recipe.seed)
    seconds = CROP_SECONDS if isinstance(recipe.windows, str) else (recipe.windows, recipe.windows)
    shortest, longest = (round(each / FRAME_SECONDS) for each in seconds)
    clips: list[tuple[Label, np.ndarray]] = []
    for path, own in by_file(labels).items():
        clips += zip(own, measured[path].series[cue.signal.name].within([row.extent for row in own]), strict=True)
    backgrounds = [rows for label, rows in clips if mix and not label.violent and len(rows) >= longest]
    chances = np.array([len(rows) for rows in backgrounds]) / max(sum(map(len, backgrounds)), 1)

    for label, rows in clips:
        if not len(rows):
            continue
        power = _power(rows)
        harmless_crops = 1 + int(len(rows) * FRAME_SECONDS / SECONDS_PER_HARMLESS_CROP)
        for number in range(CROPS_PER_VIOLENT_CLIP if label.violent else harmless_crops):
            length = int(random.integers(shortest, longest + 1))
            focus = power.sum(axis=1).argmax() if label.violent or number == 0 else random.integers(len(power))
            first = max(min(focus - random.integers(length // 2 + 1), len(power) - length), 0)
            crop = power[first : first + length]
            if backgrounds:
                crop = _lay_over(crop, backgrounds[random.choice(len(backgrounds), p=chances)], length, random)
            yield Example((10 * np.log10(crop + POWER_FLOOR)).astype(np.float16), label.violent, label.group)


def _power(decibels: np.ndarray) -> np.ndarray:
    return 10 ** (decibels.astype(np.float32) / 10)


def _lay_over(event: np.ndarray, background: np.ndarray, length: int, random: np.random.Generator) -> np.ndarray:
    """The band powers of unrelated sounds add, so no waveform is needed."""
    first = random.integers(len(background) - length + 1)
    mixed = _power(background[first : first + length])
    mixed *= event.sum(axis=1).max() / mixed.sum(axis=1).max() / 10 ** (random.uniform(*DECIBELS_ABOVE_BACKGROUND) / 10)
    onset = random.integers(length - len(event) + 1)
    mixed[onset : onset + len(event)] += event
    return mixed
