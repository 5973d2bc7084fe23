"""One small picture per shot, taken as the video streams by."""

import io
import zipfile
from bisect import bisect_right
from pathlib import Path

import cv2

from fracas.analysis.ranking import windows_in
from fracas.analysis.report import Report
from fracas.files import write_atomically
from fracas.media.video.frames import shrunk
from fracas.media.video.stretches import Stretch

LONG_SIDE = 192
JPEG_QUALITY = 70


class Thumbnails:
    def __init__(self) -> None:
        self._starts: list[float] = []
        self._jpegs: list[bytes] = []
        self._end = 0.0

    def see(self, stretch: Stretch) -> None:
        aspect = stretch.aspect * (1 - 2 * stretch.bars.vertical) / (1 - 2 * stretch.bars.horizontal)
        small = shrunk(stretch.key_picture, aspect, LONG_SIDE)[..., ::-1]
        self._starts.append(stretch.start)
        self._jpegs.append(cv2.imencode(".jpg", small, [cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY])[1].tobytes())
        self._end = stretch.end

    def save(self, report: Report, path: Path) -> None:
        """A zip of JPEGs by shot index, each from the shot's highest window. A shot without picture has none."""
        packed, windows = io.BytesIO(), report.windows or []
        with zipfile.ZipFile(packed, "w") as archive:
            for shot in report.shots:
                top = max(windows[windows_in(windows, shot.start, shot.end)], key=lambda window: window.score)
                middle = (top.start + top.end) / 2
                if self._starts[0] <= middle <= self._end:
                    archive.writestr(f"{shot.index}.jpg", self._jpegs[bisect_right(self._starts, middle) - 1])
        write_atomically(path, packed.getvalue())
