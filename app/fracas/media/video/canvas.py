"""The film within a frame that shows it on a plain canvas, as social media do, and its brightness."""

from dataclasses import dataclass

import cv2
import numpy as np

from fracas.media.video.frames import Frame

SAMPLED_FRAMES = 5
PLAIN_GREY_LEVELS = 5
MIN_MARGIN = 2  # pixels of the grey frame
MIN_FILM_SIDE = 12
MIN_FILLED, MAX_CAPTIONED, MAX_MOVING = 0.6, 0.12, 0.01  # shares of a line of the film; of the canvas; of the canvas
MIN_FILM_SHARE, MAX_FILM_SHARE = 0.08, 0.8  # of the frame
BLACK = 16
DARK_PEAK, LIFTED_PEAK, MAX_GAIN = 70, 170, 6.0  # grey levels above black
PEAK_PERCENTILE = 99


@dataclass(frozen=True)
class Region:
    """Its edges, as shares of the frame's height and width."""

    top: float
    bottom: float
    left: float
    right: float

    def crop(self, image: np.ndarray) -> np.ndarray:
        height, width = image.shape[:2]
        top, left = int(height * self.top), int(width * self.left)
        return image[top : max(round(height * self.bottom), top + 1), left : max(round(width * self.right), left + 1)]


CLEAR_OF_TEXT = Region(0.12, 0.72, 0.05, 0.95)  # subtitles and logos may be bright in a dark copy


def sampled(frames: list[Frame]) -> np.ndarray:
    return np.array([frame.grey for frame in frames[:: max(len(frames) // (SAMPLED_FRAMES - 1), 1)]])


def find_film(greys: np.ndarray) -> Region | None:
    """A solid rectangle beside plain margins. All else must be plain too, but for a caption."""
    margins = greys[:, :MIN_MARGIN], greys[:, -MIN_MARGIN:], greys[..., :MIN_MARGIN], greys[..., -MIN_MARGIN:]
    levels = [float(np.median(each)) for each in margins]
    plain = [
        level
        for level, margin in zip(levels, margins, strict=True)
        if np.mean(np.abs(margin - level) > PLAIN_GREY_LEVELS) <= MAX_CAPTIONED
    ]
    # One plain margin may be the sky, so then most of the frame must be canvas.
    return _rectangle_on(plain[0], greys, MAX_FILM_SHARE if len(plain) > 1 else 0.5) if plain else None


def _rectangle_on(level: float, greys: np.ndarray, max_share: float) -> Region | None:
    filled = (np.abs(greys - level) > PLAIN_GREY_LEVELS).any(axis=0)
    rows = _longest_run(filled.sum(axis=1) >= MIN_FILLED * filled.sum(axis=1).max())
    columns = _longest_run(filled[rows].mean(axis=0) >= MIN_FILLED)
    film, canvas = filled[rows, columns], np.ones_like(filled)
    canvas[max(rows.start - 1, 0) : rows.stop + 1, max(columns.start - 1, 0) : columns.stop + 1] = False
    if min(film.shape) < MIN_FILM_SIDE or not MIN_FILM_SHARE <= film.size / filled.size <= max_share:
        return None
    edges = film[0], film[-1], film[:, 0], film[:, -1]
    if min(map(np.mean, edges)) < MIN_FILLED or filled[canvas].mean() > MAX_CAPTIONED:
        return None
    moving = canvas & (np.ptp(greys, axis=0) > 2 * PLAIN_GREY_LEVELS)
    if moving.sum() > MAX_MOVING * canvas.sum():  # it may be more than a caption, so it stays in view
        moving[rows, columns] = True
        rows, columns = (slice(each.min(), each.max() + 1) for each in np.nonzero(moving))
    height, width = filled.shape
    return Region(rows.start / height, rows.stop / height, columns.start / width, columns.stop / width)


def _longest_run(chosen: np.ndarray) -> slice:
    edges = np.flatnonzero(np.diff(np.r_[0, chosen, 0])).reshape(-1, 2).tolist() or [[0, 1]]
    return slice(*max(edges, key=lambda run: run[1] - run[0]))


def peak_of(greys: list[np.ndarray]) -> float:
    return float(np.percentile([CLEAR_OF_TEXT.crop(each) for each in greys], PEAK_PERCENTILE)) - BLACK


def gain_for(peak: float) -> float:
    """What makes a very dark copy about as bright as a plain one; 1 for any other."""
    return min(LIFTED_PEAK / max(peak, 1), MAX_GAIN) if peak < DARK_PEAK else 1.0


def brightened(image: np.ndarray, gain: float, black: int = 0) -> np.ndarray:
    return image if gain == 1 else cv2.addWeighted(image, gain, image, 0, black * (1 - gain))
