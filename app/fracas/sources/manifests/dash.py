"""DASH manifests: their periods, and what each one offers."""

from collections.abc import Iterator
from datetime import timedelta
from functools import cache
from math import inf
from typing import TYPE_CHECKING
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from pydantic import TypeAdapter

from fracas.errors import LiveStreamError, ManifestError, TooLargeError
from fracas.sources.manifests.limits import LIVE_REMEDY, MAX_PERIODS
from fracas.sources.manifests.presentation import Offer, Rendition
from fracas.sources.manifests.representation import Fetch, Node, Representation
from fracas.timeline.spans import Span

if TYPE_CHECKING:
    from fracas.sources.fetcher import Fetcher

SIDE_ROLES = {"commentary", "description", "supplementary", "sign", "enhanced-audio-intelligibility"}
AUDIO_PURPOSE, DESCRIBED = "urn:tva:metadata:cs:AudioPurposeCS:2007", "1"
TRICK_MODE = "http://dashif.org/guidelines/trickmode"
PROJECTION = "urn:mpeg:mpegI:omaf:2017:pf"
DURATION = TypeAdapter(timedelta)


def parse(content: bytes, address: str, fetcher: "Fetcher") -> list[Offer]:
    offers, fetch = [], cache(fetcher.fetch)  # several periods may need one file's index
    for span, representations in period_elements(content, address):
        pictures = [each for each in representations if each.kind == "video" and not _is_trick_play(each)]
        films = [each for each in pictures if not each.has("Role", value="sign")]  # and not only an interpreter
        sounds = [each for each in representations if each.kind == "audio"]
        of_picture, of_sound = (
            [_rendition(copy, span, fetch) for each in kind for copy in each.on_each_server()]
            for kind in (films or pictures, sounds)
        )
        offers.append(Offer(of_picture, of_sound, span))
    return offers


def period_elements(content: bytes, address: str) -> Iterator[tuple[Span, list[Representation]]]:
    if b"<!DOCTYPE" in content:
        raise ManifestError("The manifest has a DOCTYPE, which no MPD needs. Remove it.")
    root = ElementTree.fromstring(content.lstrip())
    if root.get("type") == "dynamic":
        raise LiveStreamError(f"The manifest is dynamic, so it is live. {LIVE_REMEDY}")
    top, elements = Node(root), root.findall("{*}Period")
    if len(elements) > MAX_PERIODS:
        raise TooLargeError(f"The manifest has over {MAX_PERIODS} periods.")
    for period, span in zip(elements, _spans(root, elements), strict=True):
        adaptations = period.findall("{*}AdaptationSet")
        if any(name.endswith("}href") for each in (period, *adaptations) for name in each.attrib):
            raise ManifestError("The manifest takes parts from other documents (xlink). Send one with them filled in.")
        outer = top, Node(period)
        groups = map(Node, adaptations)
        chains = ([*outer, group, Node(each)] for group in groups for each in group.children("Representation"))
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


def _rendition(each: Representation, span: Span, fetch: Fetch) -> Rendition:
    roles = {role for role in (*SIDE_ROLES, "main", "alternate") if each.has("Role", value=role)}
    sides = [int(each.get(name) or 0) for name in ("width", "height")]
    described = each.has("Accessibility", value="description") or each.has("Accessibility", AUDIO_PURPOSE, DESCRIBED)
    label = each.first("Label")
    return Rendition(
        lambda: [each.period(span, fetch)],
        codecs=each.get("codecs") or "",
        bandwidth=int(each.get("bandwidth") or 0),
        lines=min(sides) or sides[1],
        language=each.get("lang"),
        title=each.get("label") if label is None else label.text,
        main="main" in roles,
        side=bool(roles & SIDE_ROLES) or ("alternate" in roles if each.kind == "video" else described),
        encrypted=each.first("ContentProtection") is not None,
        spherical=any(each.has(f"{kind}Property", PROJECTION) for kind in ("Essential", "Supplemental")),
        view=each.adaptation_set,
    )


def _is_trick_play(each: Representation) -> bool:
    is_marked = any(each.has(f"{kind}Property", TRICK_MODE) for kind in ("Essential", "Supplemental"))
    return is_marked or float(each.get("maxPlayoutRate") or 1) > 1
