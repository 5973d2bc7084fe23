"""Any colour matrix, range and dynamic range as ordinary video."""

from functools import cache

import av
import numpy as np
from av.video.reformatter import ColorRange, VideoReformatter

# The codes of ITU-T H.273.
BT709, BT601, YCGCO, BT2020 = 1, 6, 8, 9
SCALER_MATRICES = {1, 4, 5, 6, 7, 9}
BT2020_LIKE_MATRICES = {10, 11, 14}  # constant luminance, YDzDx and ICtCp
PQ, HLG = 16, 18

MAX_SD_WIDTH, MAX_SD_HEIGHT = 1279, 576
BLACK, WHITE = 16, 235  # of 8-bit video
KNEE = 0.6  # of reference white; brighter light is compressed
BT2020_TO_BT709 = np.array([[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]], "f")
YCGCO_TO_RGB = np.array([[1, -1, 1], [1, 1, 0], [1, -1, -1]], "f")


def ordinary_luma(luma: np.ndarray, bits: int, source: av.VideoFrame) -> np.ndarray:
    """The source's luma codes as those of 8-bit video in ordinary dynamic range."""
    full_range = source.color_range == ColorRange.JPEG
    if bits == 8 and not full_range and source.color_trc not in (PQ, HLG):
        return luma
    return _luma_table(bits, source.color_trc, full_range=full_range).take(luma, mode="clip")


def to_rgb(source: av.VideoFrame, width: int, height: int, scaler: VideoReformatter) -> np.ndarray:
    """(height, width, 3) uint8 in ordinary dynamic range."""
    hdr = source.color_trc in (PQ, HLG)
    if source.colorspace == YCGCO:
        rgb = _from_ycgco(scale(source, width, height, "yuv444p16le", scaler))
    else:
        rgb = scale(source, width, height, "rgb48le" if hdr else "rgb24", scaler).to_ndarray()
    if not hdr:
        return rgb if rgb.dtype == np.uint8 else (rgb >> 8).astype(np.uint8)
    light = _light_table(source.color_trc)[rgb]
    if source.color_primaries != BT709:
        light = np.maximum(light @ BT2020_TO_BT709.T, 0)
    return (255 * _tone_map(light)).astype(np.uint8)


def scale(
    source: av.VideoFrame,
    width: int,
    height: int,
    pixel_format: str | None = None,
    scaler: VideoReformatter | None = None,
    interpolation: str = "AREA",
) -> av.VideoFrame:
    """FFmpeg's scaler, which refuses some matrices and takes an untagged picture of any size for BT.601."""
    tagged = source.colorspace
    source.colorspace = _nearest_matrix(source)
    scaled = (scaler or VideoReformatter()).reformat(
        source, width, height, pixel_format, interpolation=interpolation, threads=1
    )
    if tagged == YCGCO:
        source.colorspace = scaled.colorspace = YCGCO
    return scaled


def _nearest_matrix(source: av.VideoFrame) -> int:
    if source.colorspace in SCALER_MATRICES:
        return source.colorspace
    if source.colorspace in BT2020_LIKE_MATRICES or source.color_trc in (PQ, HLG):
        return BT2020
    return BT709 if source.width > MAX_SD_WIDTH or source.height > MAX_SD_HEIGHT else BT601


def _from_ycgco(frame: av.VideoFrame) -> np.ndarray:
    """(height, width, 3) uint16 from three planes of 16 bits."""
    planes = [np.asarray(plane).view(np.uint16).reshape(frame.height, -1)[:, : frame.width] for plane in frame.planes]
    black, levels = (0, 255) if frame.color_range == ColorRange.JPEG else (BLACK, WHITE - BLACK)
    rgb = (np.dstack(planes) / np.float32(256) - np.array([black, 128, 128], "f")) @ YCGCO_TO_RGB.T / levels
    return (rgb.clip(0, 1) * (2**16 - 1)).astype(np.uint16)


@cache
def _luma_table(bits: int, transfer: int, *, full_range: bool) -> np.ndarray:
    codes = np.arange(2**bits)
    level = codes / codes[-1] if full_range else (codes / 2 ** (bits - 8) - BLACK) / (WHITE - BLACK)
    if transfer in (PQ, HLG):
        level = _tone_map(_light_table(transfer)[(level.clip(0, 1) * (2**16 - 1)).astype(int)])
    return (BLACK + (WHITE - BLACK) * level).round().clip(0, 255).astype(np.uint8)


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


def _tone_map(light: np.ndarray) -> np.ndarray:
    """Linear light as a signal in 0..1."""
    highlights = np.tanh(np.maximum(light - KNEE, 0) / (1 - KNEE))
    return (np.minimum(light, KNEE) + (1 - KNEE) * highlights) ** (1 / 2.4)
