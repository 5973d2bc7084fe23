"""Picture or sound that was not seen is a gap; a picture that is merely held is not."""

import os
import shutil

import av
import numpy as np
import pytest
from PIL import Image

import fracas
import media
from fracas.media.reader import read_media
from fracas.settings import Settings
from media import read, remux

CONTAINERS = [".mp4", ".mkv", ".ts", ".mov", ".flv"]


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """12 s of steady motion with a key frame every second."""
    path = tmp_path_factory.mktemp("source") / "a.mp4"
    return media.write(path, media.take(1, 6, 2) + media.take(2, 6, 2), media.tone(12), gop=25)


@pytest.fixture(scope="module")
def hevc_broadcast(source):
    """Its decoder takes most damage for picture, so only the container can tell."""
    path = source.with_name("hevc.ts")
    with av.open(str(path), "w") as container:
        settings = {"preset": "ultrafast", "x265-params": "log-level=error:keyint=25:open-gop=0:scenecut=0:info=0"}
        stream = container.add_stream("libx265", rate=media.RATE, options=settings)
        stream.width, stream.height = media.SIZE
        for frame in [*map(media.as_frame, media.take(1, 5, 2)), None]:
            container.mux(stream.encode(frame))
    return path


def gaps(path):
    return [(gap.start, gap.end) for gap in read(path)[0].gaps]


def near(*spans):
    return [pytest.approx(span, abs=0.15) for span in spans]


def outside(start, end):
    return lambda time: not start <= time < end


@pytest.mark.parametrize("suffix", CONTAINERS)
@pytest.mark.parametrize("with_sound", [False, True])
def test_picture_missing_from_the_middle(tmp_path, source, suffix, with_sound):
    tracks = [media.Track(source, "video", keep=outside(4, 8)), *([media.Track(source, "audio")] if with_sound else [])]
    assert gaps(remux(tmp_path / f"a{suffix}", *tracks)) == near((4, 8))


def test_missing_fragments(tmp_path, source):
    options = {"movflags": "frag_keyframe+empty_moov+default_base_moof"}
    head, *fragments = (
        remux(tmp_path / "a.mp4", media.Track(source, "video"), options=options).read_bytes().split(b"moof")
    )
    fragments[3] = fragments[3][:-4] + fragments[7][-4:]  # a box's length comes before its name
    (tmp_path / "a.mp4").write_bytes(b"moof".join([head, *fragments[:4], *fragments[8:]]))
    assert gaps(tmp_path / "a.mp4") == near((4, 8))


@pytest.mark.parametrize(
    ("keep", "gap"),
    [
        (outside(4, 99), (4, 12)),
        (outside(0, 4), (0, 4)),
        (outside(0.02, 4), (0, 4)),
        (outside(4.3, 7.5), (4.3, 8)),
        (outside(4.2, 4.4), (4.2, 5)),
        (lambda time: not 4 <= time < 9 or abs(time - round(time)) < 0.01, (4, 9)),
        (lambda time: time < 3 or abs(time - round(time)) < 0.01, (3, 11)),
    ],
    ids=[
        "ends early",
        "starts late",
        "one frame first",
        "resumes smeared",
        "a short hole smears",
        "key frames only",
        "mostly key frames",
    ],
)
def test_picture_missing_beside_sound(tmp_path, source, keep, gap):
    found = gaps(remux(tmp_path / "a.mkv", media.Track(source, "video", keep=keep), media.Track(source, "audio")))
    assert [(found[0][0], found[-1][1])] == near(gap)
    assert sum(end - start for start, end in found) > gap[1] - gap[0] - 0.35


@pytest.mark.parametrize("kind", ["video", "audio"])
def test_small_holes_add_up(tmp_path, source, kind):
    def holed(keep):
        tracks = (media.Track(source, each, keep=keep if each == kind else None) for each in ("video", "audio"))
        return gaps(remux(tmp_path / "a.mkv", *tracks))

    assert holed(outside(4.8, 5)) == []
    assert sum(end - start for start, end in holed(lambda time: time % 1 < 0.79)) > 2


