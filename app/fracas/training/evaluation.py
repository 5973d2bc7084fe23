"""Measuring models on label files."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

from threadpoolctl import threadpool_limits

from fracas.errors import TrainingError
from fracas.model.model import Model
from fracas.settings import Settings
from fracas.training.calibration import recalibrated
from fracas.training.feature_cache import cached_measurements
from fracas.training.folds import label_folds
from fracas.training.labels import Label, LabelSet
from fracas.training.labels.label import reasons_in
from fracas.training.outcomes import Outcome, judge
from fracas.training.progress import Progress, silent
from fracas.training.recordings import Recording, record
from fracas.training.trainer import fit

Refit = Literal["nothing", "fusion", "cues"]


@dataclass(frozen=True)
class Evaluation:
    model: Model
    labels: LabelSet
    refit: Refit
    trials: list[tuple[Model, Recording]]  # with cross-validation, each recording has its fold's model

    @cached_property
    def outcomes(self) -> list[Outcome]:
        return [judge(model, recording) for model, recording in self.trials]

    def only(self, wanted: Callable[[Label], bool]) -> "Evaluation":
        """The same scores, held against some of the labels."""
        kept = ((model, replace(each, labels=list(filter(wanted, each.labels)))) for model, each in self.trials)
        return replace(self, trials=[(model, each) for model, each in kept if each.labels])

    def seconds_in_gaps(self, violent: bool) -> float:
        return round(sum(recording.seconds_in_gaps(violent) for _, recording in self.trials), 1)

    @property
    def unknown_kinds(self) -> list[str]:
        """Those that no reason can match, if the model gives reasons."""
        labels = (label for _, each in self.trials if each.reasons for label in each.labels if label.violent)
        return sorted({kind.casefold() for label in labels for kind in label.values("kind") if not reasons_in(kind)})

    @property
    def fitted(self) -> bool:
        """True if what was measured had been fitted to these very labels, which flatters it."""
        roles = {source.role for source in self.model.data if source.digest == self.labels.digest}
        return bool({"nothing": roles, "fusion": roles - {"calibration"}, "cues": set()}[self.refit])


def evaluate(
    model: Model,
    sets: list[LabelSet],
    settings: Settings,
    *,
    refit: Refit = "nothing",
    mute: bool = False,
    progress: Progress = silent,
) -> list[Evaluation]:
    """Folds run across all the sets together. With `mute`, tested videos lose their sound; fitting keeps it."""
    recipe = model.recipe
    labels = [row for each in sets for row in each.rows]
    folds = {} if refit == "nothing" else label_folds(labels, recipe.seed)
    measured = cached_measurements((row.path for row in labels), recipe.used_signals, settings, progress)
    with threadpool_limits(1):
        recordings = [record(each.rows, measured, model.cues, recipe) for each in sets]

    def without(fold: str) -> Model:
        if refit == "fusion":
            others = [each for part in recordings for each in part if folds[each.group] != fold]
            return recalibrated(model, others)
        # Cues that were kept to sound files have seen none of these videos, so they stay.
        seen = {source.digest for source in model.data if source.role == "both"} & {each.digest for each in sets}
        keep = {name: cue for name, cue in model.cues.items() if recipe.cues[name].prefer_sound_files and not seen}
        rest = [replace(row, fold=None) for row in labels if folds[row.group] != fold]  # it deals inner folds itself
        return fit(rest, [], measured, recipe, settings, keep=keep)

    names = sorted(set(folds.values()))
    models = {fold: without(fold) for fold in progress(names, "Cross-validating", len(names))}

    def trial(recording: Recording) -> tuple[Model, Recording]:
        tested = models[folds[recording.group]] if folds else model
        if refit == "cues":
            recording = record(recording.labels, measured, tested.cues, recipe)[0]
        if mute:
            recording = replace(recording, raw=recording.raw.copy())
            recording.raw[:, [cue.cue.signal.from_sound for cue in model.cues.values()]] = float("nan")
        return tested, recording

    evaluations = [
        Evaluation(model, each, refit, [trial(recording) for recording in part])
        for each, part in zip(sets, recordings, strict=True)
    ]
    for each in evaluations:
        if not any(len(outcome.truth) for outcome in each.outcomes):
            raise TrainingError(f"{each.labels.path}: none of its labelled time could be analysed.")
    return evaluations
