"""One file's pictures and sound in order, and then an account of what it lacked."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Protocol

import av
from av.container import InputContainer

from fracas.media.decode.decoder import Decoder
from fracas.media.decode.skipping import stand_in
from fracas.media.demux.container import claimed_seconds, open_container
from fracas.media.demux.file import MediaFile
from fracas.media.demux.footage import Footage
from fracas.media.demux.limits import check_sampled_length
from fracas.media.demux.tracks import Tracks, choose_tracks, describe_tracks, needs_peeking
from fracas.media.integrity.coverage import Coverage
from fracas.media.integrity.evidence import Evidence
from fracas.media.integrity.losses import Losses
from fracas.media.video.frames import Frame, Shrinker
from fracas.media.video.packing import is_spherical
from fracas.settings import Settings
from fracas.timeline.spans import Span


@dataclass(slots=True)
class Sound:
    time: float
    position: int  # of its track in the mix
    frame: av.AudioFrame


class Reading(Protocol):
    @property
    def sound_tracks(self) -> int: ...

    @property
    def size(self) -> tuple[int, int]:
        """As displayed."""

    @property
    def progress(self) -> float: ...

    @property
    def picture_end(self) -> float: ...

    def events(self) -> Iterator[Frame | Sound]: ...

    def coverage(self, unmixed: list[Span]) -> Coverage:
        """After the last event. `unmixed` is sound that was decoded but could not be used."""


class FileReading:
    def __init__(self, footage: Footage, container: InputContainer, tracks: Tracks, settings: Settings) -> None:
        self.evidence = Evidence(footage, container, tracks, settings)
        self.sound_tracks, self.size = len(tracks.sound), (0, 0)
        self._container, self._decoder = container, Decoder(container, self.evidence, settings)

    @property
    def progress(self) -> float:
        return self.evidence.progress

    @property
    def picture_end(self) -> float:
        return self.evidence.picture.end

    def events(self) -> Iterator[Frame | Sound]:
        stream = self._decoder.picture
        shrinker = stream and Shrinker(stream)
        last, skipped = None, []
        for index, time, source in self._decoder.frames():
            if isinstance(source, av.AudioFrame):
                yield Sound(time, self.evidence.tracks.sound.index(index), source)
                continue
            if source is None:
                skipped.append(time)
                continue
            assert stream and shrinker
            frame = shrinker.shrink(time, source)
            for filler in (stand_in(last or frame, frame, each) for each in skipped):
                self.evidence.log.add(filler, key=False)
                yield filler
            last, skipped = frame, []
            self.evidence.log.add(frame, key=source.key_frame)
            self.evidence.others.saw_analysed(frame)
            if self.size == (0, 0):
                self.evidence.is_spherical = is_spherical(source)
                self.size = _displayed_size(stream, source, frame.turns)
            yield frame

    def coverage(self, unmixed: list[Span]) -> Coverage:
        evidence = self.evidence
        losses = Losses(evidence, unmixed)
        return Coverage(
            end=evidence.end,
            picture=Span(evidence.picture.first or 0.0, evidence.picture.end),
            lost_picture=losses.picture,
            gaps=losses.gaps(),
            tracks=describe_tracks(self._container, evidence.tracks),
            start_time=None if evidence.picture.restarted else evidence.origin,
        )


@contextmanager
def open_film(file: MediaFile, settings: Settings, language: str | None) -> Iterator[tuple[InputContainer, Tracks]]:
    """The container at its start, with the tracks to analyse. Not every format can be wound back after a look."""
    with open_container(file, settings) as container:
        tracks = choose_tracks(container, file, language)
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
