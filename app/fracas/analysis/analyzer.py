"""A loaded model, ready for videos."""

from collections.abc import Callable, Sequence

from fracas.media.demux.footage import Expectations
from fracas.media.reader import Video
from fracas.media.video.stretches import Stretch
from fracas.model.model import Model
from fracas.settings import Settings
from fracas.signals.base import Signal
from fracas.signals.measurements import Measurements
from fracas.signals.measuring import measure


class Analyzer:
    def __init__(self, model: Model, settings: Settings) -> None:
        self.model = model
        self.settings = settings
        for signal in model.recipe.used_signals:
            signal.meter(settings).close()  # so that a missing encoder stops start-up, not the first video

    def measure(
        self,
        video: Video,
        *,
        on_progress: Callable[[float], None] = lambda _: None,
        on_stretch: Callable[[Stretch], None] = lambda _: None,
        expectations: Expectations = Expectations(),
        also: Sequence[Signal] = (),
    ) -> Measurements:
        signals = [*self.model.recipe.used_signals, *also]
        return measure(
            video, signals, self.settings, on_stretch=on_stretch, on_progress=on_progress, expectations=expectations
        )
