"""What a job keeps of its video, besides the report."""

import hashlib
from pathlib import Path

from fracas.analysis.report import Report
from fracas.analysis.thumbnails import Thumbnails
from fracas.media.adaptive.ladder import Ladder
from fracas.media.demux.footage import Footage
from fracas.media.video.stretches import Stretch
from fracas.previews.making import PreviewMaker
from fracas.settings import Settings
from fracas.signals.likeness import Likeness
from fracas.signals.measurements import Measurements, save_measurements
from fracas.signals.sound_likeness import SoundLikeness


class Artefacts:
    signals = (Likeness(), SoundLikeness())  # measured besides the model's

    def __init__(self, folder: Path, settings: Settings, *, with_clips: bool) -> None:
        self._folder, self._thumbnails = folder, Thumbnails()
        with_clips &= settings.previews == "clips"
        self._previews = None if settings.previews == "none" else PreviewMaker(settings, with_clips=with_clips)

    def see(self, stretch: Stretch) -> None:
        self._thumbnails.see(stretch)
        if self._previews:
            self._previews.stills.see(stretch)

    def save(self, video: Footage | Ladder, measured: Measurements, report: Report) -> str:
        """Returns a digest of the picture."""
        likeness = [signal.name for signal in self.signals]
        save_measurements(measured.only(set(measured.series) - set(likeness)), self._folder / "measurements.zip")
        save_measurements(measured.only(likeness), self._folder / "likeness.zip")
        self._thumbnails.save(report, self._folder / "thumbnails.zip")
        if self._previews:
            self._previews.save(video, measured.timeline, report, self._folder / "previews.zip")
        return hashlib.sha256(measured.series[Likeness.name].rows.data).hexdigest()
