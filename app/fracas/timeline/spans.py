"""Stretches of time, in seconds."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from typing import NamedTuple


class Span(NamedTuple):
    start: float
    end: float

    @property
    def seconds(self) -> float:
        return self.end - self.start


def merge(spans: Iterable[Span], *, within: float = 0.0) -> list[Span]:
    """In time order, joining spans that are at most `within` seconds apart."""
    merged: list[Span] = []
    for span in sorted(spans):
        if not merged or span.start - merged[-1].end > within:
            merged.append(span)
        elif span.end > merged[-1].end:
            merged[-1] = Span(merged[-1].start, span.end)
    return merged


def subtract(spans: Iterable[Span], holes: Iterable[Span]) -> Iterator[Span]:
    """The pieces of each span that lie outside every hole."""
    ordered = merge(holes)
    ends = [hole.end for hole in ordered]
    for start, end in spans:
        index = bisect_right(ends, start)
        while index < len(ordered) and ordered[index].start < end:
            if ordered[index].start > start:
                yield Span(start, ordered[index].start)
            start = ordered[index].end
            index += 1
        if end > start:
            yield Span(start, end)


def split(span: Span, seconds: float) -> list[Span]:
    """Pieces of the given length; a remainder under half of it joins the last piece."""
    starts = [round(span.start + seconds * step, 3) for step in range(max(round(span.seconds / seconds), 1))]
    return [Span(start, end) for start, end in zip(starts, [*starts[1:], span.end], strict=True)]
