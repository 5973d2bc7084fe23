"""Judging, at the end of a pass, what was not analysed."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator

import numpy as np

from fracas.media.demux.clock import MIN_STEP_SECONDS, StreamClock
from fracas.media.integrity.evidence import Evidence
from fracas.timeline.gaps import MIN_GAP_SECONDS, Gap, adding_up
from fracas.timeline.spans import Span, merge, subtract

# Packets are reordered and interleaved, so a sign of damage shows up this far from its hole.
DAMAGE_REACH_SECONDS = 2.0
MAX_OVERHANG_SECONDS = 2.0  # of sound beyond the picture
MAX_BROADCAST_OVERHANG_SECONDS = 3.0  # either way
MIN_HOLE_SECONDS = 0.1  # cameras drop a frame or two
ADD_UP_SECONDS = 30.0  # for holes that only the timestamps show
JITTER_SECONDS = 0.005
MAX_HIDDEN_FRAMES = 2  # packets may lie in a pause and give no picture, such as a second field
MIN_MOVING_RATE = 2.0  # frames a second

LOST_PICTURE = "The picture is damaged or missing here."
PATCHY_PICTURE = "Parts of the picture are damaged or missing here."
LOST_SOUND = "The sound is missing or could not be decoded here."
CUT_SHORT = "The file is cut short: the rest is missing or unreadable."
GROWN = "The file grew while it was read. Analyse it again when it is whole."
REPLACED = "The file was changed or replaced while it was read. Analyse it again."
UNSURE_END = "The server sent no length, so the file may be cut short. Serve it with a Content-Length."
LONGER_TRACK = "Another picture track runs here, and was not analysed."
OTHER_VIEW = "Another picture track or angle shows something else, and was not analysed. Send it by itself."
SPHERICAL = "The video is tagged as 360°. Fracas sees it only flat and whole, and can miss what fills a viewer's view."
INSERT = "About here the broadcast carries picture under another stream id, which was not analysed."
OTHER_PROGRAMME = "The file holds another programme, which was not analysed. Send each programme as a file of its own."


class Losses:
    def __init__(self, evidence: Evidence, unmixed: list[Span]) -> None:
        """`unmixed` is sound that was decoded but could not be used."""
        self._evidence, self._unmixed = evidence, unmixed
        self._damage = sorted(evidence.damage)
        self._pauses, self._holds_pictures = ([], True) if evidence.states_holds else evidence.log.pauses()
        holes = self._picture_holes() if evidence.picture.first is not None else []
        self._patches = [hole for hole in holes if hole.seconds < MIN_GAP_SECONDS]
        self.picture = [hole for hole in holes if hole.seconds >= MIN_GAP_SECONDS]  # belongs to no shot

    def gaps(self) -> list[Gap]:
        gaps = [Gap(*span, LOST_PICTURE) for span in self.picture]
        if gaps and self._evidence.end_is_missing():
            gaps[-1] = Gap(*self.picture[-1], CUT_SHORT)
        gaps += [Gap(*span, PATCHY_PICTURE) for span in merge(self._patches, within=MIN_GAP_SECONDS)]
        gaps += [Gap(*span, LOST_SOUND) for span in merge(self._sound_holes(), within=MIN_GAP_SECONDS)]
        return sorted([*self._changed_file(), *gaps, *self._unseen_tracks()], key=lambda gap: gap.start)

    def _picture_holes(self) -> list[Span]:
        evidence, clock = self._evidence, self._evidence.picture
        reported = [self._smeared(span) for span in clock.refused]
        # A join of two recordings also breaks a packet, but harms little more than that one picture.
        reported += _long(self._smeared(Span(time, time)) for time in evidence.broken_packets())
        reported += self._lost_key_frames()
        unexplained = []
        silences = merge(_long(hole for sound in evidence.sounds for hole in sound.holes))
        packets = np.sort(evidence.picture_packets)
        for pause in self._pauses:
            span, until_key = pause.span, Span(pause.span.start, evidence.log.next_key_time(pause.span.end, clock.end))
            swallowed = packets.searchsorted(span.end - JITTER_SECONDS) - packets.searchsorted(
                span.start + JITTER_SECONDS
            )
            if self._damaged(span) or swallowed > MAX_HIDDEN_FRAMES:
                reported.append(until_key)
            elif span.seconds >= MIN_GAP_SECONDS:
                if not pause.held or evidence.layout.truncated or _share_a_gap(span, silences):
                    unexplained.append(until_key if pause.smeared else span)
            elif not pause.held and span.seconds >= MIN_HOLE_SECONDS:
                unexplained.append(until_key if pause.smeared else span)
        return merge([*adding_up(reported), *adding_up(unexplained, within=ADD_UP_SECONDS), *self._picture_edges()])

    def _smeared(self, damaged: Span) -> Span:
        until = self._evidence.log.next_key_time(damaged.end + MIN_STEP_SECONDS / 2, self._evidence.picture.end)
        return Span(max(damaged.start, 0.0), until)

    def _lost_key_frames(self) -> list[Span]:
        """Without its key frame, all up to the next is painted over an old picture."""
        evidence = self._evidence
        times = (time for time in evidence.key_packets if self._damaged(Span(time, time)))
        return _long(self._smeared(Span(time, time - MIN_GAP_SECONDS / 2)) for time in times)

    def _picture_edges(self) -> list[Span]:
        evidence, clock = self._evidence, self._evidence.picture
        overhang = MAX_BROADCAST_OVERHANG_SECONDS if evidence.broadcast else MAX_OVERHANG_SECONDS
        edges = self._edges(clock, evidence.end, float("inf") if self._holds_pictures else overhang)
        if evidence.start_lost:
            edges.append(Span(0.0, max(clock.first or 0.0, MIN_GAP_SECONDS)))
        if evidence.end_is_missing():
            edges.append(Span(clock.end, max(evidence.claimed, evidence.end + MIN_GAP_SECONDS + 0.001)))
        return edges

    def _sound_holes(self) -> list[Span]:
        evidence = self._evidence
        # A broadcast's sound that starts late or stops early has moved to another stream. A ladder's has not.
        overhang = MAX_BROADCAST_OVERHANG_SECONDS if evidence.broadcast and not evidence.file.streamed else float("inf")
        reported, unexplained = list(self._unmixed), []
        for clock in evidence.sounds:
            if clock.first is not None:
                reported += clock.refused + self._edges(clock, evidence.picture.end, overhang)
                unexplained += clock.holes
            elif clock.first_packet is not None or clock.refused:
                start = clock.first_packet or 0.0
                reported.append(Span(start, max(clock.last_packet, evidence.picture.end, start + MIN_GAP_SECONDS)))
        reported, unexplained = (list(subtract(merge(holes), self.picture)) for holes in (reported, unexplained))
        return [*adding_up(reported), *adding_up(unexplained, within=ADD_UP_SECONDS)]

    def _edges(self, clock: StreamClock, other_end: float, max_overhang: float) -> list[Span]:
        """What a stream lacks before its first frame and after its last."""
        first = clock.first or 0.0
        undecoded = [
            Span(clock.first_packet or 0.0, first),
            Span(clock.end, max(clock.last_packet, first + clock.indexed)),
        ]
        absent = Span(0.0, first), Span(clock.end, other_end)
        return _long(undecoded + [edge for edge in absent if edge.seconds > max_overhang or self._damaged(edge)])

    def _unseen_tracks(self) -> Iterator[Gap]:
        evidence, seen = self._evidence, Span(self._evidence.picture.first or 0.0, self._evidence.picture.end)
        foreign, longer, others = list[float](), list[Span](), list[Span]()
        for index, extent in evidence.others.listed.items():
            span = Span(extent.first, extent.last)
            if index in evidence.tracks.foreign and extent.pictures > 1:
                foreign.append(span.seconds)
            elif extent.pictures > MIN_MOVING_RATE * span.seconds:
                differs = extent.pictures > 1 and evidence.others.shows_something_else(index, evidence.origin)
                (others if differs else longer).append(Span(max(span.start, 0.0), span.end))
        if evidence.is_spherical:
            yield Gap(*seen, SPHERICAL)
        yield from (Gap(*span, OTHER_VIEW) for span in _long(merge(others)))
        if foreign:
            yield Gap(0.0, max(evidence.end, *foreign), OTHER_PROGRAMME)
        yield from (Gap(*span, LONGER_TRACK) for span in _long(subtract(merge(longer), [seen, *self.picture])))
        unlisted = (extent for extent in evidence.others.unlisted.values() if extent.pictures > 1)
        inserts = merge(Span(extent.first, extent.last + MIN_GAP_SECONDS) for extent in unlisted)
        yield from (Gap(*span, INSERT) for span in subtract(inserts, self.picture))

    def _changed_file(self) -> Iterator[Gap]:
        evidence = self._evidence
        if evidence.layout.open_ended:
            evidence.file.wait_for_writer()
        if (change := evidence.file.change()) == "grown":
            yield Gap(evidence.end, evidence.end + MIN_GAP_SECONDS, GROWN)
        elif change:
            yield Gap(0.0, evidence.end, REPLACED)
        elif (evidence.layout.open_ended or not evidence.claimed) and not evidence.footage.end_is_sure:
            yield Gap(evidence.end, evidence.end + MIN_GAP_SECONDS, UNSURE_END)

    def _damaged(self, span: Span) -> bool:
        index = bisect_left(self._damage, span.start - DAMAGE_REACH_SECONDS)
        return index < len(self._damage) and self._damage[index] <= span.end + DAMAGE_REACH_SECONDS


def _long(spans: Iterable[Span]) -> list[Span]:
    return [span for span in spans if span.seconds >= MIN_GAP_SECONDS]


def _share_a_gap(span: Span, others: list[Span]) -> bool:
    index = bisect_left(others, span.start + MIN_GAP_SECONDS, key=lambda other: other.end)
    return index < len(others) and others[index].start <= span.end - MIN_GAP_SECONDS
