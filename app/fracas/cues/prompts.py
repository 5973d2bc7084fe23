"""The picture cue: does the frame look more like the violent descriptions or the harmless ones?"""

from collections.abc import Sequence
from typing import Annotated, Literal

import numpy as np
from pydantic import Field, PositiveFloat

from fracas.cues.base import Arrays, Cue
from fracas.settings import Settings
from fracas.signals.embedding import Embedding
from fracas.signals.encoder.towers import embed_sentences

Reason = Literal["fight", "gunfire", "weapon", "explosion", "crash", "injury"]
Descriptions = Annotated[list[str], Field(min_length=1)]
MAX_REASONS = 2


class Prompts(Cue):
    """The log-sum-exp of similarity to the violent descriptions, less that to the harmless ones."""

    signal = Embedding
    is_score = True
    gives_reasons = True
    kind: Literal["prompts"]
    sharpness: PositiveFloat = 40.0
    templates: Descriptions = Field(["{}"])
    violent: Annotated[dict[Reason, Descriptions], Field(min_length=1)]
    harmless: Descriptions

    def learn(self, windows: Sequence[np.ndarray], seed: int, settings: Settings) -> Arrays:
        def embed(descriptions: list[str]) -> np.ndarray:
            sentences = [template.replace("{}", text) for text in descriptions for template in self.templates]
            sums = embed_sentences(sentences, settings).reshape(len(descriptions), len(self.templates), -1).sum(axis=1)
            return sums / np.linalg.norm(sums, axis=1, keepdims=True)

        return {"harmless": embed(self.harmless)} | {reason: embed(texts) for reason, texts in self.violent.items()}

    def describe(self, rows: np.ndarray, learned: Arrays) -> np.ndarray:
        def likeness(descriptions: np.ndarray) -> np.ndarray:
            return np.logaddexp.reduce(self.sharpness * (rows.astype(np.float32) @ descriptions.T), axis=1)

        violent = np.concatenate([learned[reason] for reason in self.violent])
        return (likeness(violent) - likeness(learned["harmless"])).mean(keepdims=True)

    def reasons(self, rows: np.ndarray, learned: Arrays) -> list[str]:
        """A reason is given only if one of its descriptions fits better than every harmless one."""
        best = {name: (rows.astype(np.float32) @ learned[name].T).max(axis=1) for name in learned}
        leads: dict[str, float] = {reason: (best[reason] - best["harmless"]).max() for reason in self.violent}
        return sorted((reason for reason in leads if leads[reason] > 0), key=lambda name: -leads[name])[:MAX_REASONS]
