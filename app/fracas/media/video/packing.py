"""One plain picture from a frame that packs two: the eyes of 3D, or the fields of interlaced video."""

from dataclasses import dataclass
from typing import Literal

import av
import cv2
import numpy as np

Packing = Literal["beside", "above"]
PACKING_BY_SIDE_DATA: dict[int, Packing] = {1: "beside", 2: "above"}  # FFmpeg's AVStereo3DType
PACKING_BY_TAG: dict[str, Packing] = {
    "left_right": "beside",
    "right_left": "beside",
    "top_bottom": "above",
    "bottom_top": "above",
}
RECTILINEAR = 4  # FFmpeg's AVSphericalProjection, with which phones tag flat 3D
CHECK_EVERY_FRAMES = 3  # out of step with the five frames of telecine
MAX_INTERLACED_HEIGHT = 1088
COMB_COLUMNS = 32
COMB_GREY_LEVELS = 8
MIN_COMBED_SHARE = 0.004
MIN_FILM_ASPECT, MAX_FILM_ASPECT = 1.3, 2.5
EYE_SIZE = (16, 12)
MIN_EYE_LIKENESS = 0.5  # correlation
MIN_EYE_SPREAD = 5.0  # grey levels
MAX_UNLIKE_CHECKS = 3


@dataclass(frozen=True)
class FrameLayout:
    packing: Packing | None = None
    interlaced: bool = False

    def eye(self, image: np.ndarray) -> np.ndarray:
        height, width = image.shape[:2]
        if self.packing == "beside":
            return image[:, : max(width // 2, 1)]
        return image[: max(height // 2, 1)] if self.packing else image

    def eye_aspect(self, aspect: float) -> float:
        """From the whole frame's. Eyes are either squeezed into an ordinary frame or laid out at full size."""
        if self.packing == "beside" and aspect > MAX_FILM_ASPECT:
            return aspect / 2
        return aspect * 2 if self.packing == "above" and aspect < MIN_FILM_ASPECT else aspect


class LayoutFinder:
    """Tags are often missing or wrong, so the pictures have the last word."""

    def __init__(self, stream: av.VideoStream) -> None:
        self._packing = PACKING_BY_TAG.get(stream.metadata.get("stereo_mode", "").lower())
        self._interlaced = False
        self._frames = 0
        self._unlike_checks = MAX_UNLIKE_CHECKS - 1  # the first frame must bear the tag out

    def layout(self, source: av.VideoFrame, luma: np.ndarray, bits: int) -> FrameLayout:
        if self._frames == 0:
            self._packing = self._packing or _packing_of(source)
        if self._frames % CHECK_EVERY_FRAMES == 0:
            if source.height <= MAX_INTERLACED_HEIGHT:
                self._interlaced = self._interlaced or source.interlaced_frame or is_combed(luma, bits)
            if self._packing:
                self._unlike_checks = 0 if _eyes_alike(luma, bits, self._packing) else self._unlike_checks + 1
                if self._unlike_checks >= MAX_UNLIKE_CHECKS:  # not 3D after all, and no half may go unseen
                    self._packing = None
        self._frames += 1
        return FrameLayout(self._packing, self._interlaced)


def is_combed(luma: np.ndarray, bits: int = 8) -> bool:
    """Whether lines stand out from their neighbours far more often than from the next lines of their own field."""
    columns = luma[:, :: max(luma.shape[1] // COMB_COLUMNS, 1)].astype(np.float32) / 2 ** (bits - 8)

    def teeth(step: int) -> int:
        lines = columns[step:-step]
        return int(((lines - columns[: -2 * step]) * (lines - columns[2 * step :]) > COMB_GREY_LEVELS**2).sum())

    return teeth(1) > 2 * teeth(2) + MIN_COMBED_SHARE * columns.size


def is_spherical(source: av.VideoFrame) -> bool:
    """Whether it is tagged as 360 or 180 degrees, or as a fisheye's."""
    mapping = source.side_data.get("SPHERICAL")
    return bool(mapping) and np.frombuffer(bytes(mapping or b""), np.intc, 1)[0] != RECTILINEAR


def _packing_of(source: av.VideoFrame) -> Packing | None:
    stereo = source.side_data.get("STEREO3D")
    return PACKING_BY_SIDE_DATA.get(int(np.frombuffer(bytes(stereo), np.intc, 1)[0])) if stereo else None


def _eyes_alike(luma: np.ndarray, bits: int, packing: Packing) -> bool:
    width, height = EYE_SIZE
    sampled = cv2.resize(luma, (8 * width, 8 * height)).astype(np.float32) / 2 ** (bits - 8)
    halves = np.split(sampled, 2, axis=1 if packing == "beside" else 0)
    first, second = (cv2.resize(half, EYE_SIZE, interpolation=cv2.INTER_AREA) for half in halves)
    spreads = first.std(), second.std()
    together = np.mean((first - first.mean()) * (second - second.mean()))
    return bool(max(spreads) < MIN_EYE_SPREAD or together > MIN_EYE_LIKENESS * max(spreads) ** 2)
