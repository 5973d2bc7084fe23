"""A ladder's picture, or its sound: each run is placed on the player's clock, and what lies between is a gap."""

from collections.abc import Generator, Iterator
from contextlib import closing
from dataclasses import replace
from itertools import pairwise
from math import inf

from av.container import InputContainer

from fracas.errors import NoPictureError, NotVideoError
from fracas.media.adaptive.ladder import MissingPartError, Period, Placement, SegmentSource
from fracas.media.adaptive.period_clock import PeriodClock, Position
from fracas.media.adaptive.runs import Hole, Run, runs_of
from fracas.media.adaptive.streamed import StreamedFile
from fracas.media.decode.reading import FileReading, Sound, open_film
from fracas.media.demux.container import open_container
from fracas.media.demux.file import MediaFile
from fracas.media.demux.footage import Footage
from fracas.media.demux.limits import check_length
from fracas.media.demux.tracks import Tracks, choose_tracks
from fracas.media.integrity.losses import LOST_SOUND, MAX_BROADCAST_OVERHANG_SECONDS, MAX_OVERHANG_SECONDS
from fracas.media.video.frames import Frame
from fracas.settings import Settings
from fracas.timeline.gaps import MIN_GAP_SECONDS, Gap, adding_up
from fracas.timeline.spans import Span, subtract
from fracas.timeline.timeline import TrackInfo

EDGE_SECONDS = 0.05
AVERAGE_SLACK_SECONDS = 1.0  # at a period's end, where segments have no exact lengths


