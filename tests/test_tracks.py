"""The film's own picture and its main sound are analysed, whatever else the file holds."""

import av
import numpy as np
import pytest
from av.stream import Disposition

import fracas
import media
from fracas import errors
from fracas.media.reader import read_media
from fracas.settings import Settings
from media import Track, read, remux

MAIN, OTHER = 900, 300  # pitches


@pytest.fixture
def film(tmp_path):
    return media.write(tmp_path / "film.mp4", media.take(1, 2) + media.take(2, 2), media.tone(4, MAIN))


def voice(tmp_path, seconds=4, **traits):
    return Track(media.write(tmp_path / "voice.mp4", sound=media.tone(seconds, OTHER)), "audio", **traits)


def pitch(sound):
    return np.abs(np.fft.rfft(sound[:16_000])).argmax()


def used(timeline):
    return [(track.kind, track.index) for track in timeline.tracks]


@pytest.mark.parametrize("suffix", [".mkv", ".mp4"])
@pytest.mark.parametrize("times", [[0], [0, 1, 2, 3]], ids=["once", "every second"])
def test_a_poster_is_never_the_film(tmp_path, film, suffix, times):
    poster = media.write(tmp_path / "poster.mp4", [media.scenery(9, (640, 480))] * len(times), times=times)
    tracks = Track(poster, "video", disposition=Disposition.default), Track(film, "video"), Track(film, "audio")
    timeline, _, _ = read(remux(tmp_path / f"a{suffix}", *tracks))
    assert (used(timeline), len(timeline.shots), timeline.gaps) == ([("picture", 1), ("sound", 2)], 2, [])


@pytest.mark.parametrize("seconds", [0.4, 2])
def test_a_longer_picture_track_is_analysed_or_owned_up_to(tmp_path, film, seconds):
    short = media.write(tmp_path / "short.mp4", media.take(5, seconds))
    tracks = Track(short, "video", disposition=Disposition.default), Track(film, "video")
    timeline, _, _ = read(remux(tmp_path / "a.mkv", *tracks))
    expected = [] if used(timeline) == [("picture", 1)] else [pytest.approx((0, 4), abs=0.1)]
    assert [(gap.start, gap.end) for gap in timeline.gaps] == expected


@pytest.mark.parametrize(
    ("suffix", "traits"),
    [
        (".mkv", {"disposition": Disposition.default | Disposition.comment}),
        (".mkv", {"disposition": Disposition.default, "metadata": {"title": "Director's Commentary"}}),
        (".mp4", {"disposition": Disposition.default, "metadata": {"handler_name": "Audio Description"}}),
        (".ts", {"disposition": Disposition.visual_impaired, "metadata": {"language": "eng"}}),
        (".ts", {"metadata": {"language": "qad"}}),
    ],
)
def test_a_description_or_commentary_is_passed_over(tmp_path, film, suffix, traits):
    path = remux(tmp_path / f"a{suffix}", Track(film, "video"), voice(tmp_path, **traits), Track(film, "audio"))
    assert pitch(read(path)[1]) == MAIN


@pytest.mark.parametrize("title", ["Ad Astra 5.1", "English (without commentary)"])
def test_a_title_that_only_resembles_a_commentary(tmp_path, film, title):
    main = Track(film, "audio", metadata={"title": title})
    assert pitch(read(remux(tmp_path / "a.mkv", Track(film, "video"), main, voice(tmp_path)))[1]) == MAIN


def test_the_default_sound_track_is_used_and_named(tmp_path, film):
    main = Track(film, "audio", disposition=Disposition.default, metadata={"language": "fra", "title": "VF"})
    path = remux(tmp_path / "a.mkv", Track(film, "video"), voice(tmp_path, 9), main)
    assert pitch(read(path)[1]) == MAIN
    report = fracas.analyze(path, "mm2013")
    assert report.gaps == []  # though the other track runs on
    assert report.video.model_dump()["tracks"] == [
        {"kind": "picture", "index": 0, "codec": "h264", "language": None, "title": None},
        {"kind": "sound", "index": 2, "codec": "aac", "language": "fra", "title": "VF"},
    ]


def multiplex(path, *parts):
    """Transport streams, numbered from 1 and with their maps on ids from 0x1001, as the programmes of one."""
    table = b"\0\xb0%c\0\1\xc1\0\0" % (9 + 4 * len(parts))
    table += b"".join(b"\0%c\xf0%c" % (number, number) for number in range(1, len(parts) + 1))
    checksum = 0xFFFFFFFF
    for bit in np.unpackbits(np.frombuffer(table, np.uint8)).tolist():
        checksum = (checksum << 1 & 0xFFFFFFFF) ^ (0x04C11DB7 if checksum >> 31 != bit else 0)
    packets = [
        (offset / len(data), data[offset : offset + 188])
        for data in (part.read_bytes() for part in parts)
        for offset in range(0, len(data), 188)
        if int.from_bytes(data[offset + 1 : offset + 3]) & 0x1FFF >= 0x100
    ]
    head = (b"\x47\x40\0\x10\0" + table + checksum.to_bytes(4)).ljust(188, b"\xff")
    path.write_bytes(head + b"".join(packet for _, packet in sorted(packets, key=lambda each: each[0])))
    return path


