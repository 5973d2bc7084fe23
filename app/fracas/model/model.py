"""A trained recipe."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
from pydantic import BaseModel

from fracas.cues.base import Arrays, Cue
from fracas.cues.prompts import Prompts
from fracas.errors import MeasurementsError
from fracas.model.classifier import BLOCK_ROWS, Classifier
from fracas.model.fusion import Fusion
from fracas.model.levels import Thresholds
from fracas.model.recipe import Recipe
from fracas.model.severity import Rater
from fracas.signals.measurements import Measurements


class DataSource(BaseModel):
    """A label file that the model was fitted to."""

    name: str
    role: Literal["cues", "calibration", "both"]
    files: int
    digest: str
    credits: list[str] = []


@dataclass(frozen=True)
class TrainedCue:
    cue: Cue
    learned: Arrays
    classifier: Classifier

    def score(self, windows: Sequence[np.ndarray]) -> np.ndarray:
        """A raw score for each window's rows; NaN where there are none."""
        scores = np.full(len(windows), np.nan)
        present = [index for index, rows in enumerate(windows) if len(rows)]
        for start in range(0, len(present), BLOCK_ROWS):
            block = present[start : start + BLOCK_ROWS]
            scores[block] = self.classifier.decide(
                np.array([self.cue.describe(windows[i], self.learned) for i in block])
            )
        return scores


@dataclass(frozen=True)
class Model:
    recipe: Recipe
    cues: dict[str, TrainedCue]
    fusion: Fusion
    thresholds: Thresholds
    rater: Rater | None  # None if it gives no severity
    data: list[DataSource] = field(default_factory=list)
    credits: list[str] = field(default_factory=list)
    name: str = "unsaved"  # a stored model has its folder's name
    version: str = ""


def check_signals(measurements: Measurements, recipe: Recipe) -> None:
    for signal in recipe.used_signals:
        if not signal.accepts(found := measurements.editions.get(signal.name, "none")):
            raise MeasurementsError(
                f"The model needs the signal {signal.edition}, but the measurements have {found}. "
                "Analyse the video again."
            )


def cue_inputs(
    measurements: Measurements, cues: dict[str, TrainedCue], recipe: Recipe
) -> list[tuple[TrainedCue, list[np.ndarray]]]:
    """Each cue with its rows in each of the recipe's windows."""
    check_signals(measurements, recipe)
    windows = recipe.windows_of(measurements.timeline)
    series = {signal.name: measurements.series[signal.name] for signal in recipe.used_signals}
    return [(each, each.cue.windows(series[each.cue.signal.name], windows)) for each in cues.values()]


def reasons_for(inputs: list[tuple[TrainedCue, list[np.ndarray]]], window: int) -> list[str]:
    present = ((each, rows[window]) for each, rows in inputs if len(rows[window]))
    return [reason for each, rows in present for reason in each.cue.reasons(rows, each.learned)]


def severity_inputs(inputs: list[tuple[TrainedCue, list[np.ndarray]]]) -> np.ndarray | None:
    """(windows, features), NaN where a window has no picture; None if no cue describes severity."""
    for each, windows in inputs:
        if isinstance(each.cue, Prompts) and each.cue.severity:
            return each.cue.describe_severity(windows, each.learned)
    return None
