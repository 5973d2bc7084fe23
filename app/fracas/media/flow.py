"""Dense optical flow between small grey frames."""

import cv2
import numpy as np


class OpticalFlow:
    def __init__(self) -> None:
        self._dis = cv2.DISOpticalFlow.create(cv2.DISOpticalFlow_PRESET_ULTRAFAST)
        self._dis.setFinestScale(1)

    def between(self, before: np.ndarray, after: np.ndarray) -> np.ndarray:
        """(height, width, 2): how far each pixel moved, in pixels."""
        return self._dis.calc(before, after, None)  # type: ignore[call-overload]

    def unexplained(self, before: np.ndarray, after: np.ndarray) -> float:
        """The share of the change between two frames that movement does not account for."""
        grid = np.indices(before.shape, np.float32)[::-1].transpose(1, 2, 0)
        x, y = cv2.split(np.ascontiguousarray(grid + self.between(before, after)))
        moved_back = cv2.remap(after, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        return cv2.norm(before, moved_back, cv2.NORM_L1) / max(cv2.norm(before, after, cv2.NORM_L1), 1.0)
