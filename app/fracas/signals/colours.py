"""Colour statistics of the stills."""

import cv2
import numpy as np

from fracas.media.video.stretches import Stretch
from fracas.signals.base import Rows, Spans, StretchSignal


def colourfulness(rgb: np.ndarray) -> float:
    """Hasler and Süsstrunk's measure, on 0..255 values."""
    red, green, blue = rgb.reshape(-1, 3).T.astype(np.float32)
    a, b = red - green, (red + green) / 2 - blue
    return float(np.sqrt(a.var() + b.var()) + 0.3 * np.hypot(a.mean(), b.mean()))


class Colours(StretchSignal):
    """One row a still: the means and standard deviations of hue, saturation and lightness in 0..1; colourfulness."""

    name = "colours"

    def rows_of(self, stretch: Stretch) -> tuple[Spans, Rows]:
        rows = []
        for still in stretch.stills:
            rgb = np.ascontiguousarray(stretch.picture(still)[::4, ::4])
            hsl = cv2.cvtColor(rgb.astype(np.float32) / 255, cv2.COLOR_RGB2HLS).reshape(-1, 3)[:, [0, 2, 1]]
            hsl = hsl / (360, 1, 1)
            rows.append(np.array([*hsl.mean(axis=0), *hsl.std(axis=0), colourfulness(rgb)], np.float32))
        times = [stretch.start, *(still.time for still in stretch.stills[1:]), stretch.end]
        return np.column_stack([times[:-1], times[1:]]), rows
