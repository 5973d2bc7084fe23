"""Running signals over a file: the one way that training, the command line and the service get features."""

import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import cv2
from threadpoolctl import threadpool_limits

from fracas.cues.base import Signal, Track
from fracas.media.reader import read_media
from fracas.media.sound import SoundChunk
from fracas.media.stretches import Stretch
from fracas.media.timeline import Timeline
from fracas.settings import Settings


@dataclass(frozen=True)
class Features:
    timeline: Timeline
    tracks: Mapping[str, Track]  # by signal name
    stage_seconds: Mapping[str, float] = field(default_factory=dict)  # what the pass spent on, or waiting for, each


def extract(
    path: Path,
    kinds: Iterable[type[Signal]],
    settings: Settings,
    *,
    on_stretch: Callable[[Stretch], None] = lambda _: None,
    on_progress: Callable[[float], None] = lambda _: None,
    allow_sound_only: bool = False,
) -> Features:
    signals = [kind(settings) for kind in kinds]
    seconds = {signal.name: 0.0 for signal in signals}
    started = time.perf_counter()

    @contextmanager
    def timed(signal: Signal) -> Iterator[None]:
        before = time.perf_counter()
        yield
        seconds[signal.name] += time.perf_counter() - before

    def hear(chunk: SoundChunk) -> None:
        for signal in signals:
            with timed(signal):
                signal.hear(chunk)

    def see(stretch: Stretch) -> None:
        for signal in signals:
            with timed(signal):
                signal.see(stretch)
        on_stretch(stretch)

    # The arrays here are too small to gain from threads; the cores go to the decoder and the encoder.
    with threadpool_limits(1), ExitStack() as cleanup:
        cleanup.callback(cv2.setNumThreads, cv2.getNumThreads())
        cv2.setNumThreads(1)
        for signal in signals:
            cleanup.callback(signal.close)
        timeline = read_media(
            path, settings, on_sound=hear, on_stretch=see, on_progress=on_progress, allow_sound_only=allow_sound_only
        )
        tracks = {}
        for signal in signals:
            with timed(signal):
                tracks[signal.name] = signal.finish()
    return Features(timeline, tracks, {"decoding": time.perf_counter() - started - sum(seconds.values()), **seconds})
