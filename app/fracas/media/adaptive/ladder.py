"""A ladder as the reader takes it: the chosen renditions, period by period, and a way to fetch their segments."""

from collections.abc import Generator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from math import inf
from typing import Protocol

from fracas.media.demux.footage import Footage
from fracas.timeline.spans import Span


@dataclass(frozen=True, slots=True)
class Part:
    """A file, or a range of its bytes."""

    address: str = field(repr=False)  # it may hold a credential
    first: int = 0
    size: int | None = None


@dataclass(frozen=True, slots=True)
class Key:
    """For HLS's AES-128."""

    source: Part | bytes  # where it lies, or the key itself
    iv: bytes


@dataclass(frozen=True, slots=True)
class Segment:
    seconds: float  # as the manifest states
    part: Part | None  # None where the manifest itself has a hole
    header: Part | None = None  # its initialization section
    key: Key | None = None
    backups: "tuple[Segment, ...]" = ()  # the same from other servers

    @property
    def parts(self) -> list[Part]:
        return list(
            filter(
                None,
                (self.part, self.header, self.key.source if self.key and isinstance(self.key.source, Part) else None),
            )
        )


@dataclass(frozen=True)
class Period:
    """One rendition for as long as it keeps one clock: a DASH period, or HLS between discontinuities."""

    rendition: str
    segments: list[Segment]
    language: str | None = None
    title: str | None = None
    with_sound: bool = False  # of picture: its own sound is the one to take
    exact: bool = True  # false if the segments' lengths are only an average
    whole_file: bool = False  # its one segment is an ordinary file
    # DASH says where everything lies. HLS's periods follow each other.
    start: float | None = None
    offset: float | None = None  # from the media's timestamps to the player's clock
    span: Span = Span(0.0, inf)


@dataclass(frozen=True)
class OtherView:
    """Pictures that a viewer may get in place of the analysed ones, and that may show something else."""

    periods: list[Period]  # empty if they cannot be had
    is_declared: bool  # as another view; otherwise it is likely the same in another codec


class MissingPartError(Exception):
    """Its text is the cause."""


class SegmentSource(Protocol):
    def fetch(self, part: Part) -> bytes: ...

    def fetch_ahead(self, parts: Sequence[Part]) -> Generator[bytes | MissingPartError, None, None]: ...

    def open_file(self, address: str) -> AbstractContextManager[Footage]: ...


@dataclass(frozen=True, slots=True)
class Placement:
    """Where a segment turned out to lie."""

    segment: Segment
    span: Span  # what a player shows of it
    shift: float  # from its own timestamps to the player's clock
    picture: int | None  # the streams that were analysed
    sound: list[int]


@dataclass(frozen=True)
class Ladder:
    picture: list[Period]
    sound: list[Period]
    source: SegmentSource
    other_views: list[OtherView]
    is_spherical: bool  # by its manifest
    placements: list[Placement] = field(default_factory=list)  # filled as it is read
    version: str | None = None  # the manifest's
