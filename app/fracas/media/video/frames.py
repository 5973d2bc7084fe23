"""Decoded pictures made small: a grey frame for every one, and colour only on demand."""

import re
from dataclasses import dataclass
from functools import cache

import av
import cv2
import numpy as np
from av.video.reformatter import VideoReformatter

from fracas.media.video import colour
from fracas.media.video.packing import FrameLayout, LayoutFinder, is_combed

GREY_WIDTH, GREY_HEIGHT = 160, 96
SKETCH_SIZE = (40, 24)
COLOUR_SIZE = 448
MAX_STILL_PIXELS = 1920 * 1088
BAR_LUMA = 22  # video black is 16
RINGING_LINES, RINGING_SHARE = 3, 0.08  # compression spills some of a bright edge into the bar beside it


@dataclass(slots=True)
class Frame:
    time: float
    grey: np.ndarray  # (GREY_HEIGHT, GREY_WIDTH) uint8, upright, whatever the aspect ratio
    sketch: np.ndarray  # its centre at SKETCH_SIZE, flat, float32
    spread: float  # the sketch's standard deviation
    source: av.VideoFrame | None  # kept only for the few frames that may be wanted in colour
    layout: FrameLayout
    turns: int  # quarter turns that set the source upright
    starts_shot: bool = False


@dataclass(frozen=True)
class Bars:
    """Black bars, as the share of the picture that each one covers."""

    horizontal: float = 0.0
    vertical: float = 0.0

    def crop(self, image: np.ndarray) -> np.ndarray:
        height, width = image.shape[:2]
        top, left = round(height * self.horizontal), round(width * self.vertical)
        return image[top : height - top, left : width - left]


CENTRE = Bars(1 / 8, 1 / 8)  # clear of the usual black bars, logos and subtitles


def change(a: np.ndarray, b: np.ndarray) -> float:
    """The mean difference of two sketches, in grey levels."""
    return cv2.norm(a, b, cv2.NORM_L1) / a.size


class Shrinker:
    def __init__(self, stream: av.VideoStream) -> None:
        self._layouts = LayoutFinder(stream)
        self._scaler = VideoReformatter()

    def shrink(self, time: float, source: av.VideoFrame) -> Frame:
        turns = round(source.rotation / 90) % 4
        width, height = (GREY_HEIGHT, GREY_WIDTH) if turns % 2 else (GREY_WIDTH, GREY_HEIGHT)
        planar = source
        if not _planar_luma_bits(source.format.name):
            planar = colour.scale(source, min(source.width, 4 * width), source.height, "yuv420p", self._scaler)
        bits = _planar_luma_bits(planar.format.name)
        plane: np.ndarray = np.asarray(planar.planes[0]).view(np.uint8 if bits == 8 else np.uint16)
        luma = plane.reshape(planar.height, -1)[:, : planar.width]
        layout = self._layouts.layout(source, luma, bits)
        luma = layout.eye(luma[::2] if layout.interlaced else luma)
        # Sampling at twice the size and then averaging costs the same at any resolution.
        doubled = cv2.resize(luma, (2 * width, 2 * height), interpolation=cv2.INTER_LINEAR)
        grey = colour.ordinary_luma(cv2.resize(doubled, (width, height), interpolation=cv2.INTER_AREA), bits, planar)
        if turns:
            grey = np.ascontiguousarray(np.rot90(grey, turns))
        sketch = cv2.resize(CENTRE.crop(grey), SKETCH_SIZE, interpolation=cv2.INTER_AREA).ravel().astype(np.float32)
        return Frame(time, grey, sketch, cv2.meanStdDev(sketch)[1].item(), source, layout, turns)


@cache
def _planar_luma_bits(pixel_format: str) -> int:
    """0 for any other layout."""
    match = re.fullmatch(r"yuv[aj]?4\d\dp(?:(\d+)le)?", pixel_format)
    return int(match[1] or 8) if match else 0


def lighten(source: av.VideoFrame) -> av.VideoFrame:
    """A frame that is cheap enough to hold for a few seconds."""
    if source.width * source.height <= MAX_STILL_PIXELS:
        return source
    return colour.scale(source, 2 * COLOUR_SIZE, 2 * COLOUR_SIZE, interpolation="POINT")


def shrunk(picture: np.ndarray, aspect: float, long_side: int) -> np.ndarray:
    """In its displayed shape."""
    size = max(round(long_side * min(aspect, 1)), 1), max(round(long_side / max(aspect, 1)), 1)
    return cv2.resize(picture, size, interpolation=cv2.INTER_AREA)


def find_bars(frames: list[Frame]) -> Bars:
    """Bars are black throughout and come in equal pairs, which tells them from a dark scene."""
    brightest = np.max([frame.grey for frame in frames[:: max(len(frames) // 4, 1)]], axis=0)

    def bar(levels: np.ndarray) -> float:
        nearby = cv2.dilate(levels[None], np.ones((1, 2 * RINGING_LINES + 1)))[0]
        lit = levels > BAR_LUMA + RINGING_SHARE * np.maximum(nearby.astype(float) - BAR_LUMA, 0)
        lines = min(lit.argmax(), lit[::-1].argmax())
        return min((lines + 0.5) / len(lit), 0.35) if lines else 0.0

    return Bars(bar(brightest.max(axis=1)), bar(brightest.max(axis=0)))


class ColourConverter:
    """Keeps FFmpeg's scaler between frames: setting one up costs more than using it."""

    def __init__(self) -> None:
        self._scaler = VideoReformatter()

    def to_rgb(self, frame: Frame, size: int = COLOUR_SIZE) -> np.ndarray:
        """(height, width, 3) uint8, upright, at most `size` on each side, in ordinary dynamic range."""
        source, layout = frame.source, frame.layout
        assert source is not None
        width = min(source.width, size * (2 if layout.packing == "beside" else 1))
        height = min(source.height, size * (2 if layout.packing == "above" else 1))
        rgb = colour.to_rgb(source, width, source.height if layout.interlaced else height, self._scaler)
        if layout.interlaced:  # where nothing moves, both fields together are sharper than one
            rgb = rgb[::2] if is_combed(rgb[..., 1]) else rgb
            rgb = cv2.resize(
                rgb, (width, height), interpolation=cv2.INTER_AREA if len(rgb) > height else cv2.INTER_CUBIC
            )
        return np.ascontiguousarray(np.rot90(layout.eye(rgb), frame.turns))
