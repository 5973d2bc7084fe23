"""What a pass over a file found: its shots, its gaps and the tracks that they come from."""

from dataclasses import dataclass, field
from typing import Literal

from fracas.timeline.gaps import Gap
from fracas.timeline.spans import Span


@dataclass(frozen=True)
class TrackInfo:
    kind: Literal["picture", "sound"]
    index: int
    codec: str | None
    language: str | None
    title: str | None
    rendition: str | None = None  # of a ladder


@dataclass(frozen=True)
class Timeline:
    duration: float
    width: int  # as displayed; 0 for a sound file
    height: int
    has_audio: bool
    picture: Span  # sound may begin before it and outlast it
    shots: list[Span]
    stretches: list[Span]  # each lies inside one shot
    gaps: list[Gap]
    tracks: list[TrackInfo] = field(default_factory=list)
    start_time: float | None = 0.0  # the file's own timestamp at time 0; None if its clock starts again midway
