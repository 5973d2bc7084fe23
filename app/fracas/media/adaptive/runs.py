"""A passage's segments as runs that can each be decoded as one file, and the holes between them."""

from collections.abc import Generator, Iterator
from contextlib import closing
from dataclasses import dataclass

from more_itertools import peekable

from fracas.media.adaptive.ladder import MissingPartError, Part, Passage, Segment, Supplier
from fracas.media.adaptive.probe import Piece, look_at, without_index
from fracas.settings import Settings
from fracas.timeline.gaps import MIN_GAP_SECONDS

ROUNDING_SECONDS = 0.05  # beyond the half second by which an old playlist may round


@dataclass(frozen=True)
class Hole:
    seconds: float
    cause: str


class Run:
    """It takes its pieces from the passage as the demuxer asks for them."""

    def __init__(
        self, items: "peekable[tuple[Segment, Piece | Hole]]", passage: Passage, final: Segment | None
    ) -> None:
        self._items, self._passage, self._final = items, passage, final
        self.segment, piece = next(items)
        assert isinstance(piece, Piece)
        self.opening = self.last = piece
        self.taken = [(self.segment, 0.0, piece.first, piece.seconds)]  # each with its start within the run

    @property
    def is_short(self) -> bool:
        """Whether its last segment so far holds less than the manifest states."""
        held = self.last.longest if self.segment is self._final else self.last.seconds  # sound may outlast a film
        return self._passage.exact and self.segment.seconds - held > MIN_GAP_SECONDS + ROUNDING_SECONDS

    def contents(self) -> Iterator[bytes]:
        yield from (self.opening.header, self.opening.content)
        while self._items and not self.is_short and isinstance(piece := self._items.peek()[1], Piece):
            if (piece.header, piece.streams) != (self.last.header, self.last.streams) or self._jumps_to(piece):
                break
            (self.segment, _), self.last = next(self._items), piece
            _, start, _, seconds = self.taken[-1]
            stamped = piece.stamp is not None and self.opening.stamp is not None
            start = (piece.stamp or 0) - (self.opening.stamp or 0) if stamped else start + seconds
            self.taken.append((self.segment, start, piece.first, piece.seconds))
            yield piece.content

    def _jumps_to(self, piece: Piece) -> bool:
        if piece.stamp is None or self.last.stamp is None:
            return False
        return piece.stamp <= self.last.stamp or piece.stamp - self.last.stamp - self.last.seconds >= MIN_GAP_SECONDS


def runs_of(
    passage: Passage, final: Segment | None, kind: str, supplier: Supplier, settings: Settings
) -> Generator[Run | Hole, None, None]:
    """`final` is the whole video's last segment. Each run must be read before the next is asked for."""
    headers: dict[Part | None, bytes | MissingPartError] = {None: b""}

    def piece_of(segment: Segment) -> Piece | Hole:
        content = next(fetched) if segment.part else MissingPartError("the manifest has a hole")
        if segment.header and segment.header not in headers:
            try:
                headers[segment.header] = without_index(supplier.fetch(segment.header))
            except MissingPartError as error:
                headers[segment.header] = MissingPartError(f"its header is missing: {error}")
        header = headers[segment.header]
        if isinstance(header, bytes) and isinstance(content, bytes):
            try:
                return look_at(header, content, kind, settings)
            except MissingPartError as error:
                content = error
        return Hole(segment.seconds, str(content if isinstance(header, bytes) else header))

    with closing(supplier.fetch_ahead([each.part for each in passage.segments if each.part])) as fetched:
        items = peekable((segment, piece_of(segment)) for segment in passage.segments)
        while items:
            if isinstance(item := items.peek()[1], Hole):
                next(items)
                yield item
            else:
                yield Run(items, passage, final)
