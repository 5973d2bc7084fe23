import os
import struct

import av
import numpy as np
import pytest

import fracas
import media
from fracas import errors
from media import read


def ten_seconds(path):
    options = {"movflags": "faststart"} if path.suffix == ".mp4" else None
    return media.write(path, media.take(1, 5, 2) + media.take(2, 5, 2), media.tone(10), options=options)


@pytest.mark.parametrize("suffix", [".mp4", ".mkv", ".ts", ".avi", ".flv", ".wmv", ".webm"])
def test_a_whole_file_has_no_gaps_and_all_its_sound(tmp_path, suffix):
    timeline, sound, _ = read(ten_seconds(tmp_path / f"a{suffix}"))
    assert timeline.gaps == []
    assert timeline.duration == pytest.approx(10, abs=0.15)
    assert len(sound) / 16_000 == pytest.approx(10, abs=0.15)
    assert [shot.start for shot in timeline.shots] == pytest.approx([0, 5], abs=0.1)


@pytest.mark.parametrize("suffix", [".mp4", ".mkv", ".avi", ".flv", ".wmv", ".webm"])
def test_a_file_cut_short_is_never_complete(tmp_path, suffix):
    report = fracas.analyze(media.damaged(ten_seconds(tmp_path / f"a{suffix}"), tmp_path / "cut", 0.5), "mm2013")
    assert not report.summary.complete
    assert report.summary.level in ("unknown", "high")
    assert report.gaps[-1].start == pytest.approx(5, abs=1)
    assert report.gaps[-1].end == report.video.duration
    assert max(shot.end for shot in report.shots) <= report.gaps[-1].start


@pytest.mark.parametrize("suffix", [".mp4", ".mkv", ".ts", ".avi", ".flv"])
@pytest.mark.parametrize("zeroed", [(0.3, 0.55), (0.6, 1.0)])
def test_zeroed_bytes_leave_a_gap_that_no_shot_covers(tmp_path, suffix, zeroed):
    timeline, _, _ = read(media.damaged(ten_seconds(tmp_path / f"a{suffix}"), tmp_path / "holed", *zeroed))
    lost = [gap for gap in timeline.gaps if "sound" not in gap.reason]
    assert lost
    assert not any(shot.start < gap.end and gap.start < shot.end for shot in timeline.shots for gap in lost)


@pytest.mark.parametrize("suffix", [".mp4", ".mkv", ".ts", ".avi", ".webm"])
def test_random_damage_gives_honest_gaps_or_a_refusal(tmp_path, suffix):
    whole, random = ten_seconds(tmp_path / f"a{suffix}").read_bytes(), np.random.default_rng(0)
    for _ in range(int(os.environ.get("FRACAS_TEST_DAMAGES", 15))):
        data = bytearray(whole)
        for _ in range(random.integers(1, 4)):
            start, size = random.integers(len(data)), int(10 ** random.uniform(0, 4.8))
            data[start : start + size] = random.bytes(len(data[start : start + size]))
        (tmp_path / "damaged").write_bytes(data)
        try:
            report = fracas.analyze(media.settled(tmp_path / "damaged"), "mm2013")
        except errors.MediaError:
            continue
        assert not report.summary.complete or sum(shot.end - shot.start for shot in report.shots) > 9


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("a.mp4", {"movflags": "frag_keyframe+empty_moov"}),
        ("a.mp4", {"movflags": "frag_keyframe+empty_moov+dash+global_sidx"}),
        ("a.mkv", {"live": "1"}),
    ],
)
def test_streamed_files_without_a_whole_index_are_checked_too(tmp_path, name, options):
    path = media.write(tmp_path / name, media.take(1, 10, 2), options=options)
    assert read(path)[0].gaps == []
    for damage in ((0.5,), (0.4, 1.0), (0.4, 0.6)):
        assert read(media.damaged(path, tmp_path / "damaged", *damage))[0].gaps


def test_a_lost_key_frame_spoils_all_up_to_the_next(tmp_path):
    path = media.write(tmp_path / "a.mp4", media.take(1, 12, 2), gop=100)
    with av.open(str(path)) as container:
        start, size = [(packet.pos, packet.size) for packet in container.demux() if packet.is_keyframe][1]
    data = path.read_bytes()
    path.write_bytes(data[:start] + bytes(size) + data[start + size :])
    assert [(gap.start, gap.end) for gap in read(path)[0].gaps] == [pytest.approx((4, 8), abs=0.1)]


