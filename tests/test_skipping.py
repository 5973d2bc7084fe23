"""Large pictures are not all decoded. Nothing that matters may be lost by it."""

import subprocess
from shutil import which

import av
import cv2
import numpy as np
import pytest

import fracas
import media
from conftest import require
from fracas.media.decode.reading import FileReading, open_film
from fracas.media.demux.footage import open_footage
from fracas.settings import Settings

SIZE = (1280, 720)
LENGTHS = [25, 18, 31, 16, 21]  # frames; their ends fall on every place between two reference frames
CUTS = np.cumsum(LENGTHS)[:-1] / media.RATE
# A ladder's encoder puts no key frame at a cut.
H264 = ["-c:v", "libx264", "-preset", "veryfast", "-x264-params", "scenecut=0:b-adapt=0"]
HEVC = ["-c:v", "libx265", "-preset", "ultrafast", "-x265-params"]
FORMS = {
    "pyramid.mp4": H264,
    "broadcast.ts": H264,
    "flat.mkv": [*H264, "-b-pyramid", "none", "-bf", "2"],
    "hevc.mp4": [*HEVC, "log-level=error"],
    "layers.mkv": [*HEVC, "log-level=error:temporal-layers=1"],
}


def encode(path, frames, options):
    raw = ["-f", "rawvideo", "-pix_fmt", "rgb24", "-s", "{}x{}".format(*SIZE), "-i", "-"]
    command = [require(which("ffmpeg"), "FFmpeg"), "-v", "error", *raw, "-pix_fmt", "yuv420p", *options, path]
    subprocess.run(command, input=b"".join(frame.tobytes() for frame in frames), check=True)
    return media.settled(path)


@pytest.fixture(scope="module")
def frames():
    grain = np.random.default_rng(0).integers(20, size=(SIZE[1] // 4, SIZE[0] // 4, 1), dtype=np.uint8)
    pictures = (cv2.add(media.scenery(seed, SIZE), np.kron(grain, np.ones((4, 4, 3), np.uint8))) for seed in range(5))
    return [np.roll(each, 2 * step, 1) for each, count in zip(pictures, LENGTHS, strict=True) for step in range(count)]


def decoded_share(path):
    with open_footage(path) as footage, open_film(footage.file, Settings(), None) as (container, tracks):
        stamps = [frame.source.pts for frame in FileReading(footage, container, tracks, Settings()).events()]
    return len(set(stamps)) / len(stamps)


@pytest.mark.parametrize("name", FORMS)
def test_frames_are_skipped_but_no_cut_moves_and_no_gap_opens(tmp_path, frames, name):
    path = encode(tmp_path / name, frames, FORMS[name])
    timeline = media.read(path, threads=1)[0]
    assert 0.5 <= decoded_share(path) < 0.9
    assert [shot.start for shot in timeline.shots[1:]] == pytest.approx(CUTS, abs=1.01 / media.RATE)
    assert (timeline.duration, timeline.gaps) == (len(frames) / media.RATE, [])
    assert media.read(path, threads=4)[0] == timeline


def test_scores_are_those_of_a_copy_that_is_decoded_whole(tmp_path, frames):
    skipped, whole = (encode(tmp_path / f"{count}.mp4", frames, [*H264, "-bf", count]) for count in "30")
    assert decoded_share(whole) == 1
    first, second = ([each.score for each in fracas.analyze(path, "mm2013").windows] for path in (skipped, whole))
    assert first == pytest.approx(second, abs=0.03)


@pytest.mark.parametrize("place", range(50, 54))
def test_a_single_foreign_frame_is_decoded(tmp_path, frames, place):
    path = encode(tmp_path / "a.mp4", [*frames[:place], 255 - frames[0], *frames[place + 1 :]], H264)
    with open_footage(path) as footage, open_film(footage.file, Settings(), None) as (container, tracks):
        greys = [frame.grey for frame in FileReading(footage, container, tracks, Settings()).events()]
    assert cv2.absdiff(greys[place], greys[place - 1]).mean() > 15


def test_a_hole_is_not_taken_for_skipped_frames(tmp_path, frames):
    whole = encode(tmp_path / "whole.mp4", frames, [*H264, "-g", "25"])
    holed = media.remux(tmp_path / "holed.mkv", media.Track(whole, "video", lambda time: not 2 <= time < 3))
    assert [(gap.start, gap.end) for gap in media.read(holed)[0].gaps] == [pytest.approx((2, 3), abs=0.1)]


def test_damage_to_the_frames_that_would_be_skipped_is_found(tmp_path, frames):
    path = encode(tmp_path / "a.mp4", frames, H264)
    data = bytearray(path.read_bytes())
    with av.open(str(path)) as container:
        for packet in container.demux():
            if packet.size > 16 and not data[packet.pos + 4] & 0x60 and not packet.is_keyframe:  # no reference
                data[packet.pos + 6 : packet.pos + 16] = b"\x80" * 10
    path.write_bytes(data)
    assert media.read(media.settled(path))[0].gaps
