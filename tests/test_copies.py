"""One film gives one answer, in whatever form a catalogue holds it."""

import av
import cv2
import numpy as np
import pytest

import fracas
import media
from media import read

SIZE = (384, 224)
CUTS = [0, 2.5, 5]


def film():
    """7.5 s at 24 fps: calm, agitated and calm again."""
    return media.take(1, 2.4, 1, SIZE) + media.turmoil(2, 2.4, SIZE) + media.take(3, 2.4, 2, SIZE)


def woven(tops, bottoms):
    frames = [top.copy() for top in tops]
    for frame, bottom in zip(frames, bottoms, strict=True):
        frame[1::2] = bottom[1::2]
    return frames


def repeated(rate):
    frames = film()
    return [frames[index * 24 // rate] for index in range(len(frames) * rate // 24)]


def tagged(**tags):
    def prepare(stream):
        for name, value in tags.items():
            setattr(stream.codec_context, name, value)

    return prepare


def stereo_mode(mode):
    return lambda stream: stream.metadata.update(stereo_mode=mode)


def two_eyes(axis):
    return [np.concatenate([frame, np.roll(frame, 3, axis=1)], axis=axis) for frame in film()]


def frame_packing(stream):
    stream.codec_context.options["x264-params"] = "frame-packing=4"


COPIES = {
    "30 fps": lambda path: media.write(path, repeated(30), rate=30),
    "50 fps": lambda path: media.write(path, repeated(50), rate=50),
    "60 fps": lambda path: media.write(path, repeated(60), rate=60),
    "120 fps": lambda path: media.write(path, repeated(120), rate=120),
    "telecine": lambda path: media.write(path, woven(repeated(60)[::2], repeated(60)[1::2]), rate=30),
    "fields out of step": lambda path: media.write(path, woven(film(), film()[1:] + film()[-1:]), rate=24),
    "side by side": lambda path: media.write(path, two_eyes(1), rate=24, prepare=stereo_mode("left_right")),
    "top and bottom": lambda path: media.write(path, two_eyes(0), rate=24, prepare=frame_packing),
}


def in_order(report):
    return sorted(report.shots, key=lambda shot: shot.index)


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    return in_order(fracas.analyze(media.write(tmp_path_factory.mktemp("plain") / "a.mkv", film(), rate=24)))


@pytest.mark.parametrize("copy", COPIES)
def test_a_copy_has_the_same_shots_and_motion(tmp_path, plain, copy):
    report = fracas.analyze(COPIES[copy](tmp_path / "a.mkv"))
    shots = in_order(report)
    assert report.summary.complete
    assert [shot.start for shot in shots] == pytest.approx(CUTS, abs=0.05)
    assert [shot.cues["motion"] for shot in shots] == pytest.approx([shot.cues["motion"] for shot in plain], abs=0.1)
    assert np.mean([abs(a.score - b.score) for a, b in zip(plain, shots, strict=True)]) < 0.1


@pytest.mark.parametrize("copy", ["telecine", "fields out of step", "side by side", "top and bottom"])
def test_a_still_shows_one_eye_at_one_moment(tmp_path, copy):
    for picture in read(COPIES[copy](tmp_path / "a.mkv"))[2]:
        assert min(np.abs(cv2.resize(picture, SIZE) - frame.astype(int)).mean() for frame in film()) < 5
        assert cv2.absdiff(picture[1:], picture[:-1]).mean() < 0.85 * cv2.absdiff(picture[2:], picture[:-2]).mean()


def test_halves_that_differ_are_both_seen_whatever_the_tag(tmp_path):
    frames = [np.hstack(pair) for pair in zip(media.take(1, 2), media.take(2, 2), strict=True)]
    _, _, (picture,) = read(media.write(tmp_path / "a.mkv", frames, prepare=stereo_mode("left_right")))
    assert picture.shape == frames[0].shape


def yuv_still(path, rgb, matrix, **tags):
    planes = np.array(matrix) @ (rgb.reshape(-1, 3).T / 255)
    chroma_levels = 219 if tags.get("colorspace") == 8 else 224
    codes = planes * np.array([[219], [chroma_levels], [chroma_levels]]) + np.array([[16], [128], [128]])
    frame = av.VideoFrame.from_ndarray(codes.round().astype(np.uint8).reshape(3, *rgb.shape[:2]), "yuv444p")
    _, _, (picture,) = read(media.write(path, [frame], pix_fmt="yuv444p", prepare=tagged(**tags)))
    return picture


def luma_matrix(red, blue):
    luma = np.array([red, 1 - red - blue, blue])
    return [luma, ([0, 0, 1] - luma) / (2 - 2 * blue), ([1, 0, 0] - luma) / (2 - 2 * red)]


BT601, BT709, BT2020 = luma_matrix(0.299, 0.114), luma_matrix(0.2126, 0.0722), luma_matrix(0.2627, 0.0593)
YCGCO = [[0.25, 0.5, 0.25], [-0.25, 0.5, -0.25], [0.5, 0, -0.5]]
BLOOD = (170, 30, 40)


@pytest.mark.parametrize(
    ("size", "matrix", "code"),
    [
        ((720, 576), BT601, 2),
        ((1280, 536), BT709, 2),
        ((1280, 720), BT601, 6),
        ((320, 180), BT709, 1),
        ((320, 180), BT2020, 9),
        ((320, 180), YCGCO, 8),
        ((2560, 1440), YCGCO, 8),
    ],
    ids=["untagged SD", "untagged HD", "BT.601 HD", "BT.709 SD", "BT.2020", "YCgCo", "large YCgCo"],
)
def test_colours_come_out_right(tmp_path, size, matrix, code):
    picture = yuv_still(tmp_path / "a.mkv", np.full((*size[::-1], 3), BLOOD), matrix, colorspace=code)
    assert picture.mean(axis=(0, 1)) == pytest.approx(BLOOD, abs=3)


@pytest.mark.parametrize("code", [0, 3, 4, 5, 7, 10, 11, 12, 13, 14])
def test_every_other_matrix_is_read(tmp_path, code):
    frames = [media.as_frame(frame).reformat(format="yuv420p") for frame in media.take(1, 1)]
    _, _, (picture,) = read(media.write(tmp_path / "a.mkv", frames, prepare=tagged(colorspace=code)))
    assert picture.mean() == pytest.approx(media.scenery(1).mean(), abs=10)


def pq(light):
    root = (light * 203 / 10_000) ** 0.1593017578125
    return ((0.8359375 + 18.8515625 * root) / (1 + 18.6875 * root)) ** 78.84375


def hlg(light):
    scene = (light * 0.203) ** (1 / 1.2)
    return np.where(
        scene < 1 / 12, np.sqrt(3 * scene), 0.17883277 * np.log(np.abs(12 * scene - 0.28466892)) + 0.55991073
    )


@pytest.mark.parametrize(("transfer", "curve"), [(16, pq), (18, hlg)], ids=["PQ", "HLG"])
def test_hdr_looks_and_moves_like_ordinary_video(tmp_path, plain, transfer, curve):
    to_bt2020 = np.array([[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.088, 0.8956]])
    signals = ((curve((frame / 255) ** 2.4 @ to_bt2020.T) * 65535).astype(np.uint16) for frame in film())
    frames = [
        av.VideoFrame.from_ndarray(signal, "rgb48le").reformat(format="yuv420p10le", dst_colorspace="BT2020")
        for signal in signals
    ]
    tags = tagged(color_trc=transfer, colorspace=9, color_primaries=9)
    path = media.write(tmp_path / "a.mkv", frames, rate=24, pix_fmt="yuv420p10le", prepare=tags)
    assert min(np.abs(read(path)[2][0] - frame.astype(int)).mean() for frame in film()) < 5
    motion = [shot.cues["motion"] for shot in in_order(fracas.analyze(path))]
    assert motion == pytest.approx([shot.cues["motion"] for shot in plain], abs=0.1)
