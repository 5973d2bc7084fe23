"""Shots handed on in pieces of about two seconds, so that a long take is never held in memory."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fracas.media.video.canvas import BLACK, Region, brightened, find_film, gain_for, peak_of, sampled
from fracas.media.video.flow import Movement, measure_movements
from fracas.media.video.frames import COLOUR_SIZE, Bars, ColourConverter, Frame, find_bars, lighten

STRETCH_SECONDS = 2.0
MAX_STRETCH_SECONDS = 2.8
STILL_SECONDS = 0.25
MAX_REGION_SHARE = 0.8  # of what the bars leave
MIN_PEAK_SECONDS, MIN_PEAK_SPREAD = 0.7, 2.0  # a flash or a blank opening says nothing of the copy
REMEMBERED_PEAKS = 30  # stretches, so that a night scene is not taken for a dark copy
STILL_SLACK_SECONDS = 0.022  # half a frame


@dataclass
class Stretch:
    start: float
    end: float
    frames: list[Frame]  # never empty, never across a cut
    starts_shot: bool
    converter: ColourConverter
    aspect: float = 1.0  # width over height as displayed, bars included
    earlier_peak: float = 0.0  # the brightest that the film has been of late

    @cached_property
    def bars(self) -> Bars:
        return find_bars(self.frames)

    @cached_property
    def film(self) -> Bars | Region:
        """The part of the frame that is analysed. Whichever leaves less of it, since bars are a canvas too."""
        region, frame = find_film(sampled(self.frames)), self.frames[0].grey
        return (
            region if region and region.crop(frame).size < MAX_REGION_SHARE * self.bars.crop(frame).size else self.bars
        )

    @cached_property
    def peak(self) -> float:
        return peak_of([self.film.crop(grey) for grey in sampled(self.frames)])

    @property
    def gain(self) -> float:
        return gain_for(max(self.peak, self.earlier_peak))

    @cached_property
    def stills(self) -> list[Frame]:
        """The frames that can be had in colour: about four a second."""
        return [frame for frame in self.frames if frame.source is not None]

    @cached_property
    def key_frame(self) -> Frame:
        """The still nearest the middle, passing over those that a fade or a flash leaves nearly blank."""
        clearest = max(frame.spread for frame in self.stills)
        clear = [frame for frame in self.stills if frame.spread >= clearest / 2]
        return min(clear, key=lambda frame: abs(frame.time - (self.start + self.end) / 2))

    @cached_property
    def uncropped_key_picture(self) -> np.ndarray:
        return self.converter.to_rgb(self.key_frame)

    @property
    def key_picture(self) -> np.ndarray:
        return self.bars.crop(self.uncropped_key_picture)

    @cached_property
    def movements(self) -> list[Movement]:
        return measure_movements([(frame.time, self.grey(frame)) for frame in self.frames])

    def grey(self, frame: Frame) -> np.ndarray:
        """The film alone, at an ordinary brightness."""
        return brightened(self.film.crop(frame.grey), self.gain, BLACK)

    def picture(self, still: Frame) -> np.ndarray:
        """The same as (height, width, 3) RGB."""
        if isinstance(self.film, Region):
            rgb = self.converter.to_rgb(still, 2 * COLOUR_SIZE)
        else:
            rgb = self.uncropped_key_picture if still is self.key_frame else self.converter.to_rgb(still)
        return brightened(self.film.crop(rgb), self.gain)


def keep_stills(frames: Iterable[Frame]) -> Iterator[Frame]:
    """Let go of all decoded pictures but a few a second. They count from each cut, to be the same in every copy."""
    due = -np.inf
    for frame in frames:
        if frame.source is not None and (frame.starts_shot or frame.time >= due - STILL_SLACK_SECONDS):
            in_step = not frame.starts_shot and frame.time - due < STILL_SECONDS / 2
            frame.source, due = lighten(frame.source), (due if in_step else frame.time) + STILL_SECONDS
        else:
            frame.source = None
        yield frame


def with_earlier_peaks(stretches: Iterable[Stretch]) -> Iterator[Stretch]:
    peaks: deque[float] = deque(maxlen=REMEMBERED_PEAKS)
    for stretch in stretches:
        stretch.earlier_peak = max(peaks, default=0.0)
        if (
            stretch.end - stretch.start >= MIN_PEAK_SECONDS
            and max(each.spread for each in stretch.frames) > MIN_PEAK_SPREAD
        ):
            peaks.append(stretch.peak)
        yield stretch


def into_stretches(frames: Iterable[Frame]) -> Iterator[Stretch]:
    """The last stretch ends at its last frame's start; the reader knows how long that frame lasts."""
    converter = ColourConverter()
    held: list[Frame] = []
    new_shot, cut_due = True, False
    for frame in frames:
        cut_due = bool(held) and (cut_due or frame.starts_shot)
        if cut_due and frame.source is not None:  # hard cuts always have a still; gradual ones wait for the next
            yield Stretch(held[0].time, frame.time, held, new_shot, converter)
            held, new_shot, cut_due = [], True, False
        held.append(frame)
        if frame.time - held[0].time > MAX_STRETCH_SECONDS:
            stills = [index for index, still in enumerate(held) if index and still.source is not None]
            split = min(stills, key=lambda index: abs(held[index].time - held[0].time - STRETCH_SECONDS))
            yield Stretch(held[0].time, held[split].time, held[:split], new_shot, converter)
            held, new_shot = held[split:], False
    if held:
        yield Stretch(held[0].time, held[-1].time, held, new_shot, converter)
