"""Among renditions of one picture or sound: passing over what is missing or short, and pairing the rest as backups."""

from dataclasses import replace

from fracas.errors import EncryptedError, FracasError, TooLargeError
from fracas.media.adaptive.ladder import Period
from fracas.sources.manifests.limits import ENCRYPTED, MALFORMED
from fracas.sources.manifests.presentation import Rendition
from fracas.timeline.gaps import MIN_GAP_SECONDS

MAX_COMPARED = 24  # renditions, in order of preference
MAX_BACKUPS = 3


def best_readable(renditions: list[Rendition], *, compare: bool) -> tuple[Rendition, list[Period]]:
    """The first that can be read and, if they are to be compared, that no other outlasts; with its backups."""
    readable: list[tuple[Rendition, list[Period]]] = []
    problems: list[Exception] = []
    for each in renditions[:MAX_COMPARED]:
        if readable and not compare and not _is_backup(each, readable[0][0]):
            continue
        try:
            if each.encrypted:
                raise EncryptedError(ENCRYPTED)
            readable.append((each, each.periods()))
        except TooLargeError:
            raise
        except (FracasError, *MALFORMED) as error:
            problems.append(error)
    if not readable:
        raise problems[0]
    lengths = [
        sum(each.seconds for period in periods for each in period.segments if each.part) for _, periods in readable
    ]
    chosen, periods = next(
        pair for pair, own in zip(readable, lengths, strict=True) if own > max(lengths) - MIN_GAP_SECONDS
    )
    for backup in [own for each, own in readable if each is not chosen and _is_backup(each, chosen)][:MAX_BACKUPS]:
        periods = _with_backup(periods, backup)
    return chosen, periods


def _is_backup(each: Rendition, of: Rendition) -> bool:
    return (each.lines, each.codecs, each.bandwidth, each.title) == (of.lines, of.codecs, of.bandwidth, of.title)


def _with_backup(periods: list[Period], backup: list[Period]) -> list[Period]:
    """Each segment with its counterpart to fall back on, if the two are cut alike."""

    def lengths(of: list[Period]) -> list[list[float]]:
        return [[round(each.seconds, 1) for each in period.segments] for period in of]

    def backed(period: Period, other: Period) -> Period:
        pairs = zip(period.segments, other.segments, strict=True)
        return replace(period, segments=[replace(own, backups=(*own.backups, theirs)) for own, theirs in pairs])

    return list(map(backed, periods, backup)) if lengths(periods) == lengths(backup) else periods
