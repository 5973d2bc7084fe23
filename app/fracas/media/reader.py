"""The single pass over a file: sound chunks and stretches of picture out, the timeline at the end."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import av

from fracas.errors import NoPictureError, UndecodableError
from fracas.media.cadence import even_out
from fracas.media.container import check_length, claimed_seconds, last_packet_seconds, open_media
from fracas.media.decoder import Decoder
from fracas.media.frames import Frame, Shrinker
from fracas.media.gaps import MIN_GAP_SECONDS, Gap
from fracas.media.shots import drop_blends, mark_cuts, mark_dissolves, mark_fades
from fracas.media.sound import SoundChunk, SoundMixer
from fracas.media.spans import Span, split, subtract
from fracas.media.stretches import STRETCH_SECONDS, Stretch, into_stretches, keep_stills
from fracas.settings import Settings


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


def read_media(
    path: Path,
    settings: Settings,
    *,
    on_sound: Callable[[SoundChunk], None],
    on_stretch: Callable[[Stretch], None],
    on_progress: Callable[[float], None] = lambda _: None,
    allow_sound_only: bool = False,
) -> Timeline:
    with open_media(path, settings) as container:
        if claimed_seconds(container) > settings.max_video_hours * 3600:
            with open_media(path, settings) as second_look:
                check_length(last_packet_seconds(second_look), settings)
        decoder = Decoder(path, container, settings)
        if decoder.picture is None and not (allow_sound_only and decoder.sound):
            raise NoPictureError("The file has no picture, only sound or cover art. Send the video itself.")
        mixer = SoundMixer(on_sound)
        shrinker = decoder.picture and Shrinker(decoder.picture)
        size = (0, 0)

        def small_frames() -> Iterator[Frame]:
            nonlocal size
            for time, source in decoder.frames(mixer.add):
                assert shrinker
                frame = shrinker.shrink(time, source)
                if size == (0, 0) and decoder.picture:
                    size = _displayed_size(decoder.picture, source, frame.turns)
                yield frame

        starts: list[tuple[float, bool]] = []
        frames = mark_fades(mark_cuts(drop_blends(even_out(small_frames()))))
        for stretch in into_stretches(mark_dissolves(keep_stills(frames))):
            if stretch.end == stretch.frames[-1].time:
                stretch.end = decoder.losses.picture.end
            stretch.aspect = size[0] / size[1]
            starts.append((stretch.start, stretch.starts_shot))
            on_stretch(stretch)
            on_progress(decoder.losses.progress)
        mixer.flush()
        timeline = _timeline(decoder, starts, size, mixer.unmixed)
        if not timeline.shots or (decoder.picture and not starts):
            raise UndecodableError(
                "No part of the picture could be decoded. The file is damaged or encrypted, or its picture is over "
                f"{settings.max_pixels} pixels."
            )
        return timeline


def _displayed_size(stream: av.VideoStream, source: av.VideoFrame, turns: int) -> tuple[int, int]:
    width = max(round(source.width * (stream.sample_aspect_ratio or 1)), 1)
    return (source.height, width) if turns % 2 else (width, source.height)


def _timeline(
    decoder: Decoder, starts: list[tuple[float, bool]], size: tuple[int, int], unmixed: list[Span]
) -> Timeline:
    """Sound before or after the picture is a shot of its own; lost picture belongs to no shot."""
    end = decoder.losses.picture.end
    if decoder.losses.end - end >= MIN_GAP_SECONDS or not starts:
        starts, end = [*starts, (end, True)], decoder.losses.end
    if starts[0][0] >= MIN_GAP_SECONDS:
        starts = [(0.0, True), *starts]
    starts[0] = (0.0, True)
    lost = [Span(round(span.start, 3), round(span.end, 3)) for span in decoder.losses.lost_picture()]

    def spans(times: list[float]) -> list[Span]:
        times = [round(time, 3) for time in [*times, end]]
        return list(subtract(map(Span, times, times[1:]), lost))

    stretches = [piece for span in spans([time for time, _ in starts]) for piece in split(span, STRETCH_SECONDS)]
    gaps = [Gap(round(gap.start, 3), round(gap.end, 3), gap.reason) for gap in decoder.losses.gaps(unmixed)]
    duration = round(max([end, *(gap.end for gap in gaps)]), 3)
    shots = spans([time for time, starts_shot in starts if starts_shot])
    picture = Span(decoder.losses.picture.first or 0.0, decoder.losses.picture.end)
    return Timeline(duration, *size, decoder.sound is not None, picture, shots, stretches, gaps)
