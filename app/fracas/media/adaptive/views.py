"""A ladder's other views, such as camera angles, held against the picture that was analysed."""

from collections.abc import Iterator
from contextlib import closing, suppress
from math import ceil

from fracas.errors import EncryptedError, MediaError
from fracas.media.adaptive.ladder import MissingPartError, OtherView, Period, SegmentSource
from fracas.media.adaptive.loader import SegmentLoader
from fracas.media.demux.container import open_container, readable_packets
from fracas.media.demux.file import MediaFile
from fracas.media.integrity.other_views import AnalysedView, Glimpse, KeyFrames
from fracas.settings import Settings
from fracas.timeline.gaps import MIN_GAP_SECONDS
from fracas.timeline.spans import Span

SAMPLED_SEGMENTS = 40  # of a view that the manifest does not call another


def shows_something_else(
    view: OtherView, analysed: AnalysedView, shown: Span, source: SegmentSource, settings: Settings
) -> bool:
    """`shown` runs from the analysed picture's start to the video's end. What cannot be read is taken at its word."""
    step = 1 if view.is_declared else ceil(sum(len(each.segments) for each in view.periods) / SAMPLED_SEGMENTS)
    end = 0.0
    for period in view.periods:
        start, offset = end if period.start is None else period.start, period.offset
        end = min(start + sum(each.seconds for each in period.segments), period.span.end)
        if period.exact and not period.whole_file and end >= shown.end + MIN_GAP_SECONDS:
            return True
        for glimpses in _glimpses(period, max(step, 1), source, settings):
            if not glimpses:
                if view.is_declared:
                    return True
                continue
            offset = shown.start + start - glimpses[0][0] if offset is None else offset  # an angle has its own clock
            if analysed.differs_from((each for each in glimpses if _is_shown(each[0] + offset, period)), offset):
                return True
            if glimpses[-1][0] + offset >= shown.end + MIN_GAP_SECONDS and period.start is None:
                return True
    return view.is_declared and not view.periods


def _is_shown(time: float, period: Period) -> bool:
    return period.span.start <= time < period.span.end


def _glimpses(period: Period, step: int, source: SegmentSource, settings: Settings) -> Iterator[list[Glimpse]]:
    """Of each segment that is looked at; none for one that cannot be read."""
    try:
        if period.whole_file and (part := period.segments[0].part):
            with source.open_file(part.address) as footage:
                yield _key_frames(footage.file, settings)
            return
        with closing(SegmentLoader(source).load_ahead(period.segments[::step])) as segments:
            for loaded in segments:
                yield _key_frames(MediaFile.of(b"".join(loaded)), settings) if isinstance(loaded, tuple) else []
    except (MissingPartError, EncryptedError):
        yield []


def _key_frames(file: MediaFile, settings: Settings) -> list[Glimpse]:
    with suppress(MediaError), open_container(file, settings) as container:
        for stream in container.streams.video[:1]:
            key_frames = KeyFrames(stream, settings)
            for packet in readable_packets(container):
                if packet.stream_index == stream.index:
                    key_frames.see(packet)
            return key_frames.glimpses
    return []
