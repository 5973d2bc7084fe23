"""The signal behind the picture cues: SigLIP's embedding of each stretch's key frame."""

from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor

import cv2
import numpy as np
from pydantic import Field

from fracas.errors import ModelError
from fracas.media.stretches import Stretch
from fracas.settings import Settings
from fracas.signals.base import Meter, Signal, Track
from fracas.signals.encoder import weights
from fracas.signals.encoder.towers import picture_tower

COMPARISON_SIZE = (40, 24)


class Embedding(Signal):
    name = "embedding"
    encoder: str = f"{weights.REPOSITORY}@{weights.REVISION}"
    # A picture counts as unchanged only if no part of it has changed, since a weapon can be small.
    unchanged_grey_levels: int = Field(10, ge=0)

    @property
    def edition(self) -> str:
        return f"{super().edition} graph {weights.GRAPH_VERSION}"

    def meter(self, settings: Settings) -> Meter:
        if self.encoder != Embedding().encoder:
            raise ModelError(f"The model needs the encoder {self.encoder}, but this Fracas has {Embedding().encoder}.")
        return _EmbeddingMeter(self.unchanged_grey_levels, settings)


class _EmbeddingMeter(Meter):
    """The encoder runs on its own threads, beside decoding."""

    def __init__(self, unchanged_grey_levels: int, settings: Settings) -> None:
        super().__init__()
        self._unchanged = unchanged_grey_levels
        self._tower = picture_tower(settings)
        self._pool = ThreadPoolExecutor(settings.threads, thread_name_prefix="encoder")
        self._backlog = 3 * (settings.threads - 1)
        self._pending: deque[tuple[tuple[float, float], Future[np.ndarray]]] = deque()
        self._last: tuple[np.ndarray, Future[np.ndarray]] | None = None

    def see(self, stretch: Stretch) -> None:
        small = cv2.resize(stretch.key_picture, COMPARISON_SIZE, interpolation=cv2.INTER_AREA)
        if not self._last or stretch.starts_shot or cv2.absdiff(small, self._last[0]).max() > self._unchanged:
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
