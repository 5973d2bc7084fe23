"""The picture cue: does the frame look more like the violent descriptions or the harmless ones?"""

from collections.abc import Iterable, Sequence
from functools import partial
from typing import Annotated, Literal

import cv2
import numpy as np
from pydantic import Field, PositiveFloat

from fracas.cues.base import Arrays, Cue
from fracas.cues.severity_prompts import EMBEDDING, OF_WHOLE_PICTURES, Descriptions, SeverityPrompts
from fracas.errors import TrainingError
from fracas.settings import Settings
from fracas.signals.base import Signal
from fracas.signals.embedding import Embedding
from fracas.signals.encoder.towers import embed_sentences, picture_tower, square

Reason = Literal["fight", "gunfire", "weapon", "explosion", "crash", "injury"]
MAX_REASONS = 2
BLUR_PIXELS = 0.7  # about what a small, lossy copy loses


class Prompts(Cue):
    """The log-sum-exp of similarity to the violent descriptions, less that to the harmless ones."""

    signal = Embedding
    is_score = True
    gives_reasons = True
    kind: Literal["prompts"]
    sharpness: PositiveFloat = 40.0
    pooling: Literal["mean", "soft_max"] = "soft_max"  # of a window's looks
    ignore_blur: bool = True
    templates: Descriptions = Field(["{}"])
    violent: Annotated[dict[Reason, Descriptions], Field(min_length=1)]
    harmless: Descriptions
    severity: SeverityPrompts | None = None

    def learn(self, windows: Sequence[np.ndarray], seed: int, settings: Settings) -> Arrays:
        def embed(name: str, descriptions: list[str]) -> np.ndarray:
            templates = ["{}"] if name in OF_WHOLE_PICTURES else self.templates
            sentences = [template.replace("{}", text) for text in descriptions for template in templates]
            sums = embed_sentences(sentences, settings).reshape(len(descriptions), len(templates), -1).sum(axis=1)
            return sums / np.linalg.norm(sums, axis=1, keepdims=True)

        of_severity = self.severity.model_dump(exclude={"sharpness"}) if self.severity else {}
        lists = [("harmless", self.harmless), *self.violent.items(), *of_severity.items()]
        return {name: embed(name, descriptions) for name, descriptions in lists}

    def adjust(self, learned: Arrays, pictures: Iterable[np.ndarray], signal: Signal, settings: Settings) -> Arrays:
        """Blur moves every embedding much the same way, towards harmless. That direction leaves the descriptions."""
        if not self.ignore_blur:
            return learned
        assert isinstance(signal, Embedding)
        embed = partial(picture_tower(settings).embed_picture, merges=signal.merged_tokens)
        moves = [embed(cv2.GaussianBlur(sharp, (0, 0), BLUR_PIXELS)) - embed(sharp) for sharp in map(square, pictures)]
        if not np.any(moves):
            raise TrainingError("ignore_blur needs videos with some detail among the labels. Add some, or turn it off.")
        blur = np.sum(moves, axis=0) / np.linalg.norm(np.sum(moves, axis=0))
        return {name: descriptions - np.outer(descriptions @ blur, blur) for name, descriptions in learned.items()}

    def describe(self, rows: np.ndarray, learned: Arrays) -> np.ndarray:
        fits = self._fits(rows, learned)
        leads = _together(np.hstack([fits[reason] for reason in self.violent])) - _together(fits["harmless"])
        return np.array([leads.mean() if self.pooling == "mean" else _together(leads) - np.log(len(leads))])

    def reasons(self, rows: np.ndarray, learned: Arrays) -> list[str]:
        """Those with a description that fits better than every harmless one, ranked by all their descriptions."""
        fits = self._fits(rows, learned)
        harmless = fits["harmless"].max(axis=1)
        given: list[str] = [reason for reason in self.violent if (fits[reason].max(axis=1) > harmless).any()]
        return sorted(given, key=lambda reason: -_together(fits[reason]).mean())[:MAX_REASONS]

    def describe_severity(self, windows: Sequence[np.ndarray], learned: Arrays) -> np.ndarray:
        assert self.severity
        others = ["harmless", *(reason for reason in self.violent if reason != "injury")]
        vectors = np.full((len(windows), EMBEDDING + learned["harmless"].shape[1]), np.nan, np.float32)
        for index, rows in enumerate(windows):
            if len(rows):
                vectors[index] = self.severity.describe(rows, learned, others)
        return vectors

    def _fits(self, rows: np.ndarray, learned: Arrays) -> Arrays:
        """(looks, descriptions) for each reason, and for "harmless"."""
        looks = self.sharpness * rows.astype(np.float32)
        return {name: looks @ learned[name].T for name in ("harmless", *self.violent)}


def _together(fits: np.ndarray) -> np.ndarray:
    return np.logaddexp.reduce(fits, axis=-1)
