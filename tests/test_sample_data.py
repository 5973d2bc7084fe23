"""Real files of many kinds, where the sample data is at hand."""

import csv
from statistics import mean

import pytest

import fracas
from conftest import DATA, needs_data
from fracas import errors
from fracas.settings import Settings
from fracas.titles.decisions import with_decisions
from fracas.titles.policies import load_policies
from ladders import ffmpeg

pytestmark = needs_data


def table(name):
    return list(csv.DictReader((DATA / name).read_text().splitlines())) if DATA.is_dir() else []


def analyse(name, model="mm2013"):
    report = fracas.analyze(DATA / name, model)
    return report, sorted(shot.start for shot in report.shots)[1:]


@pytest.mark.parametrize("model", ["default", "mediaeval2014"])
@pytest.mark.parametrize("row", table("formats/expected.csv"), ids=lambda row: row["file"])
def test_formats(row, model):
    if row["has_video"] == "false":
        with pytest.raises(errors.NoPictureError):
            analyse(f"formats/{row['file']}", model)
        return
    report, _ = analyse(f"formats/{row['file']}", model)
    assert report.video.duration == pytest.approx(float(row["seconds"]), abs=0.1)
    assert (report.video.width, report.video.height) == (int(row["width"]), int(row["height"]))
    assert report.video.has_audio == (row["has_audio"] == "true")
    assert report.summary.complete


@pytest.mark.parametrize("name", ["one_shot.mp4", "flashes.mp4", "latin1_tag.avi", "av1.webm"])
def test_single_shots(name):
    report, cuts = analyse(f"awkward/{name}")
    assert (cuts, report.gaps, report.video.duration) == ([], [], pytest.approx(3, abs=0.1))


def test_awkward_but_whole_files():
    report, cuts = analyse("awkward/variable_rate.mkv")
    assert (report.video.duration, cuts, report.gaps) == (pytest.approx(3.8, abs=0.1), [pytest.approx(2, abs=0.1)], [])
    report, _ = analyse("awkward/stereo_then_surround.ts", "mediaeval2014")
    assert (report.windows[0].start, report.windows[-1].end, report.gaps) == (0, pytest.approx(6, abs=0.1), [])
    assert all(window.cues["audio"] is not None for window in report.windows)
    report, _ = analyse("awkward/wrong_duration.mkv")
    assert (report.video.duration, report.gaps) == (pytest.approx(20, abs=0.1), [])
    with pytest.raises(errors.NotVideoError):
        analyse("awkward/playlist.mp4")


@pytest.mark.parametrize(
    ("name", "gap"), [("cut_short.mp4", (10, 20)), ("cut_short.mkv", (10, 20)), ("damaged_middle.mkv", (10.2, 12.8))]
)
def test_damaged_files(name, gap):
    report, _ = analyse(f"awkward/{name}")
    assert [(each.start, each.end) for each in report.gaps] == [pytest.approx(gap, abs=0.35)]
    assert sum(shot.end - shot.start for shot in report.shots) == pytest.approx(20 - gap[1] + gap[0], abs=0.4)
    assert not report.summary.complete


def test_every_transition_is_found_once_with_at_most_one_false_cut():
    rows, false_cuts = table("cuts/cuts.csv"), 0
    for name in {row["file"] for row in rows}:
        _, found = analyse(f"cuts/{name}")
        own = [row for row in rows if row["file"] == name]
        for row in own:
            frame = float(row["seconds"]) / int(row["first_frame"]) if row["type"] == "cut" else 1 / 24
            first, last = (int(row["first_frame"]) - 1) * frame, (int(row["last_frame"]) + 1) * frame
            assert sum(first <= time <= last for time in found) == 1, row
        false_cuts += len(found) - len(own)
    assert false_cuts <= 1


def in_order(report):
    return sorted(report.shots, key=lambda shot: shot.index)


