"""A Signal says what to measure. Its Meter does so as the video streams by, and leaves a Series."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from pydantic import ValidationError

from fracas.media.audio.mixer import SoundChunk
from fracas.media.video.stretches import Stretch
from fracas.settings import Settings
from fracas.signals.section import Section
from fracas.timeline.spans import Span

EDGE_SECONDS = 0.002  # window times are rounded to milliseconds
Spans = Sequence[tuple[float, float]] | np.ndarray
Rows = Sequence[np.ndarray] | np.ndarray


@dataclass(frozen=True)
class Series:
    spans: np.ndarray  # (n, 2) start and end of each row, in time order
    rows: np.ndarray  # (n, ...)

    def within(self, windows: Sequence[Span]) -> list[np.ndarray]:
        """The rows that overlap each window."""
        bounds = np.array(windows, dtype=float).reshape(-1, 2)
        firsts = np.searchsorted(self.spans[:, 1], bounds[:, 0] + EDGE_SECONDS, side="right")
        lasts = np.searchsorted(self.spans[:, 0], bounds[:, 1] - EDGE_SECONDS, side="left")
        return [self.rows[first:last] for first, last in zip(firsts, lasts, strict=True)]


class Meter:
    def __init__(self) -> None:
        self._spans: list[np.ndarray] = []
        self._rows: list[np.ndarray] = []

    def hear(self, chunk: SoundChunk) -> None:
        """Called with all the sound, in order."""

    def see(self, stretch: Stretch) -> None:
        """Called with all the picture, in order."""

    def keep(self, spans: Spans, rows: Rows) -> None:
        if len(rows):
            self._spans.append(np.asarray(spans))
            self._rows.append(np.asarray(rows))

    def finish(self) -> Series:
        if not self._rows:
            return Series(np.empty((0, 2)), np.empty((0, 0), np.float32))
        # Row by row, as a stored series is, since the layout can change the last digit of a sum.
        return Series(*(np.ascontiguousarray(np.concatenate(parts)) for parts in (self._spans, self._rows)))

    def close(self) -> None:
        """Called last, also after a failure."""


class Signal(Section):
    """A subclass's fields are its settings in a recipe."""

    name: ClassVar[str]
    version: ClassVar[int] = 1  # raised when the same settings give other rows
    from_sound: ClassVar[bool] = False
    before_they_were_settings: ClassVar[Mapping[str, object]] = {}  # what older folders and measurements meant

    @property
    def edition(self) -> str:
        """Differs whenever the same stream could give other rows."""
        return f"{self.name} {self.version} {self.model_dump_json()}"

    def accepts(self, edition: str) -> bool:
        """Whether that edition has the same version and settings."""
        found = re.match(rf"{self.name} {self.version} (\{{.*\}})", edition)
        try:
            return bool(
                found and self.model_validate({**self.before_they_were_settings, **json.loads(found[1])}) == self
            )
        except ValidationError:  # settings of a later release
            return False

    def meter(self, settings: Settings) -> Meter:
        raise NotImplementedError


class StretchSignal(Signal):
    """One that measures each stretch on its own."""

    def rows_of(self, stretch: Stretch) -> tuple[Spans, Rows]:
        raise NotImplementedError

    def meter(self, settings: Settings) -> Meter:
        return _StretchMeter(self)


class _StretchMeter(Meter):
    def __init__(self, signal: StretchSignal) -> None:
        super().__init__()
        self._signal = signal

    def see(self, stretch: Stretch) -> None:
        self.keep(*self._signal.rows_of(stretch))