def test_sound_that_mostly_fails_to_decode(tmp_path, source):
    data = bytearray(source.read_bytes())
    with av.open(str(source)) as container:
        for number, packet in enumerate(packet for packet in container.demux(audio=0) if packet.size):
            if number > 50 and number % 10 < 6:
                data[packet.pos : packet.pos + packet.size] = b"\xff\0" * (packet.size // 2) + bytes(packet.size % 2)
    (tmp_path / "a.mp4").write_bytes(data)
    assert gaps(tmp_path / "a.mp4") == near((1.1, 11.95))


@pytest.mark.parametrize("filler", [b"\0", b"\xff"])
def test_a_damaged_frame_spoils_all_up_to_the_next_key_frame(tmp_path, source, filler):
    data = bytearray(source.read_bytes())
    with av.open(str(source)) as container:
        packet = [packet for packet in container.demux(video=0) if packet.is_keyframe][4]
    data[packet.pos + 100 : packet.pos + 2000] = filler * 1900
    (tmp_path / "a.mp4").write_bytes(data)
    assert gaps(tmp_path / "a.mp4") == near((4, 5))


@pytest.mark.parametrize("share", [0.1, 0.3, 0.5, 0.7, 0.9])
def test_a_transport_packet_lost_from_a_key_frame_spoils_all_up_to_the_next(tmp_path, hevc_broadcast, share):
    with av.open(str(hevc_broadcast)) as container:
        key = [packet for packet in container.demux(video=0) if packet.is_keyframe][2]
    data, lost = hevc_broadcast.read_bytes(), key.pos + 188 * int(share * key.size / 188)
    (tmp_path / "a.ts").write_bytes(data[:lost] + data[lost + 188 :])
    assert [end for _, end in gaps(media.settled(tmp_path / "a.ts"))] == [pytest.approx(3, abs=0.15)]


@pytest.mark.parametrize("overlap", [0.04, 0.08, 0.2])
def test_broadcasts_joined_with_clocks_that_overlap_are_whole(tmp_path, source, overlap):
    parts = [
        remux(tmp_path / "part.ts", media.Track(source, "video", shift=shift)).read_bytes()
        for shift in (0, 12 - overlap)
    ]
    (tmp_path / "a.ts").write_bytes(b"".join(parts))
    assert gaps(media.settled(tmp_path / "a.ts")) == []


def test_an_index_that_points_past_the_file(tmp_path, source):
    data = bytearray(source.read_bytes())
    data[data.rindex(b"stsz") + 16 + 4 * 200] = 0x10  # the sound's 201st packet
    (tmp_path / "a.mp4").write_bytes(data)
    assert gaps(tmp_path / "a.mp4")[-1][1] == pytest.approx(12, abs=0.1)


def pointer(seconds, start):
    frames = media.take(7, seconds, 0)
    for index, frame in enumerate(frames):
        frame[50:54, start + index : start + index + 4] = 255
    return frames


def bursts(*runs, pause=6):
    """Frames and their times: each run at the full rate, then a pause."""
    starts = np.cumsum([0] + [len(run) / media.RATE + pause for run in runs])
    times = [start + index / media.RATE for start, run in zip(starts, runs, strict=False) for index in range(len(run))]
    return [frame for run in runs for frame in run], times


SCROLLING = media.take(1, 3, 2)
HELD = {
    "slides": bursts(*([media.scenery(seed)] for seed in range(4))),
    "a pointer": bursts(pointer(1.2, 40), pointer(1.2, 70)),
    "windows": bursts(pointer(1, 40), media.take(2, 0.2, 0), pointer(1, 90)),
    "scrolling": bursts(SCROLLING[:25], SCROLLING[25:50], SCROLLING[50:]),
}


@pytest.mark.parametrize("suffix", [".mp4", ".mkv", ".ts"])
@pytest.mark.parametrize("kind", HELD)
def test_slide_shows_and_screen_recordings_are_complete(tmp_path, suffix, kind):
    frames, times = HELD[kind]
    path = media.write(tmp_path / f"a{suffix}", frames, media.tone(times[-1] + 6), times=times, gop=250)
    timeline, _, _ = read(path)
    assert timeline.gaps == []
    assert sum(shot.seconds for shot in timeline.shots) == pytest.approx(times[-1] + 6, abs=0.1)


@pytest.mark.parametrize(("suffix", "options"), [(".ts", {}), (".ts", {"mpegts_m2ts_mode": "1"}), (".vob", {})])
def test_a_broadcast_that_ends_in_mid_packet_or_in_zeros(tmp_path, suffix, options):
    path = media.write(tmp_path / f"a{suffix}", media.take(1, 4, 2), media.tone(4), options=options)
    whole = path.read_bytes()
    assert gaps(path) == []
    for broken in (whole[:-100], whole[: len(whole) // 4 | 1], whole + bytes(188 * 192)):
        path.write_bytes(broken)
        assert "cut short" in read(path)[0].gaps[-1].reason


def append(path, other):
    with path.open("ab") as file:
        file.write(other.read_bytes())


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (append, "grew"),
        (lambda path, other: other.replace(path), "replaced"),
        (lambda path, _: os.utime(path), "changed"),
    ],
)
@pytest.mark.parametrize("suffix", [".ts", ".mp4"])
def test_a_file_that_changes_while_it_is_read(tmp_path, source, suffix, change, reason):
    path = remux(tmp_path / f"a{suffix}", media.Track(source, "video"))
    other = tmp_path / "other"
    shutil.copy(path, other)

    def interfere(stretch):
        if stretch.start == 0:
            change(path, other)

    timeline = read_media(path, Settings(), on_sound=print, on_stretch=interfere)
    assert any(reason in gap.reason for gap in timeline.gaps)


def test_a_moment_of_sound_after_the_picture_is_scored(tmp_path):
    report = fracas.analyze(media.write(tmp_path / "a.mkv", media.take(1, 2), media.bangs(3.5)))
    last = max(report.shots, key=lambda shot: shot.index)
    assert report.summary.complete
    assert last.end == pytest.approx(3.5, abs=0.1)
    assert last.cues["picture"] is None
    assert last.cues["audio"] > 0.5


@pytest.mark.parametrize("suffix", [".mp4", ".mkv", ".flv"])
def test_a_second_file_appended_is_analysed_or_a_gap(tmp_path, source, suffix):
    first = media.write(tmp_path / f"a{suffix}", media.take(1, 2))
    append(first, remux(tmp_path / f"b{suffix}", media.Track(source, "audio"), media.Track(source, "video")))
    timeline, _, _ = read(first)
    assert timeline.gaps or timeline.duration > 13


def test_an_insert_under_other_stream_ids(tmp_path, source):
    film = remux(tmp_path / "a.ts", media.Track(source, "video"), media.Track(source, "audio")).read_bytes()
    insert = remux(tmp_path / "b.ts", media.Track(source, "video"), options={"mpegts_start_pid": "700"}).read_bytes()
    (tmp_path / "a.ts").write_bytes(film + insert + film)
    assert [start for start, _ in gaps(tmp_path / "a.ts")] == [pytest.approx(12, abs=0.5)]


def test_a_screen_recording_may_resume_on_a_key_frame(tmp_path):
    frames, times = bursts(pointer(2, 20), pointer(2, 70))
    assert gaps(media.write(tmp_path / "a.mp4", frames, times=times, gop=50)) == []


def test_a_clock_reference_that_looks_like_a_header_is_no_other_stream(tmp_path):
    path = media.write(tmp_path / "a.ts", media.take(1, 4), media.tone(4))
    data = bytearray(path.read_bytes())
    clocked = [
        at for at in range(0, len(data), 188) if data[at + 3] & 0x20 and data[at + 4] == 7 and data[at + 5] & 0x10
    ]
    for at in clocked:
        data[at + 8 : at + 12] = b"\x47\x55\x7e\x00"
    path.write_bytes(data)
    assert (len(clocked) > 2, media.read(media.settled(path))[0].gaps) == (True, [])


@pytest.fixture(scope="module")
def gif(source):
    """Written by Pillow: 1 s of steady motion whose last frame is held for 3 s, and the same again in another shot."""
    first, *rest = (Image.fromarray(frame) for seed in (1, 2) for frame in media.take(seed, 1, 2))
    first.save(path := source.with_name("a.gif"), append_images=rest, duration=([40] * 24 + [3040]) * 2, loop=0)
    return path


@pytest.mark.parametrize("appended", [b"", b"Made with a web site"])
def test_a_gifs_held_frames_are_no_gaps(tmp_path, gif, appended):
    (path := tmp_path / "a.gif").write_bytes(gif.read_bytes() + appended)
    timeline = read(path)[0]
    assert (timeline.shots, timeline.gaps) == (near((0, 4), (4, 8)), [])


@pytest.mark.parametrize(("delay", "cut"), [(200, 2), (10, 1)], ids=["slow", "too brief for a browser"])
def test_a_gifs_held_last_frame_is_a_shot(tmp_path, delay, cut):
    first, *rest = map(Image.fromarray, [*media.take(1, 0.4, 2), media.scenery(2)])
    first.save(tmp_path / "a.gif", append_images=rest, duration=[delay] * 10 + [6000])
    timeline = read(tmp_path / "a.gif")[0]
    assert (timeline.shots, len(timeline.stretches)) == (near((0, cut), (cut, cut + 6)), 4)


@pytest.mark.parametrize("resumes_at", [1, 0.8], ids=["cut short", "a piece missing"])
def test_a_broken_gif_is_incomplete(tmp_path, gif, resumes_at):
    whole = gif.read_bytes()
    (path := tmp_path / "a.gif").write_bytes(whole[: len(whole) // 3] + whole[int(resumes_at * len(whole)) :])
    assert gaps(path)
