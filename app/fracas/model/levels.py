"""How sure the model is, and how bad what it has found is."""

from typing import Literal, Self

from pydantic import BaseModel, model_validator

Level = Literal["none", "low", "medium", "high"]
LEVELS: tuple[Level, ...] = ("none", "low", "medium", "high")
Severity = Literal["mild", "moderate", "strong"]
SEVERITIES: tuple[Severity, ...] = ("mild", "moderate", "strong")
Style = Literal["animated", "live"]


class Thresholds(BaseModel):
    """The lowest score of each level."""

    low: float
    medium: float
    high: float

    @model_validator(mode="after")
    def _check_order(self) -> Self:
        if not 0 < self.low <= self.medium <= self.high <= 1:
            raise ValueError("must rise from low to high, within 0..1")
        return self

    def level(self, score: float) -> Level:
        return LEVELS[(score >= self.low) + (score >= self.medium) + (score >= self.high)]
