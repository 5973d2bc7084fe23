"""Uncropped pictures, taken as the video streams by: one for every stretch, and smaller ones where it changes."""

from dataclasses import dataclass

import cv2
import numpy as np

from fracas.media.video.frames import shrunk
from fracas.media.video.stretches import Stretch
from fracas.signals.likeness import dots
from fracas.timeline.gaps import MIN_GAP_SECONDS
from fracas.timeline.spans import Span

LONG_SIDE, EXTRA_LONG_SIDE, MIN_LONG_SIDE = 384, 256, 96
WEBP_QUALITY = 45
SHRINK = 0.7
EXTRAS_PER_SECOND, MAX_SAVED_EXTRAS = 1.2, 40  # calm saves them up for action
LEAST_CHANGE, MOST_CHANGE = 16, 80  # in grey levels at one dot, that earn one when many and when few are saved


@dataclass
class _Still:
    time: float
    stretch: Span
    change: float  # since the picture before; infinite for a stretch's own
    image: bytes


class Stills:
    def __init__(self) -> None:
        self.aspect = 1.0  # width over height as displayed
        self._kept: list[_Still] = []
        self._last = np.zeros(1, np.float32)  # the dots of the latest
        self._saved = float(MAX_SAVED_EXTRAS)

    @property
    def images(self) -> list[bytes]:
        return [still.image for still in self._kept]

    @property
    def spans(self) -> list[Span]:
        """Each picture stands for the part of its stretch that is nearest to it."""

        def edge(still: _Still, neighbour: _Still | None, otherwise: float) -> float:
            return round(
                (still.time + neighbour.time) / 2 if neighbour and neighbour.stretch == still.stretch else otherwise, 3
            )

        padded = [None, *self._kept, None]
        return [
            Span(edge(still, before, still.stretch.start), edge(still, after, still.stretch.end))
            for still, before, after in zip(self._kept, padded, padded[2:], strict=False)
        ]

    def see(self, stretch: Stretch) -> None:
        self.aspect = stretch.aspect
        start = 0 if not self._kept and stretch.start < MIN_GAP_SECONDS else stretch.start  # as the first shot does
        span = Span(start, stretch.end)
        self._saved = min(self._saved + EXTRAS_PER_SECOND * span.seconds, MAX_SAVED_EXTRAS)
        key = dots(stretch.key_frame.grey)
        for frame in stretch.stills:
            own = dots(frame.grey)
            if frame is stretch.key_frame:
                change, image = np.inf, self._encode(stretch.uncropped_key_picture[..., ::-1], LONG_SIDE)
            elif (change := min(np.abs(own - each).max() for each in (self._last, key))) > self._change_needed():
                image = self._encode(stretch.converter.to_rgb(frame)[..., ::-1], EXTRA_LONG_SIDE)
                self._saved -= 1
            else:
                continue
            self._kept.append(_Still(frame.time, span, change, image))
            self._last = own

    def _change_needed(self) -> float:
        return float(np.interp(self._saved, [1, MAX_SAVED_EXTRAS], [MOST_CHANGE, LEAST_CHANGE], left=np.inf))

    def fit_into(self, size: float, bytes_per_entry: int) -> None:
        """For a video that is cut very fast, or very noisy. The pictures that add least go first."""
        excess = sum(len(still.image) + bytes_per_entry for still in self._kept) - size
        for still in sorted(self._kept, key=lambda still: still.change):
            if excess > 0 and still.change < np.inf:
                excess, still.image = excess - len(still.image) - bytes_per_entry, b""
        self._kept = [still for still in self._kept if still.image]
        side, size = LONG_SIDE, size - bytes_per_entry * len(self._kept)
        while sum(map(len, self.images)) > size and (side := round(side * SHRINK)) >= MIN_LONG_SIDE:
            for still in self._kept:
                decoded = cv2.imdecode(np.frombuffer(still.image, np.uint8), cv2.IMREAD_COLOR)
                still.image = self._encode(np.asarray(decoded), side)

    def _encode(self, bgr: np.ndarray, side: int) -> bytes:
        small = shrunk(bgr, self.aspect, side)
        return cv2.imencode(".webp", small, [cv2.IMWRITE_WEBP_QUALITY, WEBP_QUALITY])[1].tobytes()
