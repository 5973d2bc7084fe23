"""Dense optical flow between small grey frames."""

from dataclasses import dataclass

import cv2
import numpy as np

FLOW_SIZE = (128, 96)
STEP_SECONDS = 0.08  # every second frame of a film
MIN_STEP_SECONDS = 0.065
MAX_JUDDER_SECONDS = 0.075


class OpticalFlow:
    def __init__(self, *, halvings: int = 1) -> None:
        """Each halving of the resolution that flow is found at makes it four times cheaper."""
        self._dis = cv2.DISOpticalFlow.create(cv2.DISOpticalFlow_PRESET_ULTRAFAST)
        self._dis.setFinestScale(halvings)

    def between(self, before: np.ndarray, after: np.ndarray) -> np.ndarray:
        """(height, width, 2): how far each pixel moved, in pixels."""
        return self._dis.calc(before, after, None)  # type: ignore[call-overload]

    def unexplained(self, before: np.ndarray, after: np.ndarray) -> float:
        """The share of the change between two frames that movement does not account for."""
        grid = np.indices(before.shape, np.float32)[::-1].transpose(1, 2, 0)
        x, y = cv2.split(np.ascontiguousarray(grid + self.between(before, after)))
        moved_back = cv2.remap(after, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        return cv2.norm(before, moved_back, cv2.NORM_L1) / max(cv2.norm(before, after, cv2.NORM_L1), 1.0)


@dataclass(frozen=True)
class Movement:
    start: float
    end: float
    grey: np.ndarray  # the first of the two frames, at FLOW_SIZE
    flow: np.ndarray  # (height, width, 2) pixels per STEP_SECONDS, whatever the frame rate


def measure_movements(frames: list[tuple[float, np.ndarray]]) -> list[Movement]:
    """The flow between timed grey frames, about twelve times a second."""
    optical_flow = OpticalFlow(halvings=2)
    times = np.array([time for time, _ in frames])
    if len(frames) > 1 and np.diff(times).max() < MAX_JUDDER_SECONDS:  # they were shot evenly, however they are shown
        frames = list(zip(np.linspace(times[0], times[-1], len(times)), (grey for _, grey in frames), strict=True))
    movements = []
    start, before = frames[0][0], cv2.resize(frames[0][1], FLOW_SIZE)
    for time, grey in frames:
        if time - start >= MIN_STEP_SECONDS:
            after = cv2.resize(grey, FLOW_SIZE)
            flow = optical_flow.between(before, after)
            flow *= STEP_SECONDS / (time - start)
            movements.append(Movement(start, time, before, flow))
            start, before = time, after
    return movements
