"""From each cue's raw scores to one probability per window."""

from dataclasses import dataclass

import numpy as np

from fracas.model.classifier import Classifier
from fracas.model.recipe import Recipe
from fracas.timeline.spans import Span

EVIDENCE_LIMIT = 2.0  # in standard deviations: no cue is trusted far outside what it was calibrated on
ALMOST_ONE = 1 - 1e-9
CONTEXT_REACH = 5  # in time constants


def sigmoid(x: np.ndarray) -> np.ndarray:
    return 0.5 + 0.5 * np.tanh(x / 2)


def log_odds(chances: np.ndarray | float) -> np.ndarray:
    return 2 * np.arctanh(np.clip(2 * chances - 1, -ALMOST_ONE, ALMOST_ONE))


def evidence(raw: np.ndarray, centres: np.ndarray, spreads: np.ndarray) -> np.ndarray:
    """Raw scores on one scale, where 0 is halfway between the classes. NaN, a cue without input, stays NaN."""
    return EVIDENCE_LIMIT * np.tanh((raw - centres) / spreads / EVIDENCE_LIMIT)


def fusion_inputs(evidences: np.ndarray, recipe: Recipe) -> np.ndarray:
    """The fused cues' columns, with a missing cue neutral."""
    return np.nan_to_num(evidences[:, recipe.fused_columns])


def with_context(values: np.ndarray, windows: list[Span], recipe: Recipe) -> np.ndarray:
    """Blend each row with the mean of those around it, weighted by their length and nearness."""
    share, seconds = recipe.fusion.context_share, recipe.fusion.context_seconds
    if not share:
        return values
    bounds = np.array(windows)
    middles, lengths = bounds.mean(axis=1), bounds[:, 1] - bounds[:, 0]
    firsts, lasts = (np.searchsorted(middles, middles + side * CONTEXT_REACH * seconds) for side in (-1, 1))
    around = np.empty_like(values)
    for index, near in enumerate(map(slice, firsts, lasts)):
        weights = lengths[near] * np.exp(-np.abs(middles[near] - middles[index]) / seconds)
        around[index] = weights @ values[near] / weights.sum()
    return (1 - share) * values + share * around


@dataclass(frozen=True)
class Fusion:
    centres: np.ndarray  # (cues,)
    spreads: np.ndarray  # (cues,)
    combiner: Classifier  # gives log-odds

    def cue_scores(self, raw: np.ndarray) -> np.ndarray:
        """(windows, cues) in 0..1, with 0.5 neutral."""
        return sigmoid(2 * evidence(raw, self.centres, self.spreads))

    def scores(self, raw: np.ndarray, windows: list[Span], recipe: Recipe) -> np.ndarray:
        alone = fusion_inputs(evidence(raw, self.centres, self.spreads), recipe)
        blended = self.combiner.decide(with_context(alone, windows, recipe))
        # Calm surroundings may lower a window only so far, or a brief blow in a long take would vanish.
        return sigmoid(np.maximum(blended, self.combiner.decide(alone) - recipe.fusion.max_dilution))
