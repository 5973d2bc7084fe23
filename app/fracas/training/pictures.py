"""A sample of pictures from the labelled videos."""

from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

import numpy as np

from fracas.media.demux.footage import open_footage
from fracas.media.excerpts import excerpting
from fracas.media.video.frames import ColourConverter, Frame, find_bars
from fracas.settings import Settings
from fracas.signals.measurements import Measurements

PICTURES = 200


def sample_pictures(videos: dict[Path, Measurements], settings: Settings) -> Iterator[np.ndarray]:
    """RGB without black bars, spread evenly over all the stretches."""
    places = [(path, span) for path, measured in videos.items() for span in measured.timeline.stretches]
    chosen = sorted({step * len(places) // PICTURES for step in range(PICTURES) if places})
    converter = ColourConverter()
    for path, own in groupby((places[index] for index in chosen), key=lambda place: place[0]):
        with open_footage(path) as footage, excerpting(footage, videos[path].timeline, settings) as excerpt:
            for _, span in own:
                frames = (each for each in excerpt(span) if isinstance(each, Frame) and each.time >= span.start)
                if frame := next(frames, None):
                    yield find_bars([frame]).crop(converter.to_rgb(frame))
