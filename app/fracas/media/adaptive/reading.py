"""A ladder's picture and sound, read side by side."""

import heapq
from collections.abc import Iterator
from itertools import chain
from math import inf

from fracas.errors import UnreadableFileError
from fracas.media.adaptive.ladder import Ladder
from fracas.media.adaptive.stream import AdaptiveStream
from fracas.media.adaptive.views import shows_something_else
from fracas.media.decode.reading import Sound
from fracas.media.integrity.coverage import Coverage
from fracas.media.integrity.losses import (
    LOST_PICTURE,
    LOST_SOUND,
    MAX_OVERHANG_SECONDS,
    OTHER_VIEW,
    SPHERICAL,
)
from fracas.media.integrity.other_views import AnalysedView
from fracas.media.video.frames import Frame
from fracas.settings import Settings
from fracas.timeline.gaps import Gap, adding_up, joined
from fracas.timeline.spans import Span


class LadderReading:
    sound_tracks = 1

    def __init__(self, ladder: Ladder, settings: Settings, language: str | None) -> None:
        self._ladder, self._settings, self._analysed = ladder, settings, AnalysedView()
        self._picture = AdaptiveStream("video", ladder.picture, ladder.source, settings, language)
        self._sound = AdaptiveStream("audio", ladder.sound, ladder.source, settings, language, leader=self._picture)
        self._streams = self._picture.events(), self._sound.events()

    @property
    def size(self) -> tuple[int, int]:
        return self._picture.size

    @property
    def progress(self) -> float:
        return self._picture.progress

    @property
    def picture_end(self) -> float:
        return self._picture.picture.end

    def events(self) -> Iterator[Frame | Sound]:
        if first := next(self._streams[0], None):  # without any picture, the sound is not worth fetching
            for event in chain([first], heapq.merge(*self._streams, key=lambda event: event.time)):
                if self._ladder.other_views and isinstance(event, Frame):
                    self._analysed.add(event)
                yield event

    def close(self) -> None:
        for stream in self._streams:
            stream.close()

    def coverage(self, unmixed: list[Span]) -> Coverage:
        picture, sound = self._picture, self._sound
        if not picture.tracks:
            raise UnreadableFileError(f"None of the picture's segments could be read. {picture.first_problem}".strip())
        self._ladder.placements[:] = picture.placements + sound.placements
        lost = list(picture.lost)
        gaps = picture.gaps() + sound.gaps() + [Gap(*span, LOST_SOUND) for span in adding_up(unmixed)]
        # In HLS, only the sound's playlist shows that the picture's has lost its end.
        is_hls = self._ladder.sound and self._ladder.sound[-1].start is None
        if is_hls and sound.cursor - picture.cursor > MAX_OVERHANG_SECONDS:
            lost.append(Span(picture.cursor, sound.cursor))
            gaps.append(Gap(*lost[-1], LOST_PICTURE))
        shown = Span(picture.picture.start, max(picture.end, sound.end))
        if self._ladder.is_spherical:
            gaps.append(Gap(*picture.picture, SPHERICAL))
        for view in self._ladder.other_views:
            if shows_something_else(view, self._analysed, shown, self._ladder.source, self._settings):
                first, last = (view.periods[0].span.start, view.periods[-1].span.end) if view.periods else (0.0, inf)
                gaps.append(Gap(first, min(last, picture.end), OTHER_VIEW))
        has_one_clock = list(picture.offsets) == [0] and len(self._ladder.picture) == 1 and not picture.restarted
        return Coverage(
            end=shown.end,
            picture=picture.picture,
            lost_picture=lost,
            gaps=joined(gaps),
            tracks=list(dict.fromkeys(picture.tracks + sound.tracks)),
            start_time=-picture.offsets[0] if has_one_clock else None,
        )
