"""Running signals over a video: the one way that training, the command line and the service measure it."""

import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

import cv2
from threadpoolctl import threadpool_limits

from fracas.media.audio.mixer import SoundChunk
from fracas.media.demux.footage import Expectations
from fracas.media.reader import Video, read_media
from fracas.media.video.stretches import Stretch
from fracas.settings import Settings
from fracas.signals.base import Signal
from fracas.signals.measurements import Measurements


def measure(
    video: Video,
    signals: list[Signal],
    settings: Settings,
    *,
    on_stretch: Callable[[Stretch], None] = lambda _: None,
    on_progress: Callable[[float], None] = lambda _: None,
    expectations: Expectations = Expectations(),
    allow_sound_only: bool = False,
) -> Measurements:
    meters = {signal.name: signal.meter(settings) for signal in signals}
    seconds = dict.fromkeys(meters, 0.0)
    started = time.perf_counter()

    @contextmanager
    def timed(name: str) -> Iterator[None]:
        before = time.perf_counter()
        yield
        seconds[name] += time.perf_counter() - before

    def hear(chunk: SoundChunk) -> None:
        for name, meter in meters.items():
            with timed(name):
                meter.hear(chunk)

    def see(stretch: Stretch) -> None:
        for name, meter in meters.items():
            with timed(name):
                meter.see(stretch)
        on_stretch(stretch)

    # The arrays here are too small to gain from threads; the cores go to the decoder and the encoder.
    with threadpool_limits(1), ExitStack() as cleanup:
        cleanup.callback(cv2.setNumThreads, cv2.getNumThreads())
        cv2.setNumThreads(1)
        for meter in meters.values():
            cleanup.callback(meter.close)
        timeline = read_media(
            video,
            settings,
            on_sound=hear,
            on_stretch=see,
            on_progress=on_progress,
            expectations=expectations,
            allow_sound_only=allow_sound_only,
        )
        series = {}
        for name, meter in meters.items():
            with timed(name):
                series[name] = meter.finish()
    seconds = {"decoding": time.perf_counter() - started - sum(seconds.values()), **seconds}
    return Measurements(timeline, series, {signal.name: signal.edition for signal in signals}, stage_seconds=seconds)
