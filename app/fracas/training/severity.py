"""Fitting the layers that tell strong and mild violence, and the odds from which each is believed."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from fracas.cues.severity_prompts import EMBEDDING
from fracas.model.levels import Severity, Thresholds
from fracas.model.recipe import Recipe
from fracas.model.severity import Rater, mild_inputs, odds_of, strong_inputs
from fracas.training.folds import fold_numbers
from fracas.training.labels import Label
from fracas.training.logistic import fit_logistic
from fracas.training.recordings import Recording

MIN_LABELS = 5  # on each side of a layer
WINDOWS_PER_LABEL = 4  # a longer one weighs no more than this many
PULL, FIRM_PULL = 0.5, 50.0
# Left free, the mild layer learns the look of a few films, which tells nothing of others. `adapt` does free it.
EMBEDDING_PULLS = {"strong": PULL, "mild": FIRM_PULL}
LEVEL_STEP = 0.01  # in log-odds, between levels that the labels cannot tell apart


@dataclass(frozen=True)
class Examples:
    """The windows of all recordings, one after another."""

    inputs: np.ndarray
    truth: np.ndarray
    weights: np.ndarray  # 0 where the labels do not say
    groups: np.ndarray
    enough: bool
    embedding: int  # how many of the inputs, the last ones, are the embedding itself
    embedding_pull: float

    def fit(self, among: np.ndarray | bool = True) -> np.ndarray:
        return self._fit(among, np.zeros(self.inputs.shape[1] + 1), PULL, self.embedding_pull, 0)

    def adapt(self, base: np.ndarray) -> np.ndarray:
        return self._fit(True, base, FIRM_PULL, PULL, FIRM_PULL) if self.enough else base

    def _fit(self, among: np.ndarray | bool, start: np.ndarray, *pulls: float) -> np.ndarray:
        """`pulls` are on the weights of the descriptions, on those of the embedding, and on the bias."""
        used, pull = (self.weights > 0) & among, np.repeat(pulls, [len(start) - self.embedding - 1, self.embedding, 1])
        return fit_logistic(self.inputs[used], self.truth[used], self.weights[used], start, pull)

    def held_out_odds(self, seed: int) -> np.ndarray:
        """Each window's, from a layer fitted without its group."""
        folds, odds = fold_numbers(self.groups, self.truth, seed), np.empty(len(self.truth))
        for fold in np.unique(folds):
            odds[folds == fold] = odds_of(self.inputs[folds == fold], self.fit(folds != fold))
        return odds


def fit_rater(
    recordings: list[Recording], scores: list[np.ndarray], thresholds: Thresholds, recipe: Recipe
) -> Rater | None:
    """`scores` are the fused ones. None if the recipe or the labels have too little on severity."""
    if not recipe.describes_severity:
        return None
    strong, mild = _both_examples(recordings, scores, recipe)
    if not (strong.enough and mild.enough):
        return None
    fused = np.concatenate(scores)
    levels = _strong_levels(recordings, strong.held_out_odds(recipe.seed), fused, thresholds, recipe)
    worse = ~mild.truth & (mild.weights > 0)
    worse &= (fused >= thresholds.low) | ~(worse & (fused >= thresholds.low)).any()
    odds, share = mild.held_out_odds(recipe.seed)[worse], 1 - recipe.levels.mild_errors
    mild_from = np.quantile(odds, [share], weights=mild.weights[worse], method="inverted_cdf")
    return Rater(strong.fit(), levels, mild.fit(), mild_from)


def adapt_rater(base: Rater, recordings: list[Recording], scores: list[np.ndarray], recipe: Recipe) -> Rater:
    """Verdicts are mostly on what was flagged, so they give no rate of false alarms, and the levels stay."""
    strong, mild = _both_examples(recordings, scores, recipe)
    return replace(base, strong=strong.adapt(base.strong), mild=mild.adapt(base.mild))


def _pictures(recording: Recording) -> np.ndarray:
    assert recording.pictures is not None
    return recording.pictures


def _both_examples(recordings: list[Recording], scores: list[np.ndarray], recipe: Recipe) -> tuple[Examples, Examples]:
    strong = [strong_inputs(_pictures(each), own) for each, own in zip(recordings, scores, strict=True)]
    mild = [mild_inputs(_pictures(each), each.windows, recipe) for each in recordings]
    return (
        _examples(recordings, strong, "strong", lambda label: bool(label.severity) or not label.violent),
        _examples(recordings, mild, "mild", lambda label: bool(label.severity)),
    )


def _examples(
    recordings: list[Recording], inputs: list[np.ndarray], severity: Severity, counts: Callable[[Label], bool]
) -> Examples:
    truths, weights, sides = [], [], []
    for recording, rows in zip(recordings, inputs, strict=True):
        truth, weight = np.zeros(len(rows), bool), np.zeros(len(rows))
        for label, windows in recording.labelled_windows.items():
            windows = windows[~np.isnan(rows[windows, 0])]
            if not counts(label) or not len(windows):
                continue
            if label.span is None and label.severity == severity == "strong":  # only its worst moment need be
                windows = windows[[rows[windows, 0].argmax()]]
            worth = len(windows) if not label.violent else WINDOWS_PER_LABEL if label.span else 1
            truth[windows], weight[windows] = label.severity == severity, min(worth / len(windows), 1)
            sides.append(label.severity == severity)
        truths.append(truth)
        weights.append(weight)
    groups = np.repeat([each.group for each in recordings], [len(rows) for rows in inputs])
    enough = min(sum(sides), len(sides) - sum(sides)) >= MIN_LABELS
    columns = np.vstack(inputs), np.concatenate(truths), np.concatenate(weights), groups
    return Examples(*columns, enough, _pictures(recordings[0]).shape[1] - EMBEDDING, EMBEDDING_PULLS[severity])


def _strong_levels(
    recordings: list[Recording], odds: np.ndarray, scores: np.ndarray, thresholds: Thresholds, recipe: Recipe
) -> np.ndarray:
    """The lowest odds at which each level keeps to its false scenes an hour, on timed labels if there are any."""
    timed = [each for each in recordings if not each.whole_file and each.spans(False)] or recordings
    chosen = set(map(id, timed))
    harmless = np.concatenate([each.harmless_windows & (id(each) in chosen) for each in recordings])
    hours = sum(span.seconds for each in timed for span in each.spans(False)) / 3600
    candidates = np.sort(odds[harmless & np.isfinite(odds)])[::-1]
    levels: list[float] = []
    rates = recipe.levels.strong_false_scenes
    for threshold, rate in zip(dict(thresholds).values(), (rates.low, rates.medium, rates.high), strict=True):
        # A window that is strong at `low` has this level too if its fused score does.
        anyway = (odds >= levels[0]) & (scores >= threshold) if levels else False
        too_low = (each for each in candidates if count_runs(harmless & (anyway | (odds >= each))) > rate * hours)
        levels.append(max([next(too_low, odds[np.isfinite(odds)].min()), *levels]) + LEVEL_STEP)
    return np.array(levels)


def count_runs(chosen: np.ndarray) -> int:
    return int(np.count_nonzero(chosen & ~np.r_[False, chosen[:-1]]))
