"""How bad each window is. Strong violence is judged mainly from its own picture, since a corpse is still and silent."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fracas.cues.severity_prompts import ANIMATED, EMBEDDING, MILD_MEAN, PLAYFUL, STRONG_LEAD, STRONG_MEAN
from fracas.model.fusion import log_odds, with_context
from fracas.model.levels import Severity, Style, Thresholds
from fracas.model.recipe import Recipe
from fracas.timeline.spans import Span

CERTAIN_ODDS = 5.0  # this far above `high`, strong evidence gives the highest score that it can


class Rating(NamedTuple):
    scores: np.ndarray
    severities: list[Severity | None]
    styles: list[Style | None]


def strong_inputs(pictures: np.ndarray, scores: np.ndarray) -> np.ndarray:
    return np.column_stack([pictures[:, [STRONG_LEAD, STRONG_MEAN]], log_odds(scores), pictures[:, EMBEDDING:]])


def mild_inputs(pictures: np.ndarray, windows: list[Span], recipe: Recipe) -> np.ndarray:
    own = np.column_stack([pictures[:, [MILD_MEAN, PLAYFUL]], pictures[:, EMBEDDING:]])
    return with_context(np.nan_to_num(own), windows, recipe) + 0 * own  # a window without a picture stays NaN


def odds_of(inputs: np.ndarray, layer: np.ndarray) -> np.ndarray:
    """`layer` is weights and then a bias. A window without a picture gets minus infinity."""
    return np.nan_to_num(inputs @ layer[:-1] + layer[-1], nan=-np.inf)


@dataclass(frozen=True)
class Rater:
    """Two logistic layers. What neither is sure of is moderate."""

    strong: np.ndarray
    strong_levels: np.ndarray  # (3,) the log-odds from which a window is strong at low, medium and high
    mild: np.ndarray
    mild_from: np.ndarray  # (1,) log-odds

    def rate(
        self, pictures: np.ndarray, scores: np.ndarray, windows: list[Span], thresholds: Thresholds, recipe: Recipe
    ) -> Rating:
        """`pictures` has each window's vector from SeverityPrompts. Strong evidence raises the score."""
        odds = odds_of(strong_inputs(pictures, scores), self.strong)
        is_strong = odds >= self.strong_levels[0]
        levels = [thresholds.low, thresholds.medium, thresholds.high, (1 + thresholds.high) / 2]
        own_scores = np.interp(odds, [*self.strong_levels, self.strong_levels[-1] + CERTAIN_ODDS], levels)
        scores = np.where(is_strong, np.maximum(scores, own_scores), scores)
        is_mild = odds_of(mild_inputs(pictures, windows, recipe), self.mild) > self.mild_from[0]
        animated = with_context(np.nan_to_num(pictures[:, [ANIMATED]]), windows, recipe)[:, 0]
        severities = np.where(is_strong, "strong", np.where(is_mild, "mild", "moderate"))
        styles: list[Style | None] = [None if not each else "animated" if each > 0 else "live" for each in animated]
        return Rating(scores, severities.tolist(), styles)