AS_PLAIN = [
    *("cover_no_default.mkv", "two_programmes.ts", "description_first.ts", "out_of_phase.mp4", "telecine.vob"),
    *("fps60.mp4", "side_by_side.mkv", "hdr_pq.mkv", "ycgco.mp4", "long_subtitle_13h.mkv", "starts_at_3s.mkv"),
]


@pytest.mark.parametrize(
    ("name", "original"), [*((name, "plain.mp4") for name in AS_PLAIN), ("mono_tracks.mov", "mono_tracks_joined.mkv")]
)
def test_copies_score_like_their_original(name, original):
    report, cuts = analyse(f"copies/{name}", "default")
    pairs = zip(in_order(report), in_order(analyse(f"copies/{original}", "default")[0]), strict=True)
    assert cuts == pytest.approx([1.375, 3.458, 5, 5.583], abs=0.1)
    assert all(shot.cues["audio"] is not None for shot in report.shots)
    assert report.summary.complete == (name != "two_programmes.ts")
    assert mean(abs(copy.score - plain.score) for copy, plain in pairs) <= 0.1


@pytest.mark.parametrize(
    ("name", "analysed", "gaps"),
    [
        ("short_default_track.mkv", 12, [(0, 1)]),
        ("slideshow.mp4", 30, []),
        ("jump_14h.ts", 8, [(4, 50_000)]),
        ("missing_fragments.mp4", 12, [(4, 8)]),
        ("picture_hole.mkv", 12, [(4, 8)]),
        ("picture_ends_early.mkv", 4, [(4, 16)]),
        ("grey_smear.mkv", 10, [(4, 6)]),
        ("sound_mostly_lost.mp4", 12, [(2, 12)]),
    ],
)
def test_copies_with_parts_missing_or_held(name, analysed, gaps):
    report, _ = analyse(f"copies/{name}")
    assert sum(shot.end - shot.start for shot in report.shots) == pytest.approx(analysed, abs=0.3)
    assert [(gap.start, gap.end) for gap in report.gaps] == [pytest.approx(gap, abs=0.3) for gap in gaps]


@pytest.mark.parametrize(
    ("film", "start", "worst", "uncut"),
    [
        ("big_buck_bunny.mp4", 433, "mild", ["allow", "allow"]),
        ("sintel_trailer.mp4", 24, "moderate", ["review", "allow"]),
    ],
)
def test_slapstick_and_a_serious_fight_are_told_apart(tmp_path, film, start, worst, uncut):
    ffmpeg("-ss", start, "-t", 12, "-i", DATA / "films" / film, "-preset", "ultrafast", "-crf", 16, tmp_path / "a.mp4")
    report = with_decisions(fracas.analyze(tmp_path / "a.mp4"), load_policies(Settings()))
    assert (report.shots[0].severity, [report.decisions[name].uncut for name in ("7-11", "12-15")]) == (worst, uncut)


@pytest.mark.parametrize(
    ("name", "seconds", "fight", "complete"),
    [
        *((name, 8, 3.7, True) for name in ("white_canvas.mp4", "dark.mp4", "backup/master.m3u8")),
        *((f"{name}/index.m3u8", 8, 3.7, True) for name in ("nominal_extinf", "clock_restarts", "short_sound")),
        *((name, 8, None, False) for name in ("angles/master.m3u8", "two_lenses.mp4", "sphere.mkv")),
        ("main_role/manifest.mpd", 8, 3.7, False),
        ("short_rendition/master.m3u8", 10, 5.7, True),
        ("sound_only_tail/index.m3u8", 9.5, 3.7, True),
        ("screen_ts/index.m3u8", 12, None, True),
        ("clip.gif", 8, None, True),
    ],
)
def test_streams(name, seconds, fight, complete):
    report, _ = analyse(f"streams/{name}", "default" if fight else "mm2013")
    assert (report.video.duration, report.summary.complete) == (pytest.approx(seconds, abs=0.2), complete)
    assert not fight or any(scene.start <= fight and fight + 1.1 <= scene.end for scene in report.scenes)
