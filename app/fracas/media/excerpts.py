"""Going back to parts of a video that has been read."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from itertools import chain

import av
from av.container import InputContainer

from fracas.errors import NotVideoError
from fracas.media.adaptive.ladder import Ladder, MissingPartError
from fracas.media.adaptive.loader import SegmentLoader
from fracas.media.adaptive.probe import split_tags
from fracas.media.decode.decoder import prepare_picture
from fracas.media.decode.reading import Sound
from fracas.media.demux.container import open_container, readable_packets, seek
from fracas.media.demux.file import MediaFile
from fracas.media.demux.footage import Footage
from fracas.media.video.frames import Frame, Shrinker
from fracas.settings import Settings
from fracas.timeline.spans import Span
from fracas.timeline.timeline import Timeline

LEADS_SECONDS = (0, 4, 16)  # some formats seek to a byte, and then wait for the next key frame
LATE_SECONDS = 0.1
OVERRUN_SECONDS = 0.6  # sound and picture lie this far apart in a file
Excerpter = Callable[[Span], Iterator[Frame | Sound]]


@contextmanager
def excerpting(video: Footage | Ladder, timeline: Timeline, settings: Settings) -> Iterator[Excerpter]:
    """Gives nothing where a time cannot be found again for certain, since other footage must never pass for it."""
    if isinstance(video, Ladder):
        yield _LadderExcerpter(video, settings)
    elif timeline.start_time is None or video.file.change():
        yield lambda _: iter(())
    else:
        with open_container(video.file, settings) as container:
            yield _FileExcerpter(container, timeline, settings)


class _FileExcerpter:
    def __init__(self, container: InputContainer, timeline: Timeline, settings: Settings) -> None:
        picture = next(track.index for track in timeline.tracks if track.kind == "picture")
        sound = [track.index for track in timeline.tracks if track.kind == "sound"]
        self._streams = _Streams(container, picture, sound, settings)
        self._container, self._origin, self._first = container, timeline.start_time or 0.0, timeline.picture.start

    def __call__(self, span: Span) -> Iterator[Frame | Sound]:
        for lead in LEADS_SECONDS:
            seek(self._container, self._origin + span.start - lead)
            events, held = self._streams.events(-self._origin, span.end), []
            for event in events:
                held.append(event)
                if isinstance(event, Frame):
                    break
            if lead == LEADS_SECONDS[-1] or (held and held[-1].time <= max(span.start, self._first) + LATE_SECONDS):
                yield from held
                yield from events
                return


class _LadderExcerpter:
    def __init__(self, ladder: Ladder, settings: Settings) -> None:
        self._ladder, self._settings = ladder, settings
        self._loader = SegmentLoader(ladder.source)

    def __call__(self, span: Span) -> Iterator[Frame | Sound]:
        placed = [each for each in self._ladder.placements if each.span.start < span.end and each.span.end > span.start]
        for each, loaded in zip(placed, self._loader.load_ahead([each.segment for each in placed]), strict=True):
            if not isinstance(loaded, MissingPartError):
                with suppress(NotVideoError):
                    file = MediaFile.of(loaded[0] + split_tags(loaded[1])[1])
                    with open_container(file, self._settings) as container:
                        events = _Streams(container, each.picture, each.sound, self._settings).events(
                            each.shift, span.end
                        )
                        shown = Span(each.span.start - LATE_SECONDS / 10, each.span.end + LATE_SECONDS)
                        yield from (event for event in events if shown.start <= event.time < shown.end)


class _Streams:
    def __init__(self, container: InputContainer, picture: int | None, sound: list[int], settings: Settings) -> None:
        self._container, self._sound = container, sound
        streams: list[av.VideoStream | av.AudioStream] = [*container.streams.video, *container.streams.audio]
        self._streams = {each.index: each for each in streams if each.index in (picture, *sound) and each.codec_context}
        for stream in self._streams.values():
            if isinstance(stream, av.VideoStream):
                prepare_picture(stream, settings)
                self._shrinker = Shrinker(stream)

    def events(self, shift: float, until: float) -> Iterator[Frame | Sound]:
        """From the container's present position."""
        for index, frame in self._frames():
            if (ticks := frame.pts if frame.best_effort_timestamp is None else frame.best_effort_timestamp) is None:
                continue
            time = float(ticks * (self._streams[index].time_base or 0)) + shift
            if isinstance(frame, av.AudioFrame):
                yield Sound(time, self._sound.index(index), frame)
            elif time > until + OVERRUN_SECONDS:
                return
            else:
                yield self._shrinker.shrink(time, frame)

    def _frames(self) -> Iterator[tuple[int, av.VideoFrame | av.AudioFrame]]:
        packets = ((packet.stream_index, packet) for packet in readable_packets(self._container))
        for index, packet in chain(packets, ((index, None) for index in self._streams)):
            if index in self._streams:
                with suppress(av.FFmpegError):
                    yield from ((index, frame) for frame in self._streams[index].codec_context.decode(packet))
