"""A sentence for a title's page. It says how often violence was found, never how graphic it is."""

from fracas.analysis.report import Advisory
from fracas.titles.findings import NO_REASON, Findings

NOUNS = {"fight": "fighting", "weapon": "use of weapons", "explosion": "explosions", "crash": "crashes"}
FREQUENT_SECONDS_PER_HOUR, MIN_FREQUENT_SECONDS = 120, 20
MIN_SOME_SECONDS = 10
MAX_NAMED = 3


def advise(findings: Findings) -> Advisory:
    seconds = findings.levels["medium"].by_first_reason
    named = [reason for reason in seconds if reason != NO_REASON][:MAX_NAMED]
    amounts = {NOUNS.get(reason, reason): seconds[reason] for reason in named}
    if sum(seconds.values()) > 2 * sum(amounts.values()):  # most of it has no name
        amounts = {"violence": sum(seconds.values())} | amounts
    parts = [f"{_how_often(amount, findings.hours)} {noun}" for noun, amount in amounts.items()]
    if not findings.summary.complete:
        parts.append("part of the video was not analysed")
    if not parts:
        parts = ["possible violence" if findings.levels["low"].seconds else "no violence detected"]
    return Advisory(text="; ".join(parts).capitalize(), seconds_by_reason=seconds)


def _how_often(seconds: float, hours: float) -> str:
    if seconds >= max(FREQUENT_SECONDS_PER_HOUR * hours, MIN_FREQUENT_SECONDS):
        return "frequent"
    return "some" if seconds >= MIN_SOME_SECONDS else "brief"
