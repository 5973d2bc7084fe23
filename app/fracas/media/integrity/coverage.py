"""What a reading covered and what it lacked, and the timeline that follows from that."""

from dataclasses import dataclass

from fracas.media.video.stretches import STRETCH_SECONDS
from fracas.timeline.gaps import MIN_GAP_SECONDS, Gap
from fracas.timeline.spans import Span, split, subtract
from fracas.timeline.timeline import Timeline, TrackInfo

EXPECTED_SLACK_SECONDS = 1.0  # catalogues round, and copies differ by a few frames
SHORTER_THAN_EXPECTED = "The video ends before its expected_duration."


@dataclass(frozen=True)
class Coverage:
    """What was decoded, and what was not."""

    end: float
    picture: Span
    lost_picture: list[Span]  # belongs to no shot
    gaps: list[Gap]
    tracks: list[TrackInfo]
    start_time: float | None


def build_timeline(
    coverage: Coverage, starts: list[tuple[float, bool]], size: tuple[int, int], expected_seconds: float | None
) -> Timeline:
    """`starts` tells when each stretch starts, and whether a shot does too.

    Sound before or after the picture is a shot of its own; lost picture belongs to no shot.
    """
    end = coverage.picture.end
    if coverage.end - end >= MIN_GAP_SECONDS or not starts:
        starts, end = [*starts, (end, True)], coverage.end
    if starts[0][0] >= MIN_GAP_SECONDS:
        starts = [(0.0, True), *starts]
    starts[0] = (0.0, True)
    lost = [Span(round(span.start, 3), round(span.end, 3)) for span in coverage.lost_picture]

    def spans(times: list[float]) -> list[Span]:
        times = [round(time, 3) for time in [*times, end]]
        return list(subtract(map(Span, times, times[1:]), lost))

    gaps = [Gap(round(gap.start, 3), round(gap.end, 3), gap.reason) for gap in coverage.gaps]
    duration = round(max([end, *(gap.end for gap in gaps)]), 3)
    if expected_seconds and expected_seconds > duration + EXPECTED_SLACK_SECONDS:
        gaps.append(Gap(duration, round(expected_seconds, 3), SHORTER_THAN_EXPECTED))
        duration = gaps[-1].end
    return Timeline(
        duration=duration,
        width=size[0],
        height=size[1],
        has_audio=any(track.kind == "sound" for track in coverage.tracks),
        picture=coverage.picture,
        shots=spans([time for time, starts_shot in starts if starts_shot]),
        stretches=[piece for span in spans([time for time, _ in starts]) for piece in split(span, STRETCH_SECONDS)],
        gaps=gaps,
        tracks=coverage.tracks,
        start_time=None if coverage.start_time is None else round(coverage.start_time, 6),
    )
