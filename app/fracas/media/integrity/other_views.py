"""Whether another picture track or rendition shows what the analysed one does, going by its key frames."""

from array import array
from bisect import bisect_left
from collections.abc import Iterable
from contextlib import suppress

import av
import cv2
import numpy as np

from fracas.media.demux.container import packet_seconds
from fracas.media.demux.limits import limit_decoder
from fracas.media.video.frames import SKETCH_SIZE, Frame, Shrinker
from fracas.settings import Settings

GLIMPSE_SIZE = (10, 6)
MIN_STEP_SECONDS = 0.5  # between the key frames that are decoded
REACH_SECONDS = 0.25  # copies differ this much in time
MIN_CORRELATION = 0.85
FLAT_GREY_LEVELS = 2.0
Glimpse = tuple[float, np.ndarray]  # a time, and the picture then as a few grey dots


def _dots(frame: Frame) -> np.ndarray:
    sketch = frame.sketch.reshape(SKETCH_SIZE[::-1])
    return cv2.resize(sketch, GLIMPSE_SIZE, interpolation=cv2.INTER_AREA).round().astype(np.uint8).ravel()


class KeyFrames:
    """Glimpses of a track that is not analysed, at its own timestamps."""

    def __init__(self, stream: av.VideoStream, settings: Settings) -> None:
        self._codec, self._shrinker, self._due = stream.codec_context, Shrinker(stream), -np.inf
        self.glimpses: list[Glimpse] = []
        if self._codec:
            limit_decoder(self._codec, settings)

    def see(self, packet: av.Packet) -> None:
        time = packet_seconds(packet)
        if not self._codec or not packet.is_keyframe or time is None or 0 < self._due - time <= MIN_STEP_SECONDS:
            return
        self._due = time + MIN_STEP_SECONDS
        with suppress(av.FFmpegError):
            frames = [*self._codec.decode(packet), *self._codec.decode(None)]
            self.glimpses += [(time, _dots(self._shrinker.shrink(time, each))) for each in frames[:1]]
        self._codec.flush_buffers()


class AnalysedView:
    """A glimpse of every analysed frame."""

    def __init__(self) -> None:
        self._times, self._dots = array("d"), bytearray()

    def add(self, frame: Frame) -> None:
        self._times.append(frame.time)
        self._dots += _dots(frame).tobytes()

    def differs_from(self, glimpses: Iterable[Glimpse], shift: float) -> bool:
        """`shift` takes their times to ours. Where we have no picture, there is a gap already."""
        dots = np.frombuffer(self._dots, np.uint8).reshape(-1, np.prod(GLIMPSE_SIZE))
        for time, theirs in glimpses:
            first, last = (bisect_left(self._times, time + shift + side * REACH_SECONDS) for side in (-1, 1))
            if last and first < len(dots) and not _any_alike(dots[max(first - 1, 0) : last], theirs):
                return True
        return False


def _any_alike(ours: np.ndarray, theirs: np.ndarray) -> bool:
    """By correlation, since another rendition may have another brightness or range."""
    a, b = ours - ours.mean(axis=1, keepdims=True), theirs - theirs.mean()
    noise = b.size * FLAT_GREY_LEVELS**2  # keeps two blank pictures alike
    return bool(((a @ b + noise) / np.sqrt(((a * a).sum(axis=1) + noise) * (b @ b + noise)) >= MIN_CORRELATION).any())
