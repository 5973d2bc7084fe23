"""What the picture says of how bad violence is, and of whether it is animated."""

from typing import Annotated

import numpy as np
from pydantic import Field, PositiveFloat

from fracas.cues.base import Arrays
from fracas.signals.section import Section

Descriptions = Annotated[list[str], Field(min_length=1)]
# The columns of a window's vector. From EMBEDDING on, they are the mean of its looks.
ANIMATED, STRONG_LEAD, STRONG_MEAN, MILD_MEAN, PLAYFUL, EMBEDDING = range(6)
OF_WHOLE_PICTURES = ("playful", "grim", "animated", "live")  # these lists take no templates
SIMILARITY_SCALE = 40.0
EMBEDDING_SCALE = 4.0  # how freely a fit may use the embedding, beside the descriptions


class SeverityPrompts(Section):
    sharpness: PositiveFloat = 60.0
    mild: Descriptions
    moderate: Descriptions
    strong: Descriptions
    lookalikes: Descriptions  # harmless, but easily taken for strong
    playful: Descriptions
    grim: Descriptions
    animated: Descriptions
    live: Descriptions

    def describe(self, rows: np.ndarray, learned: Arrays, others: list[str]) -> np.ndarray:
        """One window's looks as a vector. `others` names the cue's own descriptions that are not of strong violence."""
        looks = rows.astype(np.float32)
        fits = {name: looks @ descriptions.T for name, descriptions in learned.items()}
        fits["not strong"] = np.hstack([fits[name] for name in (*others, "lookalikes", "mild", "moderate")])
        fits["not mild"] = np.hstack([fits["moderate"], fits["strong"]])

        def lead(first: str, second: str) -> float:
            best = [np.logaddexp.reduce(self.sharpness * fits[name], axis=1).mean() for name in (first, second)]
            return (best[0] - best[1]) / self.sharpness

        def on_average(first: str, second: str) -> float:
            return fits[first].mean() - fits[second].mean()

        leads = [
            lead("animated", "live"),
            lead("strong", "not strong"),
            on_average("strong", "not strong"),
            on_average("mild", "not mild"),
            on_average("playful", "grim"),
        ]
        return np.r_[SIMILARITY_SCALE * np.array(leads), EMBEDDING_SCALE * looks.mean(axis=0)].astype(np.float32)