class AdaptiveStream:
    def __init__(
        self,
        kind: str,
        periods: list[Period],
        source: SegmentSource,
        settings: Settings,
        language: str | None,
        leader: "AdaptiveStream | None" = None,
    ) -> None:
        self._kind, self._periods, self._leader = kind, periods, leader
        self._source, self._settings, self._language = source, settings, language
        self._length = sum(segment.seconds for period in periods for segment in period.segments)
        self._holes: list[Gap] = []  # of segments
        self._gaps: list[Gap] = []  # within runs
        self.cursor = 0.0  # where the next segment is due
        self.end, self.picture, self.size = 0.0, Span(0.0, 0.0), (0, 0)
        self.offsets: dict[int, float] = {}  # by period, from its timestamps to the player's clock
        self.placements: list[Placement] = []
        self.lost: list[Span] = []
        self.restarted = False  # its clock, within a period
        self.tracks: list[TrackInfo] = []

    @property
    def progress(self) -> float:
        return min(self.picture.end / max(self._length, 1), 1.0)

    @property
    def first_problem(self) -> str:
        return self._holes[0].reason if self._holes else ""

    def gaps(self) -> list[Gap]:
        spans = adding_up(Span(hole.start, hole.end) for hole in self._holes)
        holes = [hole for hole in self._holes if not list(subtract([Span(hole.start, hole.end)], spans))]
        others = (Gap(*span, gap.reason) for gap in self._gaps for span in subtract([Span(gap.start, gap.end)], spans))
        return [*holes, *others]

    def events(self) -> Generator[Frame | Sound, None, None]:
        for number, period in enumerate(self._periods):
            self.cursor = self.cursor if period.start is None else period.start
            yield from self._read_whole(number, period) if period.whole_file else self._read_runs(number, period)
            if period.start is not None and period.span.end - self.cursor > self._slack(period):
                self._lose(period, period.span.end, "the period goes on")

    def _slack(self, period: Period) -> float:
        """A period lasts as long as its longest track. Sound that ends for good is silence, as it is in a file."""
        if self._kind == "audio":
            return inf if period is self._periods[-1] else MAX_BROADCAST_OVERHANG_SECONDS
        return MAX_OVERHANG_SECONDS if period.exact else AVERAGE_SLACK_SECONDS

    def _read_runs(self, number: int, period: Period) -> Iterator[Frame | Sound]:
        led = self._leader.offsets.get(number) if self._leader and period.start is None else period.offset
        clock, silent = PeriodClock(period, led), list[Span]()
        with closing(runs_of(period, self._kind, self._source, self._settings)) as runs:
            for run in runs:
                if isinstance(run, Hole):
                    self._lose(period, self.cursor + run.seconds, run.cause)
                    continue
                is_first, played_to = clock.offset is None, self.picture.end if self._kind == "video" else self.end
                position = clock.place(run, self.cursor, played_to)
                if clock.offset is not None:
                    self.offsets[number] = clock.offset
                if not (is_first and self._kind == "audio"):  # sound may start late
                    self._go_to(position, period, played_to)
                if not (yield from self._read_run(period, run, position.start)):
                    silent.append(Span(position.start, self.end))
                elif silent:  # it is missing, since it comes again
                    self._gaps += [Gap(*span, LOST_SOUND) for span in adding_up(silent)]
                    silent = []
        self.restarted |= clock.restarted

    def _go_to(self, position: Position, period: Period, played_to: float) -> None:
        start = position.start
        if start - position.due >= MIN_GAP_SECONDS:
            self._lose(period, start, "the timestamps jump")
        elif played_to + MIN_GAP_SECONDS <= start < self.cursor:  # what is missing before it was shorter than stated
            self._holes = [replace(each, end=min(each.end, start)) for each in self._holes if each.start < start]
            self.lost = list(subtract(self.lost, [Span(start, inf)]))
        if position.stray:
            self._holes.append(Gap(*position.stray, "A segment's timestamps show that it belongs elsewhere."))

    def _lose(self, period: Period, until: float, cause: str, *, since: float | None = None) -> None:
        self._note(period, Span(self.cursor if since is None else since, until), cause)
        if (span := _within(Span(self.cursor, until), period.span)) and span.seconds >= MIN_GAP_SECONDS:
            self.lost.append(span)
        self.cursor = max(self.cursor, until)

    def _note(self, period: Period, hole: Span, cause: str) -> None:
        what = "picture" if self._kind == "video" else "sound"
        if span := _within(hole, period.span):
            self._holes.append(Gap(*span, f"A segment of the {what} is missing or short: {cause}."))

    def _read_whole(self, number: int, period: Period) -> Iterator[Frame | Sound]:
        (segment,) = period.segments
        assert segment.part
        try:
            with (
                self._source.open_file(segment.part.address) as footage,
                open_film(footage.file, self._settings, self._language) as (container, tracks),
            ):
                reading = self._reading(footage, container, tracks, period)
                self.offsets[number] = period.offset or 0.0
                start = reading.evidence.origin + self.offsets[number]
                if start - self.cursor >= (
                    MIN_GAP_SECONDS if self._kind == "video" else MAX_BROADCAST_OVERHANG_SECONDS
                ):
                    self._lose(period, start, "the file starts late")
                yield from self._play(reading, start, period)
        except (MissingPartError, NotVideoError) as error:
            cause = str(error) if isinstance(error, MissingPartError) else "it is not video or sound"
            self._lose(period, self.cursor + segment.seconds, cause)

    def _read_run(self, period: Period, run: Run, start: float) -> Generator[Frame | Sound, None, bool]:
        """Returns whether it had sound."""
        opening = MediaFile.of(run.opening.header + run.opening.content)
        with open_container(opening, self._settings) as container:
            tracks = choose_tracks(container, opening, self._language)
        file, lost_before = StreamedFile(run.contents()), len(self.lost)
        try:
            with open_container(file, self._settings) as container:
                reading = self._reading(Footage(file), container, tracks, period)
                yield from self._play(reading, start + reading.evidence.origin - run.opening.first, period)
        finally:
            if file.failure:
                raise file.failure
        tracks, last_start = reading.evidence.tracks, start + run.taken[-1].after
        for segment, after, first, seconds in run.taken:
            if span := _within(Span(start + after - run.opening.lead, start + after + seconds), self._shown(period)):
                self.placements.append(Placement(segment, span, start + after - first, tracks.picture, tracks.sound))
        lost = self.lost[lost_before:]
        for each, following in pairwise(run.taken):  # one that ends in a gap may be damaged anywhere
            tail = Span(start + each.after + each.seconds, start + following.after)
            if tail.seconds >= MIN_GAP_SECONDS and list(subtract([tail], lost)) != [tail]:
                self._note(period, Span(start + each.after, tail.end), "it is shorter than stated")
        if shortfall := run.shortfall():
            self.cursor = min(self.cursor, last_start + run.last.seconds)
            self._lose(period, last_start + run.last.longest + shortfall, "it is shorter than stated", since=last_start)
        elif last_start + run.last.seconds - self.cursor >= MIN_GAP_SECONDS:
            self._lose(period, last_start + run.last.seconds, "it cannot be decoded")
        return bool(tracks.sound)

    def _reading(self, footage: Footage, container: InputContainer, tracks: Tracks, period: Period) -> FileReading:
        sound = tracks.sound[:1] if self._kind == "audio" or period.with_sound else []
        picture = tracks.picture if self._kind == "video" else None
        if picture is None and (self._kind == "video" or not sound):
            raise NoPictureError(f"The rendition {period.rendition} does not hold what the manifest says.")
        return FileReading(footage, container, Tracks(picture, sound, tracks.foreign), self._settings)

    def _shown(self, period: Period) -> Span:
        """A player shows nothing outside the period, but the last one's end is too often rounded to go by."""
        return Span(period.span.start, inf if period is self._periods[-1] else period.span.end)

    def _play(self, reading: FileReading, shift: float, period: Period) -> Iterator[Frame | Sound]:
        shown, latest = self._shown(period), self.picture.end - EDGE_SECONDS / 2
        for event in reading.events():
            event.time += shift
            if not shown.start - EDGE_SECONDS <= event.time < shown.end:
                continue
            if isinstance(event, Frame):
                latest = event.time = max(event.time, latest + 1e-4, 0.0)
                first, self.size = (self.picture.start, self.size) if self.size[0] else (latest, reading.size)
                self.picture = Span(first, max(min(reading.picture_end + shift, shown.end), latest + 1e-4))
                check_length(latest, self._settings)
            yield event
        coverage = reading.coverage([])
        self.end = self.cursor = max(min(coverage.end + shift, shown.end), self.end)
        self.lost += filter(None, (_within(Span(a + shift, b + shift), shown) for a, b in coverage.lost_picture))
        for gap in coverage.gaps:
            span = _within(Span(gap.start + shift, gap.end + shift), shown)
            if span and (self._kind == "video" or gap.reason == LOST_SOUND):
                self._gaps.append(Gap(*span, gap.reason))
        for track in coverage.tracks:
            if track.kind == "sound":
                track = replace(track, language=period.language or track.language, title=period.title or track.title)
            self.tracks.append(replace(track, rendition=period.rendition))


def _within(span: Span, bounds: Span) -> Span | None:
    part = Span(max(span.start, bounds.start), min(span.end, bounds.end))
    return part if part.seconds > 0 else None
