"""What a manifest offers, in the same terms for HLS and DASH."""

from collections.abc import Callable
from dataclasses import dataclass, field

from fracas.media.adaptive.ladder import Period
from fracas.timeline.spans import Span


@dataclass(frozen=True, eq=False)
class Rendition:
    """Its segments are worked out only on demand, since a manifest may offer thousands of renditions."""

    periods: Callable[[], list[Period]]  # raises a FracasError if they cannot be had
    codecs: str = ""
    bandwidth: int = 0
    lines: int = 0  # 0 if not stated
    language: str | None = None
    title: str | None = None
    main: bool = False
    side: bool = False  # a description, a commentary or another angle
    encrypted: bool = False
    spherical: bool = False
    view: object = None  # renditions of one picture have the same
    sound_group: str | None = None  # in HLS, the one that a picture names or that a sound is in
    sound_codecs: tuple[str, ...] = ()  # of a picture: those of the sound that goes with it
    is_muxed: bool = False  # of sound: it lies in the picture's segments, and has no periods of its own


@dataclass(frozen=True)
class Offer:
    """The renditions to choose among: those of a DASH period, or all of an HLS presentation's."""

    pictures: list[Rendition]
    sounds: list[Rendition] = field(default_factory=list)
    span: Span | None = None  # of a DASH period
