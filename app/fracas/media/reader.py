"""The single pass over a video: sound chunks and stretches of picture out, the timeline at the end."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from pathlib import Path

from fracas.errors import NoPictureError, UndecodableError
from fracas.media.adaptive.ladder import Ladder
from fracas.media.adaptive.reading import LadderReading
from fracas.media.audio.mixer import SoundChunk, SoundMixer
from fracas.media.decode.reading import FileReading, Reading, Sound, open_film
from fracas.media.demux.footage import Expectations, Footage, open_footage
from fracas.media.demux.limits import check_length
from fracas.media.integrity.coverage import build_timeline
from fracas.media.video.frame_rate import even_out
from fracas.media.video.frames import Frame
from fracas.media.video.shots import drop_blends, mark_cuts, mark_dissolves, mark_fades
from fracas.media.video.stretches import Stretch, into_stretches, keep_stills, with_earlier_peaks
from fracas.settings import Settings
from fracas.timeline.timeline import Timeline

READER_VERSION = 5  # raised when decoding or shot detection changes its results
# What the readers before each of these versions could call harmless without having seen it.
KNOWN_FAULTS = {
    4: "some damaged files",
    5: "a film on a plain canvas, a very dark copy, 360° video, a second angle, and the wrong rendition of a ladder",
}
Video = Path | Footage | Ladder


def read_media(
    video: Video,
    settings: Settings,
    *,
    on_sound: Callable[[SoundChunk], None],
    on_stretch: Callable[[Stretch], None],
    on_progress: Callable[[float], None] = lambda _: None,
    expectations: Expectations = Expectations(),
    allow_sound_only: bool = False,
) -> Timeline:
    with ExitStack() as stack:
        reading = _open(stack, video, settings, expectations.audio_language, allow_sound_only)
        mixer = SoundMixer(reading.sound_tracks, on_sound)

        def small_frames() -> Iterator[Frame]:
            for event in reading.events():
                if isinstance(event, Sound):
                    mixer.add(event.position, event.time, event.frame)
                else:
                    yield event

        starts: list[tuple[float, bool]] = []
        even = even_out(small_frames(), settings.max_video_hours * 3600, lambda: reading.picture_end)
        frames = mark_fades(mark_cuts(drop_blends(even)))
        for stretch in with_earlier_peaks(into_stretches(mark_dissolves(keep_stills(frames)))):
            if stretch.end == stretch.frames[-1].time:
                stretch.end = reading.picture_end
            stretch.aspect = stretch.frames[0].layout.eye_aspect(reading.size[0] / reading.size[1])
            starts.append((stretch.start, stretch.starts_shot))
            on_stretch(stretch)
            on_progress(reading.progress)
        mixer.flush()
        timeline = build_timeline(reading.coverage(mixer.unmixed), starts, reading.size, expectations.expected_duration)
    if not timeline.shots or (any(track.kind == "picture" for track in timeline.tracks) and not starts):
        raise UndecodableError(
            "No part of the picture could be decoded. The file is damaged or encrypted, or its picture is over "
            f"{settings.max_pixels} pixels."
        )
    check_length(sum(shot.seconds for shot in timeline.shots), settings)  # held pictures count too
    return timeline


def _open(stack: ExitStack, video: Video, settings: Settings, language: str | None, allow_sound_only: bool) -> Reading:
    if isinstance(video, Ladder):
        return stack.enter_context(closing(LadderReading(video, settings, language)))
    footage = stack.enter_context(open_footage(video)) if isinstance(video, Path) else video
    container, tracks = stack.enter_context(open_film(footage.file, settings, language))
    if tracks.picture is None and not (allow_sound_only and tracks.sound):
        raise NoPictureError("The file has no picture, only sound or cover art. Send the video itself.")
    return FileReading(footage, container, tracks, settings)
