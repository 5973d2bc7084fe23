"""Which of a ladder's renditions are analysed."""

from dataclasses import dataclass
from typing import Generic, TypeVar

from fracas.media.demux.languages import language_match
from fracas.media.demux.tracks import MAX_TITLE_LENGTH, SIDE_SOUND_LANGUAGES, SIDE_SOUND_TITLE

T = TypeVar("T")
MIN_LINES = 360  # scores drift below it
ENCRYPTED = "The stream is encrypted. Send the copy from before encryption, or a ladder that is packaged without it."
LIVE_REMEDY = "Fracas reads streams on demand: send it again when it has ended and its manifest says so."


@dataclass(frozen=True)
class Offer(Generic[T]):
    item: T
    codecs: str = ""
    bandwidth: int = 0
    lines: int = 0  # 0 if not stated
    language: str | None = None
    title: str | None = None
    main: bool = False
    side: bool = False  # a description, a commentary or another view
    encrypted: bool = False

    @property
    def short_title(self) -> str | None:
        return self.title[:MAX_TITLE_LENGTH] if self.title else None


def choose_picture(offers: list[Offer[T]]) -> Offer[T]:
    """The smallest that is large enough, else the largest."""

    def rank(offer: Offer[T]) -> tuple[int, ...]:
        odd_colours = offer.codecs.startswith(("dvh", "dva"))  # Dolby Vision without a plain base layer
        sign = 1 if offer.lines >= MIN_LINES else -1
        return offer.side, offer.encrypted, odd_colours, -sign, sign * offer.lines, sign * offer.bandwidth

    return min(offers, key=rank)


def choose_sound(offers: list[Offer[T]], language: str | None) -> Offer[T]:
    def rank(offer: Offer[T]) -> tuple[int, ...]:
        side = offer.side or offer.language in SIDE_SOUND_LANGUAGES or bool(SIDE_SOUND_TITLE.search(offer.title or ""))
        undecodable = offer.codecs.startswith(("ac-4", "mh", "iamf"))
        return side, offer.encrypted, undecodable, -language_match(offer.language, language), not offer.main

    return min(offers, key=rank)
