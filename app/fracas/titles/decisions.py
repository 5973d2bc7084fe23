"""From what is known of a title to each policy's decision."""

import math
from collections.abc import Iterator
from typing import Literal

from pydantic import BaseModel

from fracas.analysis.report import Decision, Report
from fracas.titles.advisory import advise
from fracas.titles.findings import Analysis, Findings
from fracas.titles.policies import Limits, Policies, Policy

FinalOutcome = Literal["allow", "block"]
Lapse = Literal["another video", "violence marked since"]
Unanalysed = Literal["waiting", "failed", "cancelled"]
UNANALYSED = {
    "waiting": "The latest video has not been analysed yet",
    "failed": "The latest video could not be analysed",
    "cancelled": "The latest video's analysis was cancelled",
}


class SignOff(BaseModel):
    by: str
    at: float
    decisions: dict[str, FinalOutcome]
    video_id: str
    settles: list[str]  # the policies whose doubts it ends: those of that time, if there was an analysis to see
    last_verdict: int  # the position of the latest one at that time


class Case(BaseModel):
    """All that a decision rests on, besides the policy."""

    findings: Findings | None  # of the analysis in force
    unanalysed: Unanalysed | None = None  # the latest video, if that analysis is not of it
    unapplied_verdicts: int = 0
    unapplied_violence: bool = False
    sign_off: SignOff | None = None
    lapse: Lapse | None = None  # of that sign-off


def decide(case: Case, policies: Policies) -> dict[str, Decision]:
    least = min(policy.leniency for policy in policies.values())
    return {name: _decide(case, name, policy, policy.leniency == least) for name, policy in policies.items()}


def with_decisions(report: Report, policies: Policies) -> Report:
    """For a video that nobody has reviewed."""
    findings = Analysis.of(report).findings()
    return report.model_copy(
        update={"decisions": decide(Case(findings=findings), policies), "advisory": advise(findings)}
    )


def _decide(case: Case, name: str, policy: Policy, strictest: bool) -> Decision:
    findings, sign_off = case.findings, case.sign_off
    chosen = sign_off.decisions.get(name) if sign_off else None
    if sign_off and chosen and (not case.lapse or (chosen == "block" and case.lapse != "another video")):
        return Decision(decision=chosen, because=f"Decided by {sign_off.by}")
    if findings and strictest and findings.confirmed_violence:
        return Decision(decision="block", because="A reviewer marked part of it violent")
    if findings and (excess := next(_excesses(findings, policy, policy.block), None)):
        return Decision(decision="block", because=excess)
    if case.unanalysed or not findings:
        return Decision(decision="review", because=UNANALYSED[case.unanalysed or "waiting"])
    if chosen == "block":
        return Decision(decision="review", because="A reviewer blocked an earlier video of this title")
    doubt = next(_doubts(case, findings, policy, strictest), None)
    if doubt and sign_off and name in sign_off.settles and not case.lapse:
        return Decision(decision="allow", because=f"Signed off by {sign_off.by}")
    if doubt:
        return Decision(decision="review", because=doubt)
    return Decision(decision="allow", because=_rate(findings, policy, policy.allow.seconds_per_hour))


def _doubts(case: Case, findings: Findings, policy: Policy, strictest: bool) -> Iterator[str]:
    if not findings.summary.complete:
        yield "Part of the video was not analysed"
    if strictest and case.unapplied_violence:
        yield "A reviewer marked part of an earlier video of this title violent"
    yield from _excesses(findings, policy, policy.allow)


def _excesses(findings: Findings, policy: Policy, limits: Limits) -> Iterator[str]:
    tally = findings.levels[policy.level]
    if tally.seconds > limits.seconds_per_hour * findings.hours:
        yield _rate(findings, policy, limits.seconds_per_hour)
    for reason, limit in limits.reasons.items():
        if (seconds := tally.by_any_reason.get(reason, 0)) > limit * findings.hours:
            yield f"{_per_hour(seconds, findings)} s an hour flagged as {reason}; the limit is {limit:g}"
    if limits.longest_scene is not None and tally.longest_scene > limits.longest_scene:
        yield f"A flagged scene lasts {tally.longest_scene:g} s; the limit is {limits.longest_scene:g}"


def _rate(findings: Findings, policy: Policy, limit: float) -> str:
    seconds = findings.levels[policy.level].seconds
    return f"{_per_hour(seconds, findings)} s an hour flagged at {policy.level}; the limit is {limit:g}"


def _per_hour(seconds: float, findings: Findings) -> int:
    """Rounded up, so that what is over a limit never reads as equal to it."""
    return math.ceil(round(seconds / findings.hours, 6))
