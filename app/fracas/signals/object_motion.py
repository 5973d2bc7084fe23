"""How things move, once the camera's own movement is taken out."""

from itertools import pairwise

import cv2
import numpy as np

from fracas.media.video.flow import FLOW_SIZE
from fracas.media.video.stretches import Stretch
from fracas.signals.base import Rows, Spans, StretchSignal

STEP = 4  # the flow's own resolution
LIGHT_CHANGE = 7  # its column
_Y, _X = np.indices((FLOW_SIZE[1] // STEP, FLOW_SIZE[0] // STEP)).reshape(2, -1)
_AFFINE = np.column_stack([np.ones(len(_X)), _X / _X.mean() - 1, _Y / _Y.mean() - 1]).astype(np.float32)
_AFFINE_FIT = np.linalg.pinv(_AFFINE)
_PERCENTILES = [round(share * (len(_X) - 1)) for share in (0.5, 0.9, 0.99)]


def _lengths(vectors: np.ndarray) -> np.ndarray:
    return np.sqrt(vectors[..., 0] ** 2 + vectors[..., 1] ** 2)


def without_camera(flows: np.ndarray) -> np.ndarray:
    """(frames, points, 2) less the pan, zoom and roll that fit most points."""
    misfit = _lengths(flows - _AFFINE @ (_AFFINE_FIT @ flows))
    weighted = _AFFINE.T / (misfit[:, None, :] + 0.1)
    return flows - _AFFINE @ np.linalg.solve(weighted @ _AFFINE, weighted @ flows)


class ObjectMotion(StretchSignal):
    """Rows: the 50th, 90th and 99th percentiles of speed, and of the change in velocity.

    Then how much the pixels and the overall light changed, which tells moving things from flicker that flow mistakes.
    """

    name = "object_motion"

    def rows_of(self, stretch: Stretch) -> tuple[Spans, Rows]:
        movements = stretch.movements
        if len(movements) < 2:
            return [], []
        flows = np.array([each.flow[STEP // 2 :: STEP, STEP // 2 :: STEP] for each in movements])
        own = without_camera(flows.reshape(len(flows), -1, 2))
        rows = [np.sort(_lengths(vectors))[:, _PERCENTILES] for vectors in (own[1:], np.diff(own, axis=0))]
        pairs = [(before.grey, after.grey) for before, after in pairwise(movements)]
        light = [(cv2.mean(cv2.absdiff(a, b))[0], abs(cv2.mean(a)[0] - cv2.mean(b)[0])) for a, b in pairs]
        rows.append(np.array(light, np.float32))
        return [(before.start, after.end) for before, after in pairwise(movements)], np.hstack(rows)
