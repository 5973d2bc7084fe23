import numpy as np
import pytest

import media
from fracas.media.reader import read_media
from fracas.settings import Settings


def boundaries(tmp_path, frames):
    looks = []
    path = media.write(tmp_path / "a.mp4", frames)
    timeline = read_media(path, Settings(), on_sound=print, on_stretch=lambda each: looks.append(each.key_frame.time))
    assert all(any(shot.start - 0.001 <= look < shot.end for look in looks) for shot in timeline.shots)
    assert timeline.shots[-1].end == len(frames) / media.RATE
    return [shot.start for shot in timeline.shots[1:]]


def blend(first, second):
    shares = np.linspace(0, 1, len(first))
    return [(a * (1 - share) + b * share).astype(np.uint8) for a, b, share in zip(first, second, shares, strict=True)]


def test_hard_cuts_are_found_to_the_frame(tmp_path):
    frames = (
        media.take(1, 1)
        + media.take(2, 0.2)
        + media.take(3, 6, 3)
        + media.turmoil(4, 1.04, things=3)
        + media.take(5, 1)
    )
    assert boundaries(tmp_path, frames) == [1.0, 1.2, 7.2, 8.24]


@pytest.mark.parametrize("length", [1, 2, 3])
@pytest.mark.parametrize("level", [0, 255])
def test_a_flash_is_no_cut(tmp_path, length, level):
    frames = media.take(1, 4)
    frames[50 : 50 + length] = [np.full_like(frames[0], level)] * length
    assert boundaries(tmp_path, frames) == []


def test_fast_action_is_no_cut(tmp_path):
    picture = media.scenery(1)
    shifts = np.cumsum([0] * 20 + [14] * 20 + [0] * 20 + [-10, 12] * 10)
    assert boundaries(tmp_path, [np.roll(picture, shift, axis=1) for shift in shifts]) == []
    assert boundaries(tmp_path, media.turmoil(2, 6)) == []


@pytest.mark.parametrize("seconds", [0.6, 1, 2])
def test_a_dissolve_is_found_once(tmp_path, seconds):
    count = round(seconds * media.RATE)
    first, second = media.take(1, 2 + seconds, 0.1), media.take(2, 2 + seconds, 0.1)
    (found,) = boundaries(tmp_path, first[:-count] + blend(first[-count:], second[:count]) + second[count:])
    assert 2 <= found <= 2 + seconds


@pytest.mark.parametrize("pause", [0, 30])
def test_a_fade_is_found_once(tmp_path, pause):
    first, second, black = media.take(1, 3), media.take(2, 3), [np.zeros((112, 192, 3), np.uint8)]
    fade = blend(first[50:], black * 25) + black * pause + blend(black * 25, second[:25])
    (found,) = boundaries(tmp_path, first[:50] + fade + second[25:])
    assert 2 <= found <= 4 + pause / media.RATE


@pytest.mark.parametrize("share", [0.25, 0.5, 0.75])
def test_a_cut_with_a_blended_frame_is_found_once(tmp_path, share):
    first, second = media.take(1, 2, 1), media.take(2, 2, 1)
    second[0] = (first[-1] * (1 - share) + second[0] * share).astype(np.uint8)
    assert boundaries(tmp_path, first + second) == [pytest.approx(2, abs=0.05)]


def test_a_cut_on_every_other_frame_stays_bounded(tmp_path):
    frames = [picture for seed in range(100) for picture in [media.scenery(seed)] * 2]
    assert len(boundaries(tmp_path, frames)) <= 100
