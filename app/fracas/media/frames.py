"""Decoded pictures made small: a grey frame for every one, and colour only on demand."""

import re
from dataclasses import dataclass
from functools import cache

import av
import cv2
import numpy as np
from av.video.reformatter import VideoReformatter

GREY_WIDTH, GREY_HEIGHT = 160, 96
SKETCH_SIZE = (40, 24)
COLOUR_SIZE = 448
MAX_STILL_PIXELS = 1920 * 1088
BAR_LUMA = 22  # video black is 16
PQ, HLG = 16, 18  # transfer characteristics of ITU-T H.273
BT2020_TO_BT709 = np.array([[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]], "f")


@dataclass(slots=True)
class Frame:
    time: float
    grey: np.ndarray  # (GREY_HEIGHT, GREY_WIDTH) uint8, upright, whatever the aspect ratio
    sketch: np.ndarray  # its centre at SKETCH_SIZE, flat, float32
    spread: float  # the sketch's standard deviation
    source: av.VideoFrame | None  # kept only for the few frames that may be wanted in colour
    turns: int = 0  # quarter turns that set the source upright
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


def shrink(time: float, source: av.VideoFrame) -> Frame:
    turns = round(source.rotation / 90) % 4
    width, height = (GREY_HEIGHT, GREY_WIDTH) if turns % 2 else (GREY_WIDTH, GREY_HEIGHT)
    if bits := _planar_luma_bits(source.format.name):
        plane: np.ndarray = np.asarray(source.planes[0]).view(np.uint8 if bits == 8 else np.uint16)
        luma = plane.reshape(source.height, -1)[:, : source.width]
        # Sampling at twice the size and then averaging costs the same at any resolution.
        doubled = cv2.resize(luma, (2 * width, 2 * height), interpolation=cv2.INTER_LINEAR)
        grey = cv2.resize(doubled, (width, height), interpolation=cv2.INTER_AREA)
        if bits > 8:
            grey = (grey // 2 ** (bits - 8)).astype(np.uint8)
    else:
        grey = source.reformat(width, height, "gray", interpolation="AREA", threads=1).to_ndarray()
    if turns:
        grey = np.ascontiguousarray(np.rot90(grey, turns))
    sketch = cv2.resize(CENTRE.crop(grey), SKETCH_SIZE, interpolation=cv2.INTER_AREA).ravel().astype(np.float32)
    return Frame(time, grey, sketch, cv2.meanStdDev(sketch)[1].item(), source, turns)


@cache
def _planar_luma_bits(pixel_format: str) -> int | None:
    match = re.fullmatch(r"yuv[aj]?4\d\dp(?:(\d+)le)?", pixel_format)
    return int(match[1] or 8) if match else None


def lighten(source: av.VideoFrame) -> av.VideoFrame:
    """A frame that is cheap enough to hold for a few seconds."""
    if source.width * source.height <= MAX_STILL_PIXELS:
        return source
    return source.reformat(2 * COLOUR_SIZE, 2 * COLOUR_SIZE, interpolation="POINT", threads=1)


def find_bars(frames: list[Frame]) -> Bars:
    """Bars are black throughout and come in equal pairs, which tells them from a dark scene."""
    brightest = np.max([frame.grey for frame in frames[:: max(len(frames) // 4, 1)]], axis=0)

    def bar(lit: np.ndarray) -> float:
        lines = min(lit.argmax(), lit[::-1].argmax())
        return min((lines + 0.5) / len(lit), 0.35) if lines else 0.0

    return Bars(bar(brightest.max(axis=1) > BAR_LUMA), bar(brightest.max(axis=0) > BAR_LUMA))


class ColourConverter:
    """Keeps FFmpeg's scaler between frames: setting one up costs more than using it."""

    def __init__(self) -> None:
        self._reformatter = VideoReformatter()

    def to_rgb(self, frame: Frame) -> np.ndarray:
        """(height, width, 3) uint8, upright, at most COLOUR_SIZE on each side, in ordinary dynamic range."""
        source = frame.source
        assert source is not None
        hdr = source.color_trc in (PQ, HLG)
        width, height = min(source.width, COLOUR_SIZE), min(source.height, COLOUR_SIZE)
        rgb = self._reformatter.reformat(
            source, width, height, "rgb48le" if hdr else "rgb24", interpolation="AREA", threads=1
        ).to_ndarray()
        return np.ascontiguousarray(np.rot90(_tone_map(rgb, source.color_trc) if hdr else rgb, frame.turns))


@cache
def _light_table(transfer: int) -> np.ndarray:
    """Linear light for each 16-bit code, with 1 at reference white (ITU-R BT.2100 and BT.2408)."""
    code = np.linspace(0, 1, 2**16)
    if transfer == PQ:
        root = code ** (1 / 78.84375)
        nits = 10_000 * (np.maximum(root - 0.8359375, 0) / (18.8515625 - 18.6875 * root)) ** (1 / 0.1593017578125)
    else:
        scene = np.where(code <= 0.5, code**2 / 3, (np.exp((code - 0.55991073) / 0.17883277) + 0.28466892) / 12)
        nits = 1000 * scene**1.2
    return (nits / 203).astype(np.float32)


def _tone_map(rgb48: np.ndarray, transfer: int) -> np.ndarray:
    light = np.maximum(_light_table(transfer)[rgb48] @ BT2020_TO_BT709.T, 0)
    return (255 * np.tanh(light) ** (1 / 2.4)).astype(np.uint8)