def test_picture_and_sound_come_from_one_programme_and_another_is_a_gap(tmp_path, film):
    def programme(number, *tracks):
        ids = {"service_id": number, "pmt_start_pid": 0x1000 + number, "start_pid": 0x100 * number}
        return remux(tmp_path / f"{number}.ts", *tracks, options={f"mpegts_{key}": str(id) for key, id in ids.items()})

    larger = media.write(tmp_path / "larger.mp4", media.take(5, 4, size=(320, 180)))
    radio = programme(1, voice(tmp_path, shift=500))
    ours = programme(2, Track(film, "video", shift=900), Track(film, "audio", shift=900))
    timeline, sound, _ = read(multiplex(tmp_path / "a.ts", radio, ours))
    assert (pitch(sound), timeline.duration, timeline.gaps) == (MAIN, pytest.approx(4, abs=0.1), [])

    timeline, sound, _ = read(multiplex(tmp_path / "a.ts", radio, ours, programme(3, Track(larger, "video"))))
    assert (pitch(sound), timeline.width, len(timeline.shots)) == (MAIN, 192, 2)
    assert ["another programme" in gap.reason for gap in timeline.gaps] == [True]


def surround(seconds=10):
    return np.array([media.tone(seconds, 200 + 100 * channel) for channel in range(6)])


def heard(path, channels, layout):
    return read(media.write(path, media.take(1, channels.shape[1] / media.SAMPLE_RATE), channels, layout=layout))[1]


@pytest.mark.parametrize("suffix", [".mov", ".mxf", ".mkv"])
def test_mono_tracks_of_one_mix_are_joined(tmp_path, suffix):
    picture = Track(media.write(tmp_path / f"picture{suffix}", media.take(1, 10)), "video")
    monos = [Track(media.write(tmp_path / f"{n}.wav", sound=each), "audio") for n, each in enumerate(surround())]
    timeline, sound, _ = read(remux(tmp_path / f"a{suffix}", picture, *monos))
    assert (len(timeline.tracks), timeline.gaps) == (7, [])
    assert sound == pytest.approx(heard(tmp_path / "joined.mov", surround(), "5.1"), abs=0.035)


def test_surround_is_heard_at_the_level_of_its_stereo_mix(tmp_path):
    left, right, centre, _, back_left, back_right = channels = surround(2)
    stereo = np.array([left + 0.707 * (centre + back_left), right + 0.707 * (centre + back_right)])
    expected = heard(tmp_path / "b.mov", stereo, "stereo")
    assert heard(tmp_path / "a.mov", channels, "5.1") == pytest.approx(expected, abs=0.001)


def test_stereo_that_cancels_is_heard(tmp_path):
    sound = media.bangs(2) / 2
    expected = heard(tmp_path / "b.mov", np.array([sound, sound]), "stereo")
    assert heard(tmp_path / "a.mov", np.array([sound, -sound]), "stereo") == pytest.approx(expected, abs=0.001)


def test_a_stray_subtitle_does_not_count_towards_the_limit(tmp_path, film):
    (tmp_path / "a.srt").write_text("1\n00:00:01,000 --> 00:00:02,000\nA\n\n2\n13:00:00,000 --> 13:00:01,000\nB\n")
    path = remux(tmp_path / "a.mkv", Track(film, "video"), Track(film, "audio"), Track(tmp_path / "a.srt", "subtitle"))
    with av.open(str(path)) as container:
        assert container.duration / av.time_base > 13 * 3600
    timeline, _, _ = read(path)
    assert (timeline.duration, timeline.gaps) == (pytest.approx(4, abs=0.1), [])


@pytest.mark.parametrize(("jump", "hours"), [(14 * 3600, 12), (600, 0.02)])
def test_a_jump_of_the_clock_does_not_count_towards_the_limit(tmp_path, film, jump, hours):
    halves = (remux(tmp_path / "a.ts", Track(film, "video", shift=shift)).read_bytes() for shift in (0, jump))
    (tmp_path / "joined.ts").write_bytes(b"".join(halves))
    timeline, _, _ = read(tmp_path / "joined.ts", max_video_hours=hours)
    assert [shot.start for shot in timeline.shots] == pytest.approx([0, 2, jump, jump + 2], abs=0.1)


def test_a_long_video_is_refused_before_any_of_it_is_decoded(tmp_path, film):
    seen = []
    with pytest.raises(errors.TooLargeError, match="hours"):
        read_media(
            media.looped(film, tmp_path / "a.mp4", 30),
            Settings(max_video_hours=0.03),
            on_sound=seen.append,
            on_stretch=seen.append,
        )
    assert seen == []


def test_held_pictures_count_towards_the_limit(tmp_path):
    path = media.write(tmp_path / "a.mkv", [media.scenery(seed) for seed in range(4)], times=[0, 20, 40, 60])
    with pytest.raises(errors.TooLargeError, match="hours"):
        read(path, max_video_hours=0.01)
