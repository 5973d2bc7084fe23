"""What a pass over a file found: its shots, its gaps and the tracks that they come from."""

from dataclasses import dataclass, field

from fracas.media.gaps import MIN_GAP_SECONDS, Gap
from fracas.media.spans import Span, split, subtract
from fracas.media.stretches import STRETCH_SECONDS
from fracas.media.tracks import TrackInfo

EXPECTED_SLACK_SECONDS = 1.0  # catalogues round, and copies differ by a few frames
SHORTER_THAN_EXPECTED = "The video ends before its expected_duration."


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


@dataclass(frozen=True)
class Account:
    """What was decoded, and what was not."""

    end: float
    picture: Span
    lost_picture: list[Span]  # belongs to no shot
    gaps: list[Gap]
    tracks: list[TrackInfo]
    start_time: float | None


def build_timeline(
    account: Account, starts: list[tuple[float, bool]], size: tuple[int, int], expected_seconds: float | None
) -> Timeline:
    """`starts` tells when each stretch starts, and whether a shot does too.

    Sound before or after the picture is a shot of its own; lost picture belongs to no shot.
    """
    end = account.picture.end
    if account.end - end >= MIN_GAP_SECONDS or not starts:
        starts, end = [*starts, (end, True)], account.end
    if starts[0][0] >= MIN_GAP_SECONDS:
        starts = [(0.0, True), *starts]
    starts[0] = (0.0, True)
    lost = [Span(round(span.start, 3), round(span.end, 3)) for span in account.lost_picture]

    def spans(times: list[float]) -> list[Span]:
        times = [round(time, 3) for time in [*times, end]]
        return list(subtract(map(Span, times, times[1:]), lost))

    gaps = [Gap(round(gap.start, 3), round(gap.end, 3), gap.reason) for gap in account.gaps]
    duration = round(max([end, *(gap.end for gap in gaps)]), 3)
    if expected_seconds and expected_seconds > duration + EXPECTED_SLACK_SECONDS:
        gaps.append(Gap(duration, round(expected_seconds, 3), SHORTER_THAN_EXPECTED))
        duration = gaps[-1].end
    return Timeline(
        duration=duration,
        width=size[0],
        height=size[1],
        has_audio=any(track.kind == "sound" for track in account.tracks),
        picture=account.picture,
        shots=spans([time for time, starts_shot in starts if starts_shot]),
        stretches=[piece for span in spans([time for time, _ in starts]) for piece in split(span, STRETCH_SECONDS)],
        gaps=gaps,
        tracks=account.tracks,
        start_time=None if account.start_time is None else round(account.start_time, 6),
    )
