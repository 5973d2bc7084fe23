"""What a pass over a file found: its shots, its gaps and the tracks that they come from."""

from dataclasses import dataclass, field

from fracas.media.evidence import Evidence
from fracas.media.gaps import MIN_GAP_SECONDS, Gap
from fracas.media.losses import Losses
from fracas.media.spans import Span, split, subtract
from fracas.media.stretches import STRETCH_SECONDS
from fracas.media.tracks import TrackInfo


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


def build_timeline(
    evidence: Evidence, losses: Losses, starts: list[tuple[float, bool]], size: tuple[int, int], tracks: list[TrackInfo]
) -> Timeline:
    """`starts` tells when each stretch starts, and whether a shot does too.

    Sound before or after the picture is a shot of its own; lost picture belongs to no shot.
    """
    end = evidence.picture.end
    if evidence.end - end >= MIN_GAP_SECONDS or not starts:
        starts, end = [*starts, (end, True)], evidence.end
    if starts[0][0] >= MIN_GAP_SECONDS:
        starts = [(0.0, True), *starts]
    starts[0] = (0.0, True)
    lost = [Span(round(span.start, 3), round(span.end, 3)) for span in losses.picture]

    def spans(times: list[float]) -> list[Span]:
        times = [round(time, 3) for time in [*times, end]]
        return list(subtract(map(Span, times, times[1:]), lost))

    gaps = [Gap(round(gap.start, 3), round(gap.end, 3), gap.reason) for gap in losses.gaps()]
    return Timeline(
        duration=round(max([end, *(gap.end for gap in gaps)]), 3),
        width=size[0],
        height=size[1],
        has_audio=bool(evidence.sounds),
        picture=Span(evidence.picture.first or 0.0, evidence.picture.end),
        shots=spans([time for time, starts_shot in starts if starts_shot]),
        stretches=[piece for span in spans([time for time, _ in starts]) for piece in split(span, STRETCH_SECONDS)],
        gaps=gaps,
        tracks=tracks,
        start_time=None if evidence.picture.restarted else round(evidence.origin, 6),
    )
