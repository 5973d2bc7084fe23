"""Which of a presentation's renditions are analysed."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from math import inf

from fracas.errors import FracasError, ManifestError, NoPictureError, TooLargeError
from fracas.media.adaptive.ladder import OtherView, Period, Segment
from fracas.media.demux.languages import language_match
from fracas.media.demux.tracks import MAX_TITLE_LENGTH, SIDE_SOUND_LANGUAGES, SIDE_SOUND_TITLE
from fracas.sources.manifests.fallbacks import best_readable
from fracas.sources.manifests.limits import MALFORMED, MAX_VIEWS, check_segment_count
from fracas.sources.manifests.presentation import Offer, Rendition
from fracas.timeline.gaps import MIN_GAP_SECONDS

MIN_LINES = 360  # scores drift below it
DECODABLE_PICTURE = re.compile(r"(?i)$|avc|hvc|hev|dv[ah]|av01|dav1|vp0?[89]|vv[ci]|mp4v")
UNDECODABLE_SOUND = re.compile(r"(?i)ac-4|mh[am]|iamf|dts[xy]")


@dataclass
class Choice:
    picture: list[Period] = field(default_factory=list)
    sound: list[Period] = field(default_factory=list)
    other_views: list[OtherView] = field(default_factory=list)
    is_spherical: bool = False


def choose(offers: list[Offer], language: str | None) -> Choice:
    choice, segments = Choice(), [0, 0]
    for offer in offers:
        own = _choose_in(offer, language)
        for number, (so_far, more) in enumerate(((choice.picture, own.picture), (choice.sound, own.sound))):
            _extend(so_far, more)
            segments[number] += sum(len(period.segments) for period in more)
            check_segment_count(segments[number])
        _add_views(choice.other_views, own.other_views)
        choice.is_spherical |= own.is_spherical
    if not any(segment.part for period in choice.picture for segment in period.segments):
        raise NoPictureError("The manifest offers no picture. Send the video's own manifest or master playlist.")
    return choice


def _choose_in(offer: Offer, language: str | None) -> Choice:
    choice, picture = Choice(), None
    if pictures := sorted(offer.pictures, key=_picture_rank):
        same_view = [each for each in pictures if each.view == pictures[0].view]
        picture, choice.picture = best_readable(same_view, compare=True)
        choice.other_views, choice.is_spherical = list(_other_views(pictures, picture)), picture.spherical
    elif offer.span and offer.span.end < inf:
        choice.picture = [Period("", [Segment(offer.span.seconds, None)], start=offer.span.start, span=offer.span)]
    sounds = _sounds_for(picture, offer, language)
    sound = sounds[0] if sounds else Rendition(list, is_muxed=True)
    title = (sound.title or "")[:MAX_TITLE_LENGTH] or None
    if sound.is_muxed:
        choice.picture = [
            replace(each, with_sound=True, language=sound.language, title=title) for each in choice.picture
        ]
    else:
        alike = [
            each for each in sounds if (each.is_muxed, each.language, each.side) == (False, sound.language, sound.side)
        ]
        choice.sound = [
            replace(each, language=sound.language, title=title) for each in best_readable(alike, compare=False)[1]
        ]
    return choice


def _picture_rank(each: Rendition) -> tuple[int, ...]:
    """Of the main view, the smallest that is large enough, else the largest."""
    undecodable = not DECODABLE_PICTURE.match(each.codecs)
    odd_colours = each.codecs.startswith(("dvh", "dva"))  # Dolby Vision without a plain base layer
    silent = _is_undecodable(each.sound_codecs)
    sign = 1 if each.lines >= MIN_LINES else -1
    usable = each.side, undecodable, not each.main, each.encrypted, silent, odd_colours
    return *usable, -sign, sign * each.lines, sign * each.bandwidth


def _is_undecodable(sound_codecs: Iterable[str]) -> bool:
    return {bool(UNDECODABLE_SOUND.match(each)) for each in sound_codecs} == {True}


def _sound_rank(each: Rendition, language: str | None) -> tuple[int, ...]:
    side = each.side or each.language in SIDE_SOUND_LANGUAGES or bool(SIDE_SOUND_TITLE.search(each.title or ""))
    undecodable = _is_undecodable(each.codecs.split(","))
    return side, each.encrypted, undecodable, -language_match(each.language, language), not each.main


def _sounds_for(picture: Rendition | None, offer: Offer, language: str | None) -> list[Rendition]:
    """The best first. Those of the picture's own group come before their equals in others."""
    group = picture and picture.sound_group
    if offer.span is None and not group:
        return []
    if group and not any(each.sound_group == group for each in offer.sounds):
        raise ManifestError(f"The playlist names the sound group {group[:100]}, but does not list it.")
    sounds = (each for each in offer.sounds if each.sound_group == group or not each.is_muxed)
    return sorted(sounds, key=lambda each: (*_sound_rank(each, language), each.sound_group != group))


def _other_views(ranked: list[Rendition], analysed: Rendition) -> Iterator[OtherView]:
    """Of each view the smallest rendition, since a glimpse of it is enough."""
    views: dict[object, list[Rendition]] = {}
    for each in ranked:
        if each.view != analysed.view:
            views.setdefault(each.view, []).append(each)
    if len(views) > MAX_VIEWS:
        raise TooLargeError(f"The manifest offers over {MAX_VIEWS} other views or sets of pictures.")
    for renditions in views.values():
        periods: list[Period] = []
        usable = [each for each in renditions if DECODABLE_PICTURE.match(each.codecs) and not each.encrypted]
        with suppress(FracasError, *MALFORMED):
            periods = min(usable, key=lambda each: each.bandwidth).periods() if usable else []
        yield OtherView(periods, is_declared=renditions[0].side or renditions[0].main > analysed.main)


def _add_views(views: list[OtherView], more: list[OtherView]) -> None:
    """A view that goes on from the period before is one with it."""
    for view in more:
        name = view.periods and view.periods[0].rendition, view.is_declared
        before = next(
            (each for each in views if (each.periods and each.periods[-1].rendition, each.is_declared) == name), None
        )
        if before and all(each.start is not None for each in view.periods):
            _extend(before.periods, view.periods)
        else:
            views.append(view)


def _extend(periods: list[Period], more: list[Period]) -> None:
    """Periods that show one unindexed file part by part become one, so that it is fetched and decoded once."""
    for period in more:
        last = periods[-1] if periods else None
        if (
            last
            and last.whole_file
            and period.whole_file
            and (last.segments[0].part, last.span.end) == (period.segments[0].part, period.span.start)
            and abs((last.offset or 0) - (period.offset or 0)) < MIN_GAP_SECONDS / 5
        ):
            segment = replace(last.segments[0], seconds=last.segments[0].seconds + period.segments[0].seconds)
            periods[-1] = replace(last, segments=[segment], span=last.span._replace(end=period.span.end))
        else:
            periods.append(period)
