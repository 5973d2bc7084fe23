"""DASH manifests: their periods, and the choice among each one's representations."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import timedelta
from math import inf
from typing import TYPE_CHECKING
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from pydantic import TypeAdapter

from fracas.errors import EncryptedError, LiveStreamError, ManifestError, NoPictureError, TooLargeError
from fracas.media.adaptive.ladder import Period, Segment
from fracas.sources.manifests.choice import ENCRYPTED, LIVE_REMEDY, Offer, choose_picture, choose_sound
from fracas.sources.manifests.limits import MAX_PERIODS, check_segment_count
from fracas.sources.manifests.representation import Representation
from fracas.timeline.spans import Span

if TYPE_CHECKING:
    from fracas.sources.fetcher import Fetcher

SIDE_ROLES = {"commentary", "description", "supplementary", "sign", "enhanced-audio-intelligibility"}
DESCRIBED = ("urn:tva:metadata:cs:AudioPurposeCS:2007", "1")
DURATION = TypeAdapter(timedelta)


def periods(
    content: bytes, address: str, fetcher: "Fetcher", language: str | None
) -> tuple[list[Period], list[Period]]:
    """Of the picture, and of the sound."""
    picture: list[Period] = []
    sound: list[Period] = []
    counts = [0, 0]
    for span, representations in period_elements(content, address):
        pictures, sounds = (
            [_offer(each) for each in representations if each.kind == kind] for kind in ("video", "audio")
        )
        pictures = [offer for offer in pictures if not _is_trick_play(offer.item)]
        chosen = choose_picture(pictures) if pictures else None, choose_sound(sounds, language) if sounds else None
        for number, (stream, offer) in enumerate(zip((picture, sound), chosen, strict=True)):
            if offer and offer.encrypted:
                raise EncryptedError(ENCRYPTED)
            if offer:
                period = offer.item.period(span, fetcher)
                stream.append(replace(period, with_sound=not sounds, language=offer.language, title=offer.short_title))
                counts[number] += len(stream[-1].segments)
                check_segment_count(counts[number])
        if not pictures and span.end < inf:
            picture.append(Period("", [Segment(span.seconds, None)], start=span.start, span=span))
    if not any(segment.part for period in picture for segment in period.segments):
        raise NoPictureError("The manifest offers no picture. Send the video's own manifest.")
    return picture, sound


def period_elements(content: bytes, address: str) -> Iterator[tuple[Span, list[Representation]]]:
    if b"<!DOCTYPE" in content:
        raise ManifestError("The manifest has a DOCTYPE, which no MPD needs. Remove it.")
    root = ElementTree.fromstring(content.lstrip())
    if root.get("type") == "dynamic":
        raise LiveStreamError(f"The manifest is dynamic, so it is live. {LIVE_REMEDY}")
    elements = root.findall("{*}Period")
    if len(elements) > MAX_PERIODS:
        raise TooLargeError(f"The manifest has over {MAX_PERIODS} periods.")
    for period, span in zip(elements, _spans(root, elements), strict=True):
        adaptations = period.findall("{*}AdaptationSet")
        if any(name.endswith("}href") for each in (period, *adaptations) for name in each.attrib):
            raise ManifestError("The manifest takes parts from other documents (xlink). Send one with them filled in.")
        chains = ([root, period, group, each] for group in adaptations for each in group.findall("{*}Representation"))
        if span.seconds > 0:
            yield span, [Representation(chain, address) for chain in chains]


def _spans(root: Element, elements: list[Element]) -> list[Span]:
    """On the player's clock, which starts with the first period."""
    starts: list[float] = []
    end = 0.0
    for period in elements:
        starts.append(_seconds(period.get("start"), end))
        end = starts[-1] + _seconds(period.get("duration"), inf)
    if inf in starts or starts != sorted(starts):
        raise ManifestError("The manifest does not say when each period starts, or they are out of order.")
    end = max({end, _seconds(root.get("mediaPresentationDuration"), inf)} - {inf}, default=inf)
    return [
        Span(start - starts[0], until - starts[0]) for start, until in zip(starts, [*starts[1:], end], strict=False)
    ]


def _seconds(text: str | None, otherwise: float) -> float:
    return otherwise if text is None else DURATION.validate_python(text.strip()).total_seconds()


def _offer(each: Representation) -> Offer[Representation]:
    roles = {role.get("value") for role in each.children("Role")}
    aids = {(aid.get("schemeIdUri"), aid.get("value")) for aid in each.children("Accessibility")}
    sides = [int(each.get(name) or 0) for name in ("width", "height")]
    return Offer(
        each,
        codecs=each.get("codecs") or "",
        bandwidth=int(each.get("bandwidth") or 0),
        lines=min(sides) or sides[1],
        language=each.get("lang"),
        title=next((label.text for label in each.children("Label")), each.get("label")),
        main="main" in roles,
        side=bool(roles & SIDE_ROLES or (each.kind == "video" and "alternate" in roles))
        or (each.kind == "audio" and any(aid == DESCRIBED or aid[1] == "description" for aid in aids)),
        encrypted=bool(each.children("ContentProtection")),
    )


def _is_trick_play(each: Representation) -> bool:
    schemes = (
        mark.get("schemeIdUri", "")
        for kind in ("Essential", "Supplemental")
        for mark in each.children(f"{kind}Property")
    )
    return any("trickmode" in scheme for scheme in schemes) or float(each.get("maxPlayoutRate") or 1) > 1
