"""The signal behind the picture cues: SigLIP's embedding of each stretch's key frame."""

from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor

import cv2
import numpy as np

from fracas.cues.base import Signal, Track
from fracas.cues.encoder import weights
from fracas.cues.encoder.towers import picture_tower
from fracas.media.stretches import Stretch
from fracas.settings import Settings

# A picture counts as unchanged only if no part of it has changed, since a weapon can be small.
UNCHANGED_GREY_LEVELS = 10
COMPARISON_SIZE = (40, 24)


class Embedding(Signal):
    """The encoder runs on its own threads, beside decoding."""

    name = "embedding"

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self._tower = picture_tower(settings)
        self._pool = ThreadPoolExecutor(settings.threads, thread_name_prefix="encoder")
        self._backlog = 3 * (settings.threads - 1)
        self._pending: deque[tuple[tuple[float, float], Future[np.ndarray]]] = deque()
        self._last: tuple[np.ndarray, Future[np.ndarray]] | None = None

    @classmethod
    def edition(cls) -> str:
        return f"{super().edition()}-{weights.REVISION[:8]}-{weights.GRAPH_VERSION}"

    def see(self, stretch: Stretch) -> None:
        small = cv2.resize(stretch.key_picture, COMPARISON_SIZE, interpolation=cv2.INTER_AREA)
        if not self._last or stretch.starts_shot or cv2.absdiff(small, self._last[0]).max() > UNCHANGED_GREY_LEVELS:
            self._last = small, self._pool.submit(self._tower.embed_picture, stretch.key_picture)
        self._pending.append(((stretch.start, stretch.end), self._last[1]))
        self._collect(self._backlog)

    def _collect(self, leave: int) -> None:
        while len(self._pending) > leave:
            span, embedding = self._pending.popleft()
            self.keep([span], [embedding.result().astype(np.float16)])

    def finish(self) -> Track:
        self._collect(0)
        return super().finish()

    def close(self) -> None:
        self._pool.shutdown(cancel_futures=True)
