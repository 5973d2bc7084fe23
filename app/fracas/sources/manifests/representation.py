"""A DASH representation's segments, from a template, a list or a single file's index."""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, reduce
from itertools import accumulate, count, repeat
from xml.etree.ElementTree import Element

from fracas.errors import ManifestError
from fracas.media.adaptive.ladder import MissingPartError, Part, Period, Segment
from fracas.media.demux.boxes import SegmentIndex, segment_index
from fracas.sources.addresses import resolve
from fracas.sources.manifests.limits import check_segment_count
from fracas.timeline.spans import Span

Fetch = Callable[[Part], bytes]
FORMS = ("SegmentTemplate", "SegmentList", "SegmentBase")
MAX_ADDRESS_LENGTH = 8192
MAX_SERVERS = 4
ROUNDING_SECONDS = 0.002


class Node:
    """An element that is searched only once, however many representations inherit from it."""

    def __init__(self, element: Element) -> None:
        self.attributes, self._children = element.attrib, defaultdict(list)
        self.values: dict[tuple[str, str | None], set[str | None]] = defaultdict(set)  # by tag and scheme, or None
        for child in element:
            self._children[tag := child.tag.rpartition("}")[2]].append(child)
            for scheme in (None, child.get("schemeIdUri")):
                self.values[tag, scheme].add(child.get("value"))

    def children(self, tag: str) -> list[Element]:
        return self._children.get(tag, [])


