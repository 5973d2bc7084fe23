"""From what is known of a title to each policy's two decisions: served with its skips, and uncut."""

from collections.abc import Iterator
from typing import NamedTuple

from fracas.analysis.report import Decision, Outcome, Report
from fracas.exports.skip_lists import clock
from fracas.titles.advisory import advise
from fracas.titles.case import Approval, Case
from fracas.titles.findings import Analysis, Findings
from fracas.titles.limits import excesses, rate
from fracas.titles.policies import Policies, Policy, strictness_of

UNANALYSED = {
    "waiting": "The latest video has not been analysed yet",
    "failed": "The latest video could not be analysed",
    "cancelled": "The latest video's analysis was cancelled",
}


class WithSkips(NamedTuple):
    outcome: Outcome
    because: str
    rests_on_scenes: bool = False  # so verdicts on them can change it


def decide(case: Case, policies: Policies) -> dict[str, Decision]:
    decisions = {}
    for name, policy in policies.items():
        outcome, because, _ = with_skips(case, name, policies)
        decisions[name] = Decision(decision=outcome, because=because, uncut=_uncut(case, policy, outcome))
    return decisions


def with_decisions(report: Report, policies: Policies) -> Report:
    """For a video that nobody has reviewed."""
    findings = Analysis.of(report).findings()
    return report.model_copy(
        update={"decisions": decide(Case(findings=findings), policies), "advisory": advise(findings)}
    )


def with_skips(case: Case, name: str, policies: Policies) -> WithSkips:
    findings, policy, strictness = case.findings, policies[name], strictness_of(policies)
    blocks = [block for block in reversed(case.blocks) if block.may_cover(name, strictness)]
    for block in blocks:
        if block.of_latest_video and block.covers(name, strictness):
            return WithSkips("block", f"Decided by {block.by}")
    if not blocks and (approval := _approval(case.allowed, name, policies)):
        return WithSkips("allow", f"Decided by {approval.by}")
    if case.violence_blocks and policy.strictness == min(strictness.values()) and _is_confirmed(findings, policy):
        return WithSkips("block", "A reviewer marked part of it violent")
    if findings and (excess := next(excesses(findings, policy, policy.block), None)):
        return WithSkips("block", excess, rests_on_scenes=True)
    if case.unanalysed or not findings:
        return WithSkips("review", UNANALYSED[case.unanalysed or "waiting"])
    if blocks:
        what = (
            "it under a policy that has since changed"
            if blocks[0].of_latest_video
            else "an earlier video of this title"
        )
        return WithSkips("review", f"A reviewer blocked {what}", rests_on_scenes=True)
    doubt = next(_doubts(case, findings, policy), None)
    if doubt and (approval := _approval(case.settled, name, policies)):
        return WithSkips("allow", f"Signed off by {approval.by}")
    if doubt:
        return WithSkips("review", doubt, rests_on_scenes=True)
    return WithSkips("allow", rate(findings, policy, policy.allow))


def _uncut(case: Case, policy: Policy, outcome: Outcome) -> Outcome:
    findings = case.findings
    if outcome == "block" or _is_confirmed(findings, policy):
        return "block"
    has_skips = findings and (
        findings.tallies[policy.level][policy.max_severity].seconds or not findings.summary.complete
    )
    return "review" if has_skips or any(map(policy.refuses, case.unapplied_violence)) else outcome


def _is_confirmed(findings: Findings | None, policy: Policy) -> bool:
    return bool(findings and findings.tallies[policy.level][policy.max_severity].confirmed_seconds)


def _approval(approvals: dict[str, Approval], name: str, policies: Policies) -> Approval | None:
    """The one under this name or a former one, if its reviewer saw all that the policy counts."""
    policy = policies[name]
    renamed = (each for old, each in approvals.items() if old not in policies and each.strictness == policy.strictness)
    approval = approvals.get(name) or next(renamed, None)
    is_outdated = approval and (policy.level in approval.unseen or policy.review.strong in approval.new_strong)
    return None if is_outdated else approval


def _doubts(case: Case, findings: Findings, policy: Policy) -> Iterator[str]:
    if not findings.summary.complete:
        yield "Part of the video was not analysed"
    if policy.review.strong != "never" and (time := findings.first_unjudged_strong[policy.review.strong]) is not None:
        yield f"A scene at {clock(time)[:8]} looks strong, and has no verdict"
    if policy.review.unsuitable != "never":
        tally = findings.tallies[policy.at_least(policy.review.unsuitable)][policy.max_severity]
        if tally.first_unjudged is not None:
            yield f"A scene at {clock(tally.first_unjudged)[:8]} looks unsuitable, and has no verdict"
    if _is_confirmed(findings, policy):
        yield "A reviewer confirmed an unsuitable scene, and it is not signed off"
    if any(map(policy.refuses, case.unapplied_violence)):
        yield "A reviewer marked part of an earlier video of this title violent"
    yield from excesses(findings, policy, policy.allow)
