"""Fitting fusion, thresholds and severity to cue scores on video that the cues were not trained on."""

from dataclasses import replace

import numpy as np
from sklearn.metrics import precision_recall_curve

from fracas.errors import TrainingError
from fracas.model.classifier import Classifier
from fracas.model.fusion import Fusion, evidence, fusion_inputs, with_context
from fracas.model.levels import Thresholds
from fracas.model.model import Model
from fracas.model.recipe import Recipe
from fracas.model.severity import Rater
from fracas.training.classifiers import choose_parameters, fit_classifier
from fracas.training.logistic import fit_logistic
from fracas.training.recordings import Recording, holding
from fracas.training.severity import adapt_rater, fit_rater

WHOLE_FILE_WEIGHT = 0.5  # a label on a whole file says less about each of its seconds than a timed one
ENOUGH_TIMED_SECONDS = 120  # of violence
SHRINKAGE = 0.002
USUAL_SHARE = 0.3  # of violence, for which the pulls here are set
BASE_MODEL_WORTH = 30  # in labelled spans: how firmly `adapt` holds on to the model it starts from


def calibrate(
    recordings: list[Recording], recipe: Recipe, base: Model | None = None
) -> tuple[Fusion, Thresholds, Rater | None]:
    """With `base`, few labels move that model a little and many move it far."""
    fusion, thresholds = _fit_fusion(_for_fusion(recordings), recipe, base)
    scores = [fusion.scores(each.raw, each.windows, recipe) for each in recordings]
    if base:
        return fusion, thresholds, base.rater and adapt_rater(base.rater, recordings, scores, recipe)
    return fusion, thresholds, fit_rater(recordings, scores, thresholds, recipe)


def recalibrated(model: Model, recordings: list[Recording], *, from_itself: bool = False) -> Model:
    fusion, thresholds, rater = calibrate(recordings, model.recipe, model if from_itself else None)
    return replace(model, fusion=fusion, thresholds=thresholds, rater=rater)


def _for_fusion(recordings: list[Recording]) -> list[Recording]:
    """A file that is called violent as a whole also has harmless seconds, which would weaken the surest cues."""
    timed = sum(span.seconds for each in recordings if not each.whole_file for span in each.spans(True))
    return [each for each in recordings if timed < ENOUGH_TIMED_SECONDS or not (each.whole_file and each.spans(True))]


def _fit_fusion(recordings: list[Recording], recipe: Recipe, base: Model | None) -> tuple[Fusion, Thresholds]:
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
        *slopes, bias = fit_logistic(
            inputs, violent, weights, start, pull, min_slope=recipe.fusion.min_weight, evenness=recipe.fusion.evenness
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


def _fit_svm(x: np.ndarray, y: np.ndarray, weights: np.ndarray, groups: np.ndarray, recipe: Recipe) -> Classifier:
    """An SVM whose output is scaled to log-odds (Platt's method)."""
    settings = recipe.fusion.classifier
    svm = fit_classifier(x, y, settings, choose_parameters(x, y, groups, settings, recipe.seed), recipe.seed)
    slope, bias = fit_logistic(
        svm.decide(x)[:, None], y, weights, np.zeros(2), np.array([SHRINKAGE, 0]), min_slope=0.01
    )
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