def test_a_broadcast_whose_picture_moves_to_another_stream_is_incomplete(tmp_path):
    def part(name, number):
        def renumber(stream):
            stream.id = number

        return media.write(tmp_path / name, media.take(1, 8), media.tone(8), prepare=renumber).read_bytes()

    (tmp_path / "joined.ts").write_bytes(part("a.ts", 0x200) + part("b.ts", 0x300))
    assert sum(gap.end - gap.start for gap in read(tmp_path / "joined.ts")[0].gaps) == pytest.approx(8, abs=0.6)


def test_joined_recordings_run_on(tmp_path):
    part = media.write(tmp_path / "a.ts", media.take(1, 3), media.tone(3)).read_bytes()
    (tmp_path / "joined.ts").write_bytes(part * 2)
    timeline, sound, _ = read(tmp_path / "joined.ts")
    assert timeline.duration == pytest.approx(6, abs=0.2)
    assert len(sound) / 16_000 == pytest.approx(6, abs=0.2)


def test_rotation_is_applied(tmp_path):
    frame = np.full((112, 192, 3), 60, np.uint8)
    frame[:, 96:] = 220
    path = media.write(tmp_path / "a.mp4", [frame] * 10, prepare=lambda stream: stream.set_display_rotation(90))
    timeline, _, (picture,) = read(path)
    assert (timeline.width, timeline.height) == (112, 192)
    assert picture[:40].mean() > 200  # a quarter turn anticlockwise puts the right side on top


@pytest.mark.parametrize("ringing", [0, 14])
def test_black_bars_are_cropped(tmp_path, ringing):
    spilled = (np.pad(frame, ((3, 3), (0, 0), (0, 0)), constant_values=ringing) for frame in media.take(1, 1))
    frames = [np.pad(frame, ((21, 21), (0, 0), (0, 0))) for frame in spilled]
    _, _, (picture,) = read(media.write(tmp_path / "a.mp4", frames))
    assert picture.shape[0] == pytest.approx(112, abs=4)
    assert picture.mean(axis=(1, 2)).min() > 40


def test_what_is_no_video_is_refused_with_its_cause(tmp_path, clip):
    (tmp_path / "empty.mp4").touch()
    (tmp_path / "text.mp4").write_text("This is not a film.\n" * 100)
    (tmp_path / "list.mp4").write_text(f"#EXTM3U\n#EXT-X-TARGETDURATION:8\n#EXTINF:8,\n{clip}\n#EXT-X-ENDLIST\n")
    (tmp_path / "concat.mp4").write_text("ffconcat version 1.0\nfile clip.mp4\n")
    (tmp_path / "clip.mp4").write_bytes(clip.read_bytes())
    media.write(tmp_path / "sound.mp4", sound=media.tone(1))
    keys = {"encryption_scheme": "cenc-aes-ctr", "encryption_key": "1" * 32, "encryption_kid": "2" * 32}
    media.write(tmp_path / "locked.mp4", media.take(1, 1), options=keys)
    expected = {
        "empty": errors.EmptyFileError,
        "text": errors.NotVideoError,
        "list": errors.NotVideoError,
        "concat": errors.NotVideoError,
        "sound": errors.NoPictureError,
        "locked": errors.EncryptedError,
        "absent": errors.UnreadableFileError,
    }
    for name, error in expected.items():
        with pytest.raises(error):
            read(tmp_path / f"{name}.mp4")


def test_limits_go_by_the_content_not_the_header(tmp_path, clip):
    with pytest.raises(errors.TooLargeError, match="192x112"):
        read(clip, max_pixels=10_000)

    data = media.write(tmp_path / "a.mkv", media.take(1, 2)).read_bytes()
    (tmp_path / "boast.mkv").write_bytes(data.replace(struct.pack(">d", 2000), struct.pack(">d", 1e9)))
    with av.open(str(tmp_path / "boast.mkv")) as container:
        assert container.duration > 1e11
    timeline, _, _ = read(tmp_path / "boast.mkv")
    assert (timeline.duration, timeline.gaps) == (2, [])
