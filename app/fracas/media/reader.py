"""The single pass over a file: sound chunks and stretches of picture out, the timeline at the end."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import av
from av.container import InputContainer

from fracas.errors import NoPictureError, UndecodableError
from fracas.media.cadence import even_out
from fracas.media.container import claimed_seconds, open_container
from fracas.media.decoder import Decoder
from fracas.media.evidence import Evidence
from fracas.media.file import MediaFile
from fracas.media.footage import Footage, open_footage
from fracas.media.frames import Frame, Shrinker
from fracas.media.limits import check_length, check_sampled_length
from fracas.media.losses import Losses
from fracas.media.shots import drop_blends, mark_cuts, mark_dissolves, mark_fades
from fracas.media.sound import SoundChunk, SoundMixer
from fracas.media.stretches import Stretch, into_stretches, keep_stills
from fracas.media.timeline import Timeline, build_timeline
from fracas.media.tracks import Tracks, choose_tracks, describe_tracks, needs_peeking
from fracas.settings import Settings

READER_VERSION = 2  # raised when decoding or shot detection changes its results


def read_media(
    video: Path | Footage,
    settings: Settings,
    *,
    on_sound: Callable[[SoundChunk], None],
    on_stretch: Callable[[Stretch], None],
    on_progress: Callable[[float], None] = lambda _: None,
    allow_sound_only: bool = False,
) -> Timeline:
    max_seconds = settings.max_video_hours * 3600
    with open_footage(video) as footage, _open_film(footage.file, settings) as (container, tracks):
        if tracks.picture is None and not (allow_sound_only and tracks.sound):
            raise NoPictureError("The file has no picture, only sound or cover art. Send the video itself.")
        evidence = Evidence(footage, container, tracks, max_seconds)
        decoder = Decoder(container, evidence, settings)
        mixer = SoundMixer(len(tracks.sound), on_sound)
        shrinker = decoder.picture and Shrinker(decoder.picture)
        size = (0, 0)

        def small_frames() -> Iterator[Frame]:
            nonlocal size
            for time, source in decoder.frames(mixer.add):
                assert decoder.picture and shrinker
                frame = shrinker.shrink(time, source)
                evidence.log.add(frame, key=source.key_frame)
                if size == (0, 0):
                    size = _displayed_size(decoder.picture, source, frame.turns)
                yield frame

        starts: list[tuple[float, bool]] = []
        frames = mark_fades(mark_cuts(drop_blends(even_out(small_frames(), max_seconds))))
        for stretch in into_stretches(mark_dissolves(keep_stills(frames))):
            if stretch.end == stretch.frames[-1].time:
                stretch.end = evidence.picture.end
            stretch.aspect = stretch.frames[0].view.eye_aspect(size[0] / size[1])
            starts.append((stretch.start, stretch.starts_shot))
            on_stretch(stretch)
            on_progress(evidence.progress)
        mixer.flush()
        losses = Losses(evidence, mixer.unmixed)
        timeline = build_timeline(evidence, losses, starts, size, describe_tracks(container, tracks))
    if not timeline.shots or (tracks.picture is not None and not starts):
        raise UndecodableError(
            "No part of the picture could be decoded. The file is damaged or encrypted, or its picture is over "
            f"{settings.max_pixels} pixels."
        )
    check_length(sum(shot.seconds for shot in timeline.shots), settings)  # held pictures count too
    return timeline


@contextmanager
def _open_film(file: MediaFile, settings: Settings) -> Iterator[tuple[InputContainer, Tracks]]:
    """The container at its start, with the tracks to analyse. Not every format can be wound back after a look."""
    with open_container(file, settings) as container:
        tracks = choose_tracks(container, file)
        if claimed_seconds(container) > settings.max_video_hours * 3600:
            check_sampled_length(container, tracks.analysed, settings)
        elif not needs_peeking(container):
            yield container, tracks
            return
    with open_container(file, settings) as container:
        yield container, tracks


def _displayed_size(stream: av.VideoStream, source: av.VideoFrame, turns: int) -> tuple[int, int]:
    width = max(round(source.width * (stream.sample_aspect_ratio or 1)), 1)
    return (source.height, width) if turns % 2 else (width, source.height)
