"""A film that does not plainly fill its frame, and files that hold more than one view."""

import numpy as np
import pytest

import media
from fracas.media.reader import read_media
from fracas.settings import Settings
from ladders import ffmpeg
from media import Track, read, remux

FILM = media.turmoil(1, 2)


def first_look(path):
    looks = []
    read_media(path, Settings(), on_sound=lambda _: None, on_stretch=lambda s: looks.append(s.picture(s.stills[0])))
    return looks[0]


def on_canvas(frames, colour, top):
    canvases = np.full((len(frames), 400, 192, 3), colour, np.uint8)
    canvases[:, 350:360, 30:160:3] = 128  # a caption
    canvases[:, top : top + 112] = frames
    return list(canvases)


@pytest.mark.parametrize(
    ("colour", "top"), [((255, 255, 255), 140), ((0, 0, 160), 200), ((0, 0, 0), 40), ((255,) * 3, 0)]
)
def test_a_film_on_a_plain_canvas_is_seen_by_itself(tmp_path, colour, top):
    look = first_look(media.write(tmp_path / "a.mp4", on_canvas(FILM, colour, top)))
    assert (look.shape, look.mean()) == (pytest.approx(FILM[0].shape, abs=8), pytest.approx(FILM[0].mean(), abs=8))


def test_what_moves_beside_it_is_never_cropped_away(tmp_path):
    frames = on_canvas(FILM, (255, 255, 255), 40)
    for number, frame in enumerate(frames):
        frame[250:290, 2 * number : 2 * number + 40] = media.scenery(3, (40, 40))
    assert len(first_look(media.write(tmp_path / "a.mp4", frames))) >= 290 - 40


def test_a_dark_copy_with_bright_subtitles_on_a_white_canvas(tmp_path):
    dark = [frame // 5 for frame in FILM]
    for frame in dark:
        frame[92:102, 30:160:2] = 255
    look = first_look(media.write(tmp_path / "a.mp4", on_canvas(dark, (255, 255, 255), 140)))
    assert np.median(look) == pytest.approx(np.median(FILM[0]), rel=0.25)


def test_a_dark_copy_is_brightened_but_a_night_scene_is_not(tmp_path):
    dark, levels = [frame // 5 for frame in FILM], []
    assert first_look(media.write(tmp_path / "a.mp4", dark)).mean() == pytest.approx(FILM[0].mean(), rel=0.25)
    film = media.write(tmp_path / "b.mp4", media.take(2, 2) + dark)
    read_media(
        film, Settings(), on_sound=lambda _: None, on_stretch=lambda s: levels.append(s.picture(s.key_frame).mean())
    )
    assert levels[-1] == pytest.approx(FILM[0].mean() / 5, rel=0.25)


@pytest.mark.parametrize("suffix", [".mp4", ".mkv", ".ts"])
def test_a_second_track_is_a_gap_only_if_it_shows_something_else(clip, calm, tmp_path, suffix):
    ffmpeg("-i", clip, "-vf", "scale=96:56,eq=brightness=0.1", "-r", 30, "-g", 20, copy := tmp_path / "copy.mp4")
    same, other = (
        remux(tmp_path / f"{each.stem}2{suffix}", Track(clip, "video"), Track(each, "video")) for each in (copy, calm)
    )
    assert read(same)[0].gaps == []
    assert [(gap.start, gap.end) for gap in read(other)[0].gaps] == [pytest.approx((0, 8), abs=0.15)]


def test_tagged_360_video_is_a_gap(tiny, tmp_path):
    """As Google's first specification tags an MP4, in a box at the end of its track."""
    tags = {"Spherical": "true", "Stitched": "true", "StitchingSoftware": "x", "ProjectionType": "equirectangular"}
    xml = "".join(f"<GSpherical:{name}>{value}</GSpherical:{name}>" for name, value in tags.items()).encode()
    box = (24 + len(xml)).to_bytes(4) + b"uuid" + bytes.fromhex("ffcc8263f8554a938814587a02521fdd") + xml
    content = bytearray(tiny.read_bytes())
    for name in (b"moov", b"trak"):
        at = content.rindex(name) - 4
        content[at : at + 4] = ((length := int.from_bytes(content[at : at + 4])) + len(box)).to_bytes(4)
    (path := tmp_path / "a.mp4").write_bytes(content[: at + length] + box + content[at + length :])
    assert ["360°" in gap.reason for gap in read(media.settled(path))[0].gaps] == [True]
