"""What a reviewer steps through: the model's scenes whatever their verdicts, gaps, and violence marked elsewhere."""

from typing import Literal

import numpy as np
from pydantic import Field

from fracas.analysis.outline import Outline
from fracas.analysis.report import MinLevel, Timed
from fracas.analysis.ruling import Ruling
from fracas.analysis.scenes import find_scenes, ruled
from fracas.model.levels import Level, Severity, Style
from fracas.timeline.spans import Span, subtract
from fracas.titles.case import Case
from fracas.titles.decisions import decide, with_skips
from fracas.titles.findings import Analysis
from fracas.titles.limits import allowance, excesses
from fracas.titles.policies import Policies
from fracas.titles.verdicts import within


class ReviewScene(Timed):
    kind: Literal["flagged", "gap", "earlier", "marked"] = Field(
        description="`earlier` was marked violent on a video that differs there; `marked` is violence outside the rest."
    )
    score: float | None = None
    level: Level | None = None
    severity: Severity | None = Field(None, description="The model's, or the earlier verdict's.")
    style: Style | None = None
    reasons: list[str] = Field([])
    judged: bool = Field(False, description="Whether verdicts cover all of it.")
    decides: list[str] = Field([], description="The policies whose `decision` a verdict on it can change.")
    decides_uncut: list[str] = Field([], description="Those whose `uncut` it can.")


def review_scenes(
    analysis: Analysis,
    standing: list[Ruling],
    earlier: list[Ruling],
    case: Case,
    policies: Policies,
    min_level: MinLevel,
) -> list[ReviewScene]:
    """In time order."""
    judged, decisions = analysis.outline.judged(standing), decide(case, policies)
    deciding = {name: _deciding(analysis, judged, case, name, policies) for name in policies}
    to_skip = {
        name: analysis.flagged(judged, policy.level, policy.max_severity) & ~judged.has_verdict
        for name, policy in policies.items()
        if decisions[name].uncut == "review" and not analysis.gaps
    }
    flagged = find_scenes(analysis.outline, analysis.thresholds, min_level)
    scenes = [ReviewScene(kind="flagged", **dict(each)) for each in flagged]
    for scene in scenes:
        inside = judged.inside(Span(scene.start, scene.end))
        scene.decides = [name for name, pieces in deciding.items() if pieces[inside].any()]
        scene.decides_uncut = [name for name, pieces in to_skip.items() if pieces[inside].any()]
    waiting = [name for name, each in decisions.items() if each.decision == "review"]
    for gap in analysis.gaps:
        scenes.append(ReviewScene(kind="gap", start=gap.start, end=gap.end, reasons=[gap.reason], decides=waiting))
    for ruling in earlier:
        refusing = [name for name, policy in policies.items() if policy.refuses(ruling.severity)]
        scenes.append(
            scene := ReviewScene(kind="earlier", start=ruling.start, end=ruling.end, severity=ruling.severity)
        )
        scene.decides = [name for name in refusing if name in waiting]
        scene.decides_uncut = [name for name in refusing if decisions[name].uncut == "review"]
    elsewhere = list(subtract(ruled(standing, "violent"), (Span(each.start, each.end) for each in scenes)))
    scenes += [ReviewScene(kind="marked", start=start, end=end) for start, end in elsewhere]
    for scene in scenes:
        span = Span(scene.start, scene.end)
        scene.judged = not any(subtract([span], (each.span for each in within(standing, span))))
        scene.decides = [] if scene.judged else scene.decides
    return sorted(scenes, key=lambda scene: (scene.start, scene.end))


def _deciding(analysis: Analysis, judged: Outline, case: Case, name: str, policies: Policies) -> np.ndarray:
    """The pieces without a verdict that keep this policy from allowing the title."""
    findings, policy, pieces = case.findings, policies[name], np.zeros(len(judged.starts), bool)
    outcome, _, rests_on_scenes = with_skips(case, name, policies)
    if not findings or not rests_on_scenes:
        return pieces
    limits = policy.block if outcome == "block" else policy.allow
    level = policy.at_least(limits.level)
    confirmed = findings.tallies[level][policy.max_severity].confirmed_seconds
    if outcome == "block" and confirmed > allowance(findings, limits.seconds_per_hour):
        return pieces
    if any(excesses(findings, policy, limits)):
        pieces |= analysis.flagged(judged, level, policy.max_severity)
    if outcome == "review" and policy.review.strong != "never":
        pieces |= analysis.strong(judged, policy.review.strong)
    if outcome == "review" and policy.review.unsuitable != "never":
        pieces |= analysis.flagged(judged, policy.at_least(policy.review.unsuitable), policy.max_severity)
    return pieces & ~judged.has_verdict
