"""An uncropped picture for every stretch, taken as the video streams by."""

import cv2
import numpy as np

from fracas.media.frames import shrunk
from fracas.media.gaps import MIN_GAP_SECONDS
from fracas.media.spans import Span
from fracas.media.stretches import Stretch

LONG_SIDE, MIN_LONG_SIDE = 384, 96
WEBP_QUALITY = 45
SHRINK = 0.7


class Stills:
    def __init__(self) -> None:
        self.spans: list[Span] = []
        self.images: list[bytes] = []
        self.aspect = 1.0  # width over height as displayed

    def see(self, stretch: Stretch) -> None:
        self.aspect = stretch.aspect
        start = 0 if not self.spans and stretch.start < MIN_GAP_SECONDS else stretch.start  # as the first shot does
        self.spans.append(Span(round(start, 3), round(stretch.end, 3)))
        self.images.append(self._encode(stretch.uncropped_key_picture[..., ::-1], LONG_SIDE))

    def fit_into(self, size: float) -> None:
        """For a video that is cut very fast, or very noisy."""
        side = LONG_SIDE
        while sum(map(len, self.images)) > size and (side := round(side * SHRINK)) >= MIN_LONG_SIDE:
            decoded = (cv2.imdecode(np.frombuffer(each, np.uint8), cv2.IMREAD_COLOR) for each in self.images)
            self.images = [self._encode(np.asarray(each), side) for each in decoded]

    def _encode(self, bgr: np.ndarray, side: int) -> bytes:
        small = shrunk(bgr, self.aspect, side)
        return cv2.imencode(".webp", small, [cv2.IMWRITE_WEBP_QUALITY, WEBP_QUALITY])[1].tobytes()
