"""A title's findings held against one policy's limits."""

import math
from collections.abc import Iterator

from fracas.titles.findings import Findings
from fracas.titles.policies import Limits, Policy

MIN_HOURS = 1 / 6  # or a few seconds of a short clip would pass any hourly limit


def excesses(findings: Findings, policy: Policy, limits: Limits) -> Iterator[str]:
    tally = findings.tallies[policy.at_least(limits.level)][policy.max_severity]
    if tally.seconds > allowance(findings, limits.seconds_per_hour):
        yield rate(findings, policy, limits)
    for reason, limit in limits.reasons.items():
        if (seconds := tally.by_any_reason.get(reason, 0)) > allowance(findings, limit):
            yield f"{_per_hour(seconds, findings)} s an hour flagged as {reason}; the limit is {limit:g}"
    if limits.longest_scene is not None and tally.longest_scene > limits.longest_scene:
        yield f"A flagged scene lasts {tally.longest_scene:g} s; the limit is {limits.longest_scene:g}"


def rate(findings: Findings, policy: Policy, limits: Limits) -> str:
    level = policy.at_least(limits.level)
    seconds = _per_hour(findings.tallies[level][policy.max_severity].seconds, findings)
    worse = "" if policy.max_severity == "none" else f" and worse than {policy.max_severity}"
    return f"{seconds} s an hour flagged at {level}{worse}; the limit is {limits.seconds_per_hour:g}"


def allowance(findings: Findings, seconds_per_hour: float) -> float:
    return seconds_per_hour * max(findings.hours, MIN_HOURS)


def _per_hour(seconds: float, findings: Findings) -> int:
    """Rounded up, so that what is over a limit never reads as equal to it."""
    return math.ceil(round(seconds / allowance(findings, 1), 6))
