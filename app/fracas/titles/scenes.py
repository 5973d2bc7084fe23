"""What a reviewer steps through: the model's scenes whatever their verdicts, gaps, and violence marked elsewhere."""

from typing import Literal

from pydantic import Field

from fracas.analysis.report import MinLevel, Timed
from fracas.analysis.ruling import Ruling
from fracas.analysis.scenes import find_scenes, ruled
from fracas.media.spans import Span, subtract
from fracas.model.model import Level
from fracas.titles.findings import Analysis
from fracas.titles.verdicts import within


class ReviewScene(Timed):
    kind: Literal["flagged", "gap", "marked"] = Field(description="`marked` is violence outside the other two.")
    score: float | None = None
    level: Level | None = None
    reasons: list[str] = Field([])
    judged: bool = Field(False, description="Whether verdicts cover all of it.")


def review_scenes(analysis: Analysis, standing: list[Ruling], min_level: MinLevel) -> list[ReviewScene]:
    """In time order."""
    flagged = find_scenes(analysis.outline, analysis.thresholds, min_level)
    scenes = [ReviewScene(kind="flagged", **each.model_dump()) for each in flagged]
    scenes += [ReviewScene(kind="gap", start=gap.start, end=gap.end, reasons=[gap.reason]) for gap in analysis.gaps]
    elsewhere = list(subtract(ruled(standing, "violent"), (Span(each.start, each.end) for each in scenes)))
    scenes += [ReviewScene(kind="marked", start=start, end=end) for start, end in elsewhere]
    for scene in scenes:
        span = Span(scene.start, scene.end)
        scene.judged = not any(subtract([span], (each.span for each in within(standing, span))))
    return sorted(scenes, key=lambda scene: (scene.start, scene.end))
