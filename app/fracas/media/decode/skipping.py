"""Leaving out pictures that say nothing new, judged from their packets before they cost any decoding."""

from collections import deque
from dataclasses import replace
from statistics import median

import av
import cv2

from fracas.media.video.frames import Frame, change
from fracas.media.video.shots import MIN_CUT_CHANGE

CODECS = {"h264", "hevc"}
PROGRESSIVE_FIELD_ORDERS = {0, 1}  # FFmpeg's "unknown" and "progressive"; half a field pair cannot be skipped
MAX_NEIGHBOUR_FRAMES, MAX_NEIGHBOUR_SECONDS = 2.5, 0.09  # between the frames on its two sides
REMEMBERED_FRAMES, REMEMBERED_ANCHORS = 32, 5
MAX_ANCHOR_GROWTH = 2.0
SPOT_CHECK_EVERY = 8  # of the spare frames; damage to many of them must not pass unseen
MAX_SHARE_OF_KEY_FRAME = 0.05  # larger frames hold action, which the motion cues must see


class FrameSkipper:
    """A frame may go if it lies between two that are decoded, its packet is small, and no cut is suspected.

    An anchor is a frame that is coded ahead of its time. A cut makes it a key frame, or much larger than the last ones.
    Until damage shows, timestamps and sizes alone decide, so the choice is the same with any number of threads.
    """

    def __init__(self, stream: av.VideoStream, frame_seconds: float) -> None:
        self._codec = stream.codec_context
        seconds = min(MAX_NEIGHBOUR_FRAMES * frame_seconds, MAX_NEIGHBOUR_SECONDS)
        self._reach = seconds / float(stream.time_base or 1)  # in ticks, as all times here are
        self._decoded: deque[int] = deque(maxlen=REMEMBERED_FRAMES)
        self._anchor_sizes: deque[int] = deque(maxlen=REMEMBERED_ANCHORS)
        self._key_size = self._max_size = 0.0
        self._offered: deque[int] = deque(maxlen=REMEMBERED_FRAMES)
        self._last_shown: int | None = None
        self._spares = 0

    @staticmethod
    def suits(stream: av.VideoStream) -> bool:
        codec = stream.codec_context
        return codec.name in CODECS and codec.field_order in PROGRESSIVE_FIELD_ORDERS

    def before_decoding(self, packet: av.Packet, *, damaged: bool) -> None:
        """The decoder still has the last word: it keeps a frame that others are predicted from."""
        spare = packet.pts is not None and self._is_spare(packet, packet.pts)
        self._spares += spare
        self._codec.skip_frame = "NONREF" if spare and self._spares % SPOT_CHECK_EVERY and not damaged else "DEFAULT"

    def _is_spare(self, packet: av.Packet, ticks: int) -> bool:
        if self._decoded and ticks < min(self._decoded):  # the clock has started again
            self._decoded.clear()
        after = min((each for each in self._decoded if each > ticks), default=None)
        if after is None:
            steady = self._anchor_sizes and packet.size <= MAX_ANCHOR_GROWTH * median(self._anchor_sizes)
            self._max_size = MAX_SHARE_OF_KEY_FRAME * self._key_size if steady and not packet.is_keyframe else 0
            self._anchor_sizes.append(packet.size)
            self._key_size = packet.size if packet.is_keyframe else self._key_size
        elif packet.size <= self._max_size and any(after - self._reach <= each < ticks for each in self._decoded):
            self._offered.append(ticks)
            return True
        self._decoded.append(ticks)
        return False

    def skipped_before(self, ticks: int | None) -> list[int]:
        """The timestamps of the frames that were left out just before this decoded one."""
        last, self._last_shown = self._last_shown, ticks
        if last is None or ticks is None or ticks - last > self._reach:
            return []
        return sorted({each for each in self._offered if last < each < ticks})


def stand_in(before: Frame, after: Frame, time: float) -> Frame:
    """For a skipped frame: the mean of its neighbours, unless that could blur a cut."""
    if change(before.sketch, after.sketch) >= MIN_CUT_CHANGE:
        return replace(before, time=time, starts_shot=False)
    grey, sketch = cv2.addWeighted(before.grey, 0.5, after.grey, 0.5, 0), (before.sketch + after.sketch) / 2
    return replace(after, time=time, grey=grey, sketch=sketch, spread=(before.spread + after.spread) / 2)
