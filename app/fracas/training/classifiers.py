"""Fitting SVMs: undersampling, partitioning, and choosing parameters by cross-validation."""

from dataclasses import dataclass
from itertools import product

import numpy as np
from joblib import Parallel, delayed
from sklearn.cluster import KMeans
from sklearn.metrics import roc_auc_score
from sklearn.svm import SVC

from fracas.model.classifier import Classifier, squared_distances
from fracas.model.recipe import ClassifierRecipe
from fracas.training.folds import fold_numbers

MAX_TEST_EXAMPLES = 5000


@dataclass(frozen=True)
class Parameters:
    c: float
    gamma: float  # 0 for a linear kernel
    partitions: int


def undersample(violent: np.ndarray, ratio: float, limit: int, seed: int) -> np.ndarray:
    """Indices of at most `limit` examples with `ratio` non-violent to each violent one, as far as there are any."""
    order = np.random.default_rng(seed).permutation(len(violent))
    positives, negatives = order[violent[order]], order[~violent[order]]
    positives = positives[: max(int(min(limit / (1 + ratio), len(negatives) / min(ratio, 1))), 1)]
    return np.concatenate([positives, negatives[: max(round(len(positives) * ratio), 1)]])


def fit_classifier(
    features: np.ndarray,
    violent: np.ndarray,
    recipe: ClassifierRecipe,
    parameters: Parameters,
    seed: int,
    rows: np.ndarray | None = None,
) -> Classifier:
    """`rows` names the examples to use, which spares a copy of all the features."""
    rows = np.arange(len(violent)) if rows is None else rows
    limit = recipe.max_examples * parameters.partitions
    chosen = rows[undersample(violent[rows], recipe.nonviolent_per_violent, limit, seed)]
    x, y = features[chosen].astype(np.float32), violent[chosen]
    mean = x.mean(axis=0)
    spread = x.std(axis=0) if recipe.standardise else np.full_like(mean, np.sqrt(x.var(axis=0).mean()))
    scale = np.where(spread > 1e-6, spread, 1).astype(np.float32)
    x = ((x - mean) / scale).astype(np.float16).astype(np.float32)  # support vectors are stored in 16 bits
    count = min(parameters.partitions, len(np.unique(x, axis=0)) if parameters.partitions > 1 else 1)
    centres = KMeans(count, n_init=1, random_state=seed).fit(x).cluster_centers_
    nearest = squared_distances(x, centres).argmin(axis=1)
    gamma = parameters.gamma / x.shape[1]
    members = (np.flatnonzero(nearest == partition) for partition in range(count))
    # One crowded partition must not cost more than all the others together.
    kept = (np.random.default_rng(seed).permutation(member)[: 2 * recipe.max_examples] for member in members)
    vectors, weights, biases = zip(*(_fit_svm(x[own], y[own], parameters.c, gamma) for own in kept), strict=True)
    return Classifier(
        mean=mean,
        scale=scale,
        centres=centres,
        biases=np.array(biases),
        vectors=np.concatenate(vectors).astype(np.float16 if gamma else np.float32),
        weights=np.concatenate(weights),
        owners=np.repeat(np.arange(count), [len(part) for part in weights]),
        gamma=np.array([gamma]),
    )


def _fit_svm(x: np.ndarray, y: np.ndarray, c: float, gamma: float) -> tuple[np.ndarray, np.ndarray, float]:
    if y.all() or not y.any():  # a partition of one class answers with that class's margin
        return x[:0], np.empty(0), 1.0 if y.any() else -1.0
    # A matrix product makes the kernel far faster than libsvm's own loops do.
    kernel = np.exp(-gamma * squared_distances(x, x)) if gamma else x @ x.T
    svm = SVC(C=c, kernel="precomputed").fit(kernel, y)
    vectors, weights, bias = x[svm.support_], svm.dual_coef_[0], float(svm.intercept_[0])
    return (vectors, weights, bias) if gamma else ((weights @ vectors)[None], np.ones(1), bias)


def choose_parameters(
    features: np.ndarray, violent: np.ndarray, groups: np.ndarray, recipe: ClassifierRecipe, seed: int, threads: int = 1
) -> Parameters:
    """Those with the best mean AUC over held-out groups; the first if the groups are too few to tell."""
    gammas = [gamma for kernel in recipe.kernel for gamma in (recipe.gamma if kernel == "rbf" else [0.0])]
    candidates = [Parameters(c, gamma, k) for gamma, c, k in product(gammas, recipe.c, recipe.partitions)]
    folds = fold_numbers(groups, violent, seed)
    splits = [(np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)) for fold in np.unique(folds)]
    splits = [split for split in splits if all(len(np.unique(violent[rows])) == 2 for rows in split)]
    if len(candidates) == 1 or not splits:
        return candidates[0]

    def mean_auc(parameters: Parameters) -> float:
        aucs = []
        for train, held_out in splits:
            test = held_out[undersample(violent[held_out], 4, MAX_TEST_EXAMPLES, seed)]
            classifier = fit_classifier(features, violent, recipe, parameters, seed, train)
            aucs.append(roc_auc_score(violent[test], classifier.decide(features[test])))
        return round(float(np.mean(aucs)), 6)

    results = Parallel(min(threads, 4), prefer="threads")(delayed(mean_auc)(each) for each in candidates)
    return candidates[int(np.argmax(results))]
