"""A recipe and labels to a model."""

import logging
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

import numpy as np
from threadpoolctl import threadpool_limits

from fracas.cues.base import Cue
from fracas.errors import TrainingError
from fracas.model.classifier import Classifier
from fracas.model.model import DataSource, Model, TrainedCue
from fracas.model.recipe import CueRecipe, Recipe
from fracas.settings import Settings
from fracas.signals.measurements import Measurements
from fracas.training.calibration import calibrate
from fracas.training.classifiers import choose_parameters, fit_classifier, undersample
from fracas.training.examples import sound_file_examples, window_examples
from fracas.training.feature_cache import cached_measurements
from fracas.training.folds import label_folds
from fracas.training.labels import Label, LabelSet
from fracas.training.pictures import sample_pictures
from fracas.training.progress import Progress, silent
from fracas.training.recordings import record
from fracas.training.severity import MIN_LABELS

MAX_EXAMPLES = 60_000  # several times what the SVMs use after undersampling

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class FittedCue:
    final: TrainedCue
    without_fold: dict[str, TrainedCue]


def train(
    sets: list[LabelSet], calibration: list[LabelSet], recipe: Recipe, settings: Settings, progress: Progress = silent
) -> Model:
    labels, held_out = ([row for each in part for row in each.rows] for part in (sets, calibration))
    if shared := {row.group for row in labels} & {row.group for row in held_out}:
        raise TrainingError(f"{min(shared)} is among both the training and the calibration labels. Keep it in one.")
    if len({row.violent for row in labels}) < 2:
        raise TrainingError("The labels are all of one class. Training needs violent and non-violent ones.")
    if not held_out:
        label_folds(labels, recipe.seed)  # too few groups should fail before the long work
    measured = cached_measurements((row.path for row in labels + held_out), recipe.used_signals, settings, progress)
    model = fit(labels, held_out, measured, recipe, settings, progress)
    if recipe.describes_severity and not model.rater:
        log.info(
            "The model gives no severity: that needs %d labels each of strong, mild and worse than mild.", MIN_LABELS
        )
    data = [describe_source(each, "cues" if held_out else "both") for each in sets]
    return replace(model, data=data + [describe_source(each, "calibration") for each in calibration])


def describe_source(labels: LabelSet, role: Literal["cues", "calibration", "both"]) -> DataSource:
    files, credits = {row.path for row in labels.rows}, {row.credit for row in labels.rows if row.credit}
    return DataSource(name=labels.name, role=role, files=len(files), digest=labels.digest, credits=sorted(credits))


def fit(
    labels: list[Label],
    held_out: list[Label],
    measured: dict[Path, Measurements],
    recipe: Recipe,
    settings: Settings,
    progress: Progress = silent,
    keep: dict[str, TrainedCue] | None = None,
) -> Model:
    """Fusion is fitted to `held_out`, or without any to out-of-fold scores on `labels`. Cues in `keep` stay."""
    videos = [row for row in labels if measured[row.path].timeline.width]
    folds = {} if held_out else label_folds(videos or labels, recipe.seed)
    fitted = {}
    # One thread per fit makes the result the same on any number of cores; the fits themselves run in parallel.
    with threadpool_limits(1):
        for name, cue in progress(recipe.cues.items(), "Fitting cues", len(recipe.cues)):
            if kept := (keep or {}).get(name):
                fitted[name] = FittedCue(kept, {})
            elif cue.features.is_score:
                shown = {
                    row.path: measured[row.path] for row in videos or held_out if measured[row.path].timeline.width
                }
                fitted[name] = _prepare_score(cue.features, shown, recipe, settings)
            else:
                fitted[name] = _fit_cue(name, cue, labels, folds, measured, recipe, settings)
        cues = {name: each.final for name, each in fitted.items()}
        recordings = record(held_out, measured, cues, recipe)
        for fold in progress(sorted(set(folds.values())), "Scoring held-out folds", len(set(folds.values()))):
            unseen = {name: each.without_fold.get(fold, each.final) for name, each in fitted.items()}
            recordings += record([row for row in videos if folds[row.group] == fold], measured, unseen, recipe)
        if not recordings:
            raise TrainingError("Fusion is fitted to video, and the labels name only sound files. Add some videos.")
        return Model(recipe, cues, *calibrate(recordings, recipe))


def _prepare_score(cue: Cue, videos: dict[Path, Measurements], recipe: Recipe, settings: Settings) -> FittedCue:
    signal, pictures = getattr(recipe.signals, cue.signal.name), sample_pictures(videos, settings)
    learned = cue.adjust(cue.learn([], recipe.seed, settings), pictures, signal, settings)
    return FittedCue(TrainedCue(cue, learned, Classifier.linear(np.ones(1), 0.0)), {})


def _fit_cue(
    name: str,
    cue: CueRecipe,
    labels: list[Label],
    folds: dict[str, str],
    measured: dict[Path, Measurements],
    recipe: Recipe,
    settings: Settings,
) -> FittedCue:
    sounds = [row for row in labels if cue.features.signal.from_sound and not measured[row.path].timeline.width]
    examples = list(sound_file_examples(cue.features, sounds, measured, recipe, mix=cue.mix_sound_files))
    if not (cue.prefer_sound_files and len({example.violent for example in examples}) == 2):
        videos = [row for row in labels if measured[row.path].timeline.width]
        examples += window_examples(cue.features, videos, measured, recipe)
    violent = np.array([example.violent for example in examples], bool)
    if violent.all() or not violent.any():
        needs = "sound" if cue.features.signal.from_sound else "picture"
        raise TrainingError(
            f"The cue '{name}' needs both violent and non-violent labels on files with {needs}, each covering at least "
            "half of a window. Add some, or take the cue out of the recipe."
        )
    if len(examples) > MAX_EXAMPLES:
        chosen = np.sort(undersample(violent, 3, MAX_EXAMPLES, recipe.seed))
        examples, violent = [examples[index] for index in chosen], violent[chosen]

    learned = cue.features.learn([example.rows for example in examples], recipe.seed, settings)
    vectors = np.array([cue.features.describe(example.rows, learned).astype(np.float32) for example in examples])
    groups = np.array([example.group for example in examples])
    parameters = choose_parameters(vectors, violent, groups, cue.classifier, recipe.seed, settings.threads)
    log.info("%s: %d examples, %d violent; %s", name, len(violent), violent.sum(), parameters)

    def trained(rows: np.ndarray) -> TrainedCue:
        classifier = fit_classifier(vectors, violent, cue.classifier, parameters, recipe.seed, np.flatnonzero(rows))
        return TrainedCue(cue.features, learned, classifier)

    example_folds = np.array([folds.get(group, "") for group in groups])
    without_fold = {fold: trained(example_folds != fold) for fold in set(example_folds) - {""}}
    return FittedCue(trained(np.ones(len(examples), bool)), without_fold)