class Representation:
    """It inherits from its adaptation set, its period and the manifest."""

    def __init__(self, chain: list[Node], address: str, server: int = 0) -> None:
        """`server` says which BaseURL to take where there are several."""
        self._chain, self._address, self._server, self.adaptation_set = chain, address, server, chain[2]
        self._servers = min(max(len(each.children("BaseURL")) for each in chain), MAX_SERVERS)

    def on_each_server(self) -> list["Representation"]:
        return [self, *(Representation(self._chain, self._address, server) for server in range(1, self._servers))]

    def get(self, name: str) -> str | None:
        return next((each.attributes[name] for each in reversed(self._chain[2:]) if name in each.attributes), None)

    def first(self, tag: str) -> Element | None:
        return next((child for each in self._chain[2:] for child in each.children(tag)), None)

    def has(self, tag: str, scheme: str | None = None, value: str | None = None) -> bool:
        """Whether it has such a descriptor, of that scheme and with that value if they are given."""
        found = (each.values.get((tag, scheme), ()) for each in self._chain[2:])
        return any(value in values if value else values for values in found)

    @property
    def kind(self) -> str:
        return (self.get("contentType") or self.get("mimeType") or "").partition("/")[0]

    @cached_property
    def base(self) -> str:
        levels = filter(None, (each.children("BaseURL") for each in self._chain))
        return reduce(
            resolve, filter(None, (own[min(self._server, len(own) - 1)].text for own in levels)), self._address
        )

    @cached_property
    def _form(self) -> list[Element]:
        """The elements that say how it is segmented, nearest first."""
        found = [each for level in reversed(self._chain[1:]) for tag in FORMS for each in level.children(tag)[:1]]
        return [each for each in found if each.tag == found[0].tag]

    def _setting(self, name: str) -> str | None:
        return next((each.attrib[name] for each in self._form if name in each.attrib), None)

    def _elements(self, path: str) -> list[Element]:
        return next(filter(None, (each.findall(path) for each in self._form)), [])

    def period(self, span: Span, fetch: Fetch | None) -> Period:
        """Without `fetch`, a single file is not looked into."""
        scale, early = int(self._setting("timescale") or 1), int(self._setting("presentationTimeOffset") or 0)
        period = Period(self.get("id") or "", [], start=span.start, offset=span.start - early / scale, span=span)
        listed = self._elements("{*}SegmentURL")
        if not listed and not self._setting("media"):
            return self._single_file(period, fetch)
        steps, header = self._elements("{*}SegmentTimeline/{*}S"), self._header()
        ticks = Span(early, early + span.seconds * scale)
        times = _timeline(steps, ticks) if steps else self._even_times(ticks, len(listed))
        parts = (self._part(each.get("media"), each.get("mediaRange")) for each in listed) if listed else repeat(None)
        segments: list[Segment] = []
        start = due = early
        for (time, length), number, part in zip(
            times, count(int(self._setting("startNumber") or 1)), parts, strict=False
        ):
            if time >= ticks.end or number > int(self._setting("endNumber") or number):
                break
            if time + length <= early:
                continue
            if time > due:
                segments.append(Segment((time - due) / scale, None))
            part = part or Part(self._filled(self._setting("media") or "", Number=number, Time=time))
            segments.append(Segment(length / scale, part, header))
            start, due = min(start, time), time + length
        if not steps and segments:  # the last is only as long as what is left
            segments[-1] = replace(segments[-1], seconds=segments[-1].seconds - max(due - ticks.end, 0) / scale)
        return replace(period, segments=segments, exact=bool(steps), start=span.start + (start - early) / scale)

    def _even_times(self, ticks: Span, listed: int) -> Iterator[tuple[int, int]]:
        stated = self._setting("duration")
        if ticks.end == math.inf and not (listed and stated):
            raise ManifestError("The manifest does not say how long the video is.")
        length = round(float(stated) if stated else ticks.seconds / max(listed, 1))
        total = listed or math.ceil(ticks.seconds / length)
        check_segment_count(total)
        if length <= 0:
            raise ValueError("a segment's length")
        return ((round(ticks.start) + length * step, length) for step in range(total))

    def _single_file(self, period: Period, fetch: Fetch | None) -> Period:
        if fetch and self._setting("indexRange"):
            where = self._part(None, self._setting("indexRange"))
            try:
                index = segment_index(fetch(where), where.first)
            except MissingPartError as error:
                if self._server + 1 < self._servers:  # so that the next is tried
                    raise ManifestError(f"A rendition's index cannot be read: {error}.") from None
                index = None
            if index and self._is_all(index, fetch):
                return self._indexed(period, index, self._header() or Part(self.base, 0, where.first))
        seconds = period.span.seconds if period.span.end < math.inf else 0
        return replace(period, segments=[Segment(seconds, Part(self.base))], whole_file=True)

    def _indexed(self, period: Period, index: SegmentIndex, header: Part) -> Period:
        """Several periods may each show a part of the file."""
        starts = accumulate((seconds for seconds, *_ in index.entries), initial=index.start + (period.offset or 0))
        shown = [
            (start, Segment(seconds, Part(self.base, first, size), header))
            for start, (seconds, first, size) in zip(starts, index.entries, strict=False)
            if start + seconds > period.span.start + ROUNDING_SECONDS and start < period.span.end - ROUNDING_SECONDS
        ]
        return replace(period, segments=[each for _, each in shown], start=shown[0][0] if shown else period.start)

    def _is_all(self, index: SegmentIndex, fetch: Fetch) -> bool:
        """Some files have an index before each fragment."""
        _, offset, size = index.entries[-1]
        with suppress(MissingPartError):
            return fetch(Part(self.base, offset + size, 8))[4:] not in (b"sidx", b"moof", b"styp")
        return True

    def _header(self) -> Part | None:
        if template := self._setting("initialization"):
            return Part(self._filled(template))
        return next(
            (self._part(each.get("sourceURL"), each.get("range")) for each in self._elements("{*}Initialization")), None
        )

    def _part(self, reference: str | None, bytes: str | None) -> Part:
        address = resolve(self.base, reference or "")
        if not bytes:
            return Part(address)
        first, last = map(int, bytes.split("-"))
        if not first <= last < 2**62:
            raise ValueError("a byte range")
        return Part(address, first, last - first + 1)

    def _filled(self, template: str, **numbers: int) -> str:
        values = {
            "": "$",
            "RepresentationID": self.get("id") or "",
            "Bandwidth": self.get("bandwidth") or "",
            **numbers,
        }
        if len(template) + template.count("$") * len(self.get("id") or "") > MAX_ADDRESS_LENGTH:
            raise ValueError("an address's length")
        text = re.sub(r"\$(\w*)(?:%0?(\d{0,2})[diu])?\$", lambda m: str(values[m[1]]).zfill(int(m[2] or 0)), template)
        return resolve(self.base, text)


def _timeline(steps: list[Element], ticks: Span) -> Iterator[tuple[int, int]]:
    """Each segment's start and length."""
    time = total = 0
    for step, following in zip(steps, [*steps[1:], None], strict=True):
        time, length, times = int(step.get("t", time)), int(step.attrib["d"]), int(step.get("r", 0)) + 1
        if length <= 0:
            raise ValueError("a segment's length")
        if times <= 0:  # until the next entry, or the period's end
            times = math.ceil(((ticks.end if following is None else int(following.attrib["t"])) - time) / length)
        check_segment_count(total := total + max(times, 0))
        for _ in range(times):
            yield time, length
            time += length
