"""A sentence for a title's page: the worst violence first, then how often each kind was found."""

from collections.abc import Iterator
from typing import NamedTuple

from fracas.analysis.report import Advisory
from fracas.titles.findings import NO_REASON, Findings, Worst

NOUNS = {"fight": "fighting", "weapon": "use of weapons", "explosion": "explosions", "crash": "crashes"}
FREQUENT_SECONDS_PER_HOUR, MIN_FREQUENT_SECONDS = 120, 20
MIN_SOME_SECONDS = 10
MAX_NAMED = 3


class Phrase(NamedTuple):
    code: str
    words: str


def advise(findings: Findings) -> Advisory:
    worst = findings.worst
    phrases = [*([_lead(worst)] if worst else []), *_amounts(findings)]
    if not findings.summary.complete:
        phrases.append(Phrase("incomplete", "part of the video was not analysed"))
    if not phrases and findings.tallies["low"]["none"].seconds:
        phrases.append(Phrase("possible", "possible violence"))
    phrases = phrases or [Phrase("none", "no violence detected")]
    return Advisory(
        text="; ".join(each.words for each in phrases).capitalize(),
        severity=worst.severity if worst else None,
        codes=[each.code for each in phrases],
        seconds_by_reason=findings.tallies["medium"]["none"].by_first_reason,
    )


def _lead(worst: Worst) -> Phrase:
    reason = worst.reasons[0] if worst.reasons else "violence"
    if worst.severity == "strong":
        bloody = "injury" in worst.reasons
        return Phrase("strong.injury", "strong bloody violence") if bloody else _phrase("strong", reason)
    if worst.style == "animated":
        return Phrase(f"{worst.severity}.animated.{reason}", f"{worst.severity} cartoon {NOUNS.get(reason, reason)}")
    return _phrase(worst.severity, reason)


def _amounts(findings: Findings) -> Iterator[Phrase]:
    seconds = findings.tallies["medium"]["none"].by_first_reason
    named = [reason for reason in seconds if reason != NO_REASON][:MAX_NAMED]
    amounts = {reason: seconds[reason] for reason in named}
    if sum(seconds.values()) > 2 * sum(amounts.values()):  # most of it has no name
        amounts = {"violence": sum(seconds.values())} | amounts
    for reason, amount in amounts.items():
        if amount >= max(FREQUENT_SECONDS_PER_HOUR * findings.hours, MIN_FREQUENT_SECONDS):
            yield _phrase("frequent", reason)
        elif amount >= MIN_SOME_SECONDS:
            yield _phrase("some", reason)
        elif not findings.worst:  # after the worst, it would only seem to play that down
            yield _phrase("brief", reason)


def _phrase(adjective: str, reason: str) -> Phrase:
    return Phrase(f"{adjective}.{reason}", f"{adjective} {NOUNS.get(reason, reason)}")
