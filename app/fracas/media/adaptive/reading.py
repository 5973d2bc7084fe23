"""A ladder's picture and sound, read side by side."""

import heapq
from collections.abc import Iterator

from fracas.errors import UnreadableFileError
from fracas.media.adaptive.ladder import Ladder
from fracas.media.adaptive.stream import AdaptiveStream
from fracas.media.decode.reading import Sound
from fracas.media.integrity.coverage import Coverage
from fracas.media.integrity.losses import LOST_PICTURE, LOST_SOUND, MAX_BROADCAST_OVERHANG_SECONDS, MAX_OVERHANG_SECONDS
from fracas.media.video.frames import Frame
from fracas.settings import Settings
from fracas.timeline.gaps import Gap, adding_up, joined
from fracas.timeline.spans import Span


class LadderReading:
    sound_tracks = 1

    def __init__(self, ladder: Ladder, settings: Settings, language: str | None) -> None:
        self._ladder = ladder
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
            yield first
            yield from heapq.merge(*self._streams, key=lambda event: event.time)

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
        if self._ladder.sound and self._ladder.sound[-1].start is None:  # HLS: only the other playlist shows a lost end
            if sound.cursor - picture.cursor > MAX_OVERHANG_SECONDS:
                lost.append(Span(picture.cursor, sound.cursor))
                gaps.append(Gap(*lost[-1], LOST_PICTURE))
            elif picture.cursor - sound.cursor > MAX_BROADCAST_OVERHANG_SECONDS:
                gaps.append(Gap(sound.cursor, picture.cursor, LOST_SOUND))
        return Coverage(
            end=max(picture.end, sound.end),
            picture=picture.picture,
            lost_picture=lost,
            gaps=joined(gaps),
            tracks=list(dict.fromkeys(picture.tracks + sound.tracks)),
            start_time=-picture.offsets[0] if list(picture.offsets) == [0] and len(self._ladder.picture) == 1 else None,
        )
