"""Fitting fusion and thresholds to cue scores on video that the cues were not trained on."""

from dataclasses import replace

import numpy as np
from scipy.optimize import minimize
from sklearn.metrics import precision_recall_curve

from fracas.errors import TrainingError
from fracas.model.classifier import Classifier
from fracas.model.fusion import Fusion, evidence, fusion_inputs, sigmoid, with_context
from fracas.model.model import Model, Thresholds
from fracas.model.recipe import Recipe
from fracas.training.classifiers import choose_parameters, fit_classifier
from fracas.training.recordings import Recording, holding

WHOLE_FILE_WEIGHT = 0.5  # a label on a whole file says less about each of its seconds than a timed one
SHRINKAGE = 0.002
USUAL_SHARE = 0.3  # of violence, for which the pulls here are set
BASE_MODEL_WORTH = 30  # in labelled spans: how firmly `adapt` holds on to the model it starts from


def calibrate(recordings: list[Recording], recipe: Recipe, base: Model | None = None) -> tuple[Fusion, Thresholds]:
    """With `base`, few labels move that model a little and many move it far."""
    picks = [holding(each.windows, each.seconds[0]) for each in recordings]
    violent = np.concatenate([each.seconds[1] for each in recordings])
    if violent.all() or not violent.any():
        raise TrainingError("Fusion needs both violent and non-violent time in video files. Label some of each.")
    counts = [len(pick) for pick in picks]
    timed = np.repeat([not each.whole_file for each in recordings], counts)
    weights = _balanced(np.where(timed, 1, WHOLE_FILE_WEIGHT), violent, recipe.fusion.violent_share)
    spans = sum(len(each.labels) for each in recordings)

    def labelled(per_window: list[np.ndarray]) -> np.ndarray:
        return np.concatenate([values[pick] for values, pick in zip(per_window, picks, strict=True)])

    if base:
        centres, spreads = base.fusion.centres, base.fusion.spreads
    else:
        centres, spreads = _scales(labelled([each.raw for each in recordings]), violent)
    alone = [fusion_inputs(evidence(each.raw, centres, spreads), recipe) for each in recordings]
    inputs = labelled([with_context(x, each.windows, recipe) for x, each in zip(alone, recordings, strict=True)])
    if recipe.fusion.kind == "svm":
        groups = np.repeat([each.group for each in recordings], counts)
        combiner = _fit_svm(inputs, violent, weights, groups, recipe)
    else:
        start, pull = np.zeros(inputs.shape[1] + 1), np.array([SHRINKAGE] * inputs.shape[1] + [0])
        if base:
            start = np.append(base.fusion.combiner.vectors[0], base.fusion.combiner.biases)
            pull += 0.05 * BASE_MODEL_WORTH / spans
        *slopes, bias = _fit_logistic(
            inputs, violent, weights, recipe.fusion.min_weight, start, pull, recipe.fusion.evenness
        )
        combiner = Classifier.linear(np.array(slopes), bias)
    fusion = Fusion(centres, spreads, combiner)

    scores = labelled([fusion.scores(each.raw, each.windows, recipe) for each in recordings])
    # Timed labels set violence against its own surroundings, which is the harder and truer test.
    chosen = timed if len(np.unique(violent[timed])) == 2 else np.ones_like(timed)
    levels = _levels(scores[chosen], violent[chosen], recipe)
    if base:
        trust = spans / (spans + 3 * BASE_MODEL_WORTH)  # a threshold rests on the few labels in the tails
        levels = trust * levels + (1 - trust) * np.array(list(base.thresholds.model_dump().values()))
    low, medium, high = np.clip(levels, 0.001, 0.999).round(4).tolist()
    return fusion, Thresholds(low=low, medium=medium, high=high)


def _balanced(weights: np.ndarray, violent: np.ndarray, share: float) -> np.ndarray:
    """Scaled so that neither class's rarity changes how much a given pull on the fit matters."""
    by_class = np.where(violent, share / weights[violent].sum(), (1 - share) / weights[~violent].sum())
    return weights * by_class * np.sqrt(USUAL_SHARE * (1 - USUAL_SHARE) / (share * (1 - share)))


def _scales(raw: np.ndarray, violent: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each cue, the point halfway between the classes and the standard deviation."""
    centres, spreads = np.zeros(raw.shape[1]), np.ones(raw.shape[1])
    for cue, scores in enumerate(raw.T):
        present = ~np.isnan(scores)
        if present.any() and scores[present].std() > 1e-9:
            classes = [scores[present & (violent == kind)] for kind in (True, False)]
            centres[cue] = np.mean([each.mean() for each in classes if len(each)])
            spreads[cue] = scores[present].std()
    return centres, spreads


def _fit_logistic(
    x: np.ndarray,
    y: np.ndarray,
    weights: np.ndarray,
    min_slope: float,
    start: np.ndarray,
    pull: np.ndarray,
    evenness: float = 0.0,
) -> np.ndarray:
    """Slopes of at least `min_slope` and then the bias, each drawn towards `start` as strongly as `pull` says."""
    x = np.column_stack([x, np.ones(len(x))])

    def loss(fit: np.ndarray) -> tuple[float, np.ndarray]:
        odds, away = x @ fit, fit - start
        uneven = np.append(fit[:-1] - fit[:-1].mean(), 0)
        value = weights @ (np.logaddexp(0, odds) - y * odds) + pull @ away**2 + evenness * uneven @ uneven
        return value, x.T @ (weights * (sigmoid(odds) - y)) + 2 * (pull * away + evenness * uneven)

    return minimize(loss, start, jac=True, bounds=[(min_slope, None)] * (x.shape[1] - 1) + [(None, None)]).x


def _fit_svm(x: np.ndarray, y: np.ndarray, weights: np.ndarray, groups: np.ndarray, recipe: Recipe) -> Classifier:
    """An SVM whose output is scaled to log-odds (Platt's method)."""
    settings = recipe.fusion.classifier
    svm = fit_classifier(x, y, settings, choose_parameters(x, y, groups, settings, recipe.seed), recipe.seed)
    slope, bias = _fit_logistic(svm.decide(x)[:, None], y, weights, 0.01, np.zeros(2), np.array([SHRINKAGE, 0]))
    return replace(svm, weights=svm.weights * slope, biases=svm.biases * slope + bias)


def _levels(scores: np.ndarray, violent: np.ndarray, recipe: Recipe) -> np.ndarray:
    low = np.quantile(scores[violent], 1 - recipe.levels.low_catches)
    medium = np.quantile(scores[~violent], 1 - recipe.levels.medium_false_alarms)
    weights = _balanced(np.ones(len(scores)), violent, recipe.fusion.violent_share)
    precisions, _, cuts = precision_recall_curve(violent, scores, sample_weight=weights)
    precise = cuts[precisions[:-1] >= recipe.levels.high_precision]
    high = precise[0] if len(precise) else scores.max()
    if medium < low:  # the classes lie apart, so the boundary goes between them
        low, medium = medium, (low + medium) / 2
    return np.array([low, medium, max(high, medium)])
