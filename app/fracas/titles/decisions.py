"""From what is known of a title to each policy's decision."""

import math
from collections.abc import Iterator

from fracas.analysis.report import Decision, Report
from fracas.titles.advisory import advise
from fracas.titles.case import Approval, Case
from fracas.titles.findings import Analysis, Findings
from fracas.titles.policies import Limits, Policies, Policy, strictness_of

UNANALYSED = {
    "waiting": "The latest video has not been analysed yet",
    "failed": "The latest video could not be analysed",
    "cancelled": "The latest video's analysis was cancelled",
}


def decide(case: Case, policies: Policies) -> dict[str, Decision]:
    return {name: _decide(case, name, policies) for name in policies}


def with_decisions(report: Report, policies: Policies) -> Report:
    """For a video that nobody has reviewed."""
    findings = Analysis.of(report).findings()
    return report.model_copy(
        update={"decisions": decide(Case(findings=findings), policies), "advisory": advise(findings)}
    )


def _decide(case: Case, name: str, policies: Policies) -> Decision:
    findings, policy, strictness = case.findings, policies[name], strictness_of(policies)
    strictest = policy.strictness == min(strictness.values())
    blocks = [block for block in reversed(case.blocks) if block.may_cover(name, strictness)]
    for block in blocks:
        if block.of_latest_video and block.covers(name, strictness):
            return Decision(decision="block", because=f"Decided by {block.by}")
    if not blocks and (approval := _approval(case.allowed, name, policies)):
        return Decision(decision="allow", because=f"Decided by {approval.by}")
    if findings and strictest and findings.confirmed_violence:
        return Decision(decision="block", because="A reviewer marked part of it violent")
    if findings and (excess := next(_excesses(findings, policy, policy.block), None)):
        return Decision(decision="block", because=excess)
    if case.unanalysed or not findings:
        return Decision(decision="review", because=UNANALYSED[case.unanalysed or "waiting"])
    if blocks:
        what = (
            "it under a policy that has since changed"
            if blocks[0].of_latest_video
            else "an earlier video of this title"
        )
        return Decision(decision="review", because=f"A reviewer blocked {what}")
    doubt = next(_doubts(case, findings, policy, strictest), None)
    if doubt and (approval := _approval(case.settled, name, policies)):
        return Decision(decision="allow", because=f"Signed off by {approval.by}")
    if doubt:
        return Decision(decision="review", because=doubt)
    return Decision(decision="allow", because=_rate(findings, policy, policy.allow))


def _approval(approvals: dict[str, Approval], name: str, policies: Policies) -> Approval | None:
    """The one under this name or a former one, if its reviewer saw all that the policy counts."""
    policy = policies[name]
    renamed = (each for old, each in approvals.items() if old not in policies and each.strictness == policy.strictness)
    approval = approvals.get(name) or next(renamed, None)
    return approval if approval and policy.level not in approval.unseen else None


def _doubts(case: Case, findings: Findings, policy: Policy, strictest: bool) -> Iterator[str]:
    if not findings.summary.complete:
        yield "Part of the video was not analysed"
    if strictest and case.unapplied_violence:
        yield "A reviewer marked part of an earlier video of this title violent"
    yield from _excesses(findings, policy, policy.allow)


def _excesses(findings: Findings, policy: Policy, limits: Limits) -> Iterator[str]:
    tally = findings.levels[policy.level]
    if tally.seconds > limits.seconds_per_hour * findings.hours:
        yield _rate(findings, policy, limits)
    for reason, limit in limits.reasons.items():
        if (seconds := tally.by_any_reason.get(reason, 0)) > limit * findings.hours:
            yield f"{_per_hour(seconds, findings)} s an hour flagged as {reason}; the limit is {limit:g}"
    if limits.longest_scene is not None and tally.longest_scene > limits.longest_scene:
        yield f"A flagged scene lasts {tally.longest_scene:g} s; the limit is {limits.longest_scene:g}"


def _rate(findings: Findings, policy: Policy, limits: Limits) -> str:
    seconds, limit = findings.levels[policy.level].seconds, limits.seconds_per_hour
    return f"{_per_hour(seconds, findings)} s an hour flagged at {policy.level}; the limit is {limit:g}"


def _per_hour(seconds: float, findings: Findings) -> int:
    """Rounded up, so that what is over a limit never reads as equal to it."""
    return math.ceil(round(seconds / findings.hours, 6))
