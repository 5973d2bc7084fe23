"""The signal behind the picture cues: SigLIP's embedding of each look at the picture."""

from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import pairwise
from types import MappingProxyType

import cv2
import numpy as np
from pydantic import Field, PositiveFloat

from fracas.errors import ModelError
from fracas.media.video.frames import Frame, change
from fracas.media.video.stretches import Stretch
from fracas.settings import Settings
from fracas.signals.base import Meter, Series, Signal
from fracas.signals.encoder import weights
from fracas.signals.encoder.shape import MAX_MERGED_TOKENS
from fracas.signals.encoder.towers import picture_tower

COMPARISON_SIZE = (40, 24)
STEPS_PER_UNIT = 512  # far finer than the encoder's own noise; the bits below would only make stored rows larger


class Embedding(Signal):
    """A row for each look. Looks are chosen from the picture alone, so that they serve any model."""

    name = "embedding"
    before_they_were_settings = MappingProxyType({"max_looks": 1, "merged_tokens": 0})
    encoder: str = f"{weights.REPOSITORY}@{weights.REVISION}"
    # A picture counts as unchanged only if no part of it has changed, since a weapon can be small.
    unchanged_grey_levels: int = Field(10, ge=0)
    max_looks: int = Field(4, ge=1)  # in one stretch
    grey_levels_per_look: PositiveFloat = 40.0
    merged_tokens: int = Field(13, ge=0, le=MAX_MERGED_TOKENS)  # in each layer

    @property
    def edition(self) -> str:
        return f"{super().edition} graph {weights.GRAPH_VERSION}"

    def meter(self, settings: Settings) -> Meter:
        if self.encoder != Embedding().encoder:
            raise ModelError(f"The model needs the encoder {self.encoder}, but this Fracas has {Embedding().encoder}.")
        return _EmbeddingMeter(self, settings)

    def looks(self, stretch: Stretch) -> list[Frame]:
        """The key frame; or, the more the picture changes from still to still, more stills spread evenly."""
        stills = stretch.stills
        small = [_small(stretch.grey(still)) for still in stills]
        travelled = sum(change(before, after) for before, after in pairwise(small))
        count = int(min(1 + travelled / self.grey_levels_per_look, self.max_looks, len(stills)))
        if count == 1:
            return [stretch.key_frame]
        return [stills[int((look + 0.5) * len(stills) / count)] for look in range(count)]


def _small(picture: np.ndarray) -> np.ndarray:
    return cv2.resize(picture, COMPARISON_SIZE, interpolation=cv2.INTER_AREA)


class _EmbeddingMeter(Meter):
    """The encoder runs on its own threads, beside decoding."""

    def __init__(self, signal: Embedding, settings: Settings) -> None:
        super().__init__()
        self._signal = signal
        self._tower = picture_tower(settings)
        self._pool = ThreadPoolExecutor(settings.threads, thread_name_prefix="encoder")
        self._backlog = 3 * signal.max_looks * (settings.threads - 1)
        self._pending: deque[tuple[tuple[float, float], Future[np.ndarray]]] = deque()
        self._last: tuple[np.ndarray, Future[np.ndarray]] | None = None

    def see(self, stretch: Stretch) -> None:
        if stretch.starts_shot:
            self._last = None
        looks = self._signal.looks(stretch)
        spans = pairwise(np.linspace(stretch.start, stretch.end, len(looks) + 1).tolist())
        for span, still in zip(spans, looks, strict=True):
            self._pending.append((span, self._embed(stretch.picture(still))))
        self._collect(self._backlog)

    def _embed(self, picture: np.ndarray) -> Future[np.ndarray]:
        small = _small(picture)
        if not self._last or cv2.absdiff(small, self._last[0]).max() > self._signal.unchanged_grey_levels:
            self._last = small, self._pool.submit(self._tower.embed_picture, picture, self._signal.merged_tokens)
        return self._last[1]

    def _collect(self, leave: int) -> None:
        while len(self._pending) > leave:
            span, embedding = self._pending.popleft()
            self.keep([span], [(np.round(embedding.result() * STEPS_PER_UNIT) / STEPS_PER_UNIT).astype(np.float16)])

    def finish(self) -> Series:
        self._collect(0)
        return super().finish()

    def close(self) -> None:
        self._pool.shutdown(cancel_futures=True)
