"""Refitting a model's fusion, thresholds and severity to a few of the user's own labels."""

from dataclasses import dataclass, replace

import numpy as np
from threadpoolctl import threadpool_limits

from fracas.errors import TrainingError
from fracas.model.model import Model
from fracas.settings import Settings
from fracas.training.calibration import recalibrated
from fracas.training.feature_cache import cached_measurements
from fracas.training.folds import label_folds
from fracas.training.labels import LabelSet
from fracas.training.outcomes import Outcome, bootstrap, judge, measure
from fracas.training.progress import Progress, silent
from fracas.training.recordings import Recording, record
from fracas.training.trainer import describe_source

MIN_LABELS_PER_CLASS = 5
MIN_GROUPS_TO_JUDGE = 3
MIN_GAIN = 0.01


@dataclass(frozen=True)
class Adaptation:
    model: Model
    before: list[Outcome]
    after: list[Outcome] | None  # cross-validated; None if the groups are too few
    conclusion: str


def adapt(base: Model, sets: list[LabelSet], settings: Settings, progress: Progress = silent) -> Adaptation:
    labels = [row for each in sets for row in each.rows]
    violent = sum(row.violent for row in labels)
    if min(violent, len(labels) - violent) < MIN_LABELS_PER_CLASS:
        raise TrainingError(
            f"Too little data: {violent} violent and {len(labels) - violent} non-violent labels. At least "
            f"{MIN_LABELS_PER_CLASS} of each are needed, and a few dozen from several videos are better."
        )
    measured = {path: stored for each in sets for path, stored in each.measured.items()}
    unmeasured = [row.path for row in labels if row.path not in measured]
    measured |= cached_measurements(unmeasured, base.recipe.used_signals, settings, progress)
    with threadpool_limits(1):
        recordings = record(labels, measured, base.cues, base.recipe)

    def fitted_to(some: list[Recording]) -> Model:
        return recalibrated(base, some, from_itself=True)

    data = base.data + [describe_source(each, "calibration") for each in sets]
    model = replace(fitted_to(recordings), data=data)
    before = [judge(base, each) for each in recordings]
    try:
        folds = label_folds(labels, base.recipe.seed)
    except TrainingError as error:
        return Adaptation(model, before, None, f"Too little data to tell whether the new model is better. {error}")
    models = {fold: fitted_to([r for r in recordings if folds[r.group] != fold]) for fold in set(folds.values())}
    after = [judge(models[folds[each.group]], each) for each in recordings]
    return Adaptation(model, before, after, _conclude(before, after))


def _conclude(before: list[Outcome], after: list[Outcome]) -> str:
    def gains(picks: list[int]) -> dict[str, float]:
        old, new = (measure([side[index] for index in picks]) for side in (before, after))
        old_lead, new_lead = (each["medium.caught"] - each["medium.false_alarms"] for each in (old, new))
        severity = new.get("severity.right", np.nan) - old.get("severity.right", np.nan)
        return {"ranking": new["auc"] - old["auc"], "medium level": new_lead - old_lead, "severity": severity}

    groups = [outcome.group for outcome in before]
    changes = bootstrap(groups, gains)
    better = [name for name, change in changes.items() if change.value >= MIN_GAIN]
    if not better or any(change.value <= -2 * MIN_GAIN for change in changes.values()):
        return "No gain: on videos that it was not fitted to, the new model does no better. Keep the original."
    if len(set(groups)) >= MIN_GROUPS_TO_JUDGE and (sure := [name for name in better if changes[name].low > 0]):
        return f"A gain: on videos that it was not fitted to, the new model has a better {' and '.join(sure)}."
    return "Too little data to be sure: the new model looks better, but by no more than chance. Label more videos."
