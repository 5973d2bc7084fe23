"""Histograms of the directions of gradients and of flow, cell by cell."""

import cv2
import numpy as np

from fracas.media.video.flow import FLOW_SIZE
from fracas.media.video.stretches import Stretch
from fracas.signals.base import Rows, Spans, StretchSignal

ORIENTATIONS = 8
COLUMNS, ROWS = 11, 9  # cells in a frame
MOVEMENTS_PER_ROW = 3  # at 25 frames a second: flow on every 2nd frame, gradients on every 6th
STRONGEST = (255.0, 16.0)  # the gradient and the flow that fill a byte
_Y, _X = np.indices(FLOW_SIZE[::-1])
_CELL = (_Y * ROWS // FLOW_SIZE[1] * COLUMNS + _X * COLUMNS // FLOW_SIZE[0]) * ORIENTATIONS


def cell_histograms(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """(ROWS, COLUMNS, ORIENTATIONS): a vector field's mean length per cell and direction, clockwise from right."""
    length, angle = cv2.cartToPolar(x, y)
    direction = (angle * (ORIENTATIONS / (2 * np.pi)) + 0.5).astype(int) % ORIENTATIONS
    sums = np.bincount((_CELL + direction).ravel(), length.ravel(), ROWS * COLUMNS * ORIENTATIONS)
    return sums.reshape(ROWS, COLUMNS, ORIENTATIONS) * (ROWS * COLUMNS / length.size)


class Orientations(StretchSignal):
    """Rows are (2, ROWS, COLUMNS, ORIENTATIONS) bytes: the roots of the gradient and flow histograms."""

    name = "orientations"

    def rows_of(self, stretch: Stretch) -> tuple[Spans, Rows]:
        spans, rows = [], []
        for first in range(0, len(stretch.movements), MOVEMENTS_PER_ROW):
            group = stretch.movements[first : first + MOVEMENTS_PER_ROW]
            grey = group[0].grey
            gradients = cell_histograms(cv2.Sobel(grey, cv2.CV_32F, 1, 0), cv2.Sobel(grey, cv2.CV_32F, 0, 1))
            flow = np.mean([cell_histograms(*cv2.split(each.flow)) for each in group], axis=0)
            shares = np.minimum([gradients / STRONGEST[0], flow / STRONGEST[1]], 1)
            spans.append((group[0].start, group[-1].end))
            rows.append(np.round(255 * np.sqrt(shares)).astype(np.uint8))
        return spans, rows
