"""Cross-validation folds that never split a group."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from fracas.errors import TrainingError
from fracas.training.labels import Label

FOLDS = 5


def fold_numbers(groups: Sequence[str] | np.ndarray, violent: Sequence[bool] | np.ndarray, seed: int) -> np.ndarray:
    """A fold for each example. Groups are dealt out largest first, each to where its classes are scarcest."""
    names, members = np.unique(groups, return_inverse=True)
    counts = np.zeros((len(names), 2))
    np.add.at(counts, (members, np.asarray(violent, int)), 1)
    shares = counts / np.maximum(counts.sum(axis=0), 1)
    loads, dealt = np.zeros((FOLDS, 2)), np.zeros(len(names), int)
    for group in sorted(np.random.default_rng(seed).permutation(len(names)), key=lambda index: -shares[index].sum()):
        dealt[group] = np.argmin(loads @ shares[group] + 1e-9 * loads.sum(axis=1))
        loads[dealt[group]] += shares[group]
    return dealt[members]


def label_folds(labels: Sequence[Label], seed: int) -> dict[str, str]:
    """Each group's fold: from the `fold` column if every row has one."""
    if all(label.fold for label in labels):
        pairs = {(label.group, str(label.fold)) for label in labels}
        if split := [group for group, count in Counter(group for group, _ in pairs).items() if count > 1]:
            raise TrainingError(f"The group {min(split)} lies in several folds. Give all its rows one fold.")
        folds = dict(pairs)
        advice = "folds each. Spread them over more values in the `fold` column, or remove it."
    else:
        advice = "groups each. Label more videos, or give separate scenes their own value in a `group` column."
        numbers = fold_numbers([label.group for label in labels], [label.violent for label in labels], seed)
        folds = {label.group: str(number) for label, number in zip(labels, numbers, strict=True)}
    if any(len({folds[label.group] for label in labels if label.violent == kind}) < 2 for kind in (True, False)):
        raise TrainingError(f"Cross-validation needs violent and non-violent labels in at least two {advice}")
    return folds
