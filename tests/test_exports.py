import csv
import io
import json
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fracas.analysis.ruling import Ruling
from fracas.exports.formats import View, render
from reports import any_report, report_of

FILM = report_of([(61.7, 0.1), (5, 0.93), (1.5, 0.3), (6.18, 0.5), (3600, 0.1), (4, None), (20, 0.1)])


@pytest.mark.parametrize(
    ("format", "expected"),
    [
        ("edl", "61.200 74.880 0\n3673.880 3678.880 0\n"),
        ("mpv", "# mpv EDL v0\nFilm.mkv,0.000,61.200\nFilm.mkv,74.880,3599.000\nFilm.mkv,3678.880,19.500\n"),
        (
            "mcf",
            "WEBVTT MovieContentFilter 1.1.0\n\nNOTE\nSTART 00:00:00.000\nEND 01:01:38.380\n\n"
            "00:01:01.200 --> 00:01:14.880\nviolence=high\n\n01:01:13.880 --> 01:01:18.880\nviolence=high\n",
        ),
        (
            "etf",
            "Film.mkv 1 61.200 13.680 event - violence 0.930000 t\n"
            "Film.mkv 1 3673.880 5.000 event - violence 1.000000 t\n",
        ),
    ],
)
def test_skip_lists_pad_merge_and_skip_gaps(format, expected):
    assert render(FILM, View(format=format)) == expected


def test_level_top_and_verdicts():
    def shown(*rulings, **view):
        return json.loads(render(FILM, View(**view), rulings))

    assert [shown(min_level=level)["summary"]["flagged_seconds"] for level in ("low", "medium", "high")] == [
        12.68,
        11.18,
        5,
    ]
    assert (len(shown(top=2)["shots"]), "windows" in shown(top=2), shown(top=2)["scenes"]) == (
        2,
        False,
        shown()["scenes"],
    )
    judged = shown(Ruling(61.7, 66.7, "nonviolent"), Ruling(68.2, 74.38, "nonviolent"))
    assert (judged["scenes"], judged["summary"]["level"], judged["summary"]["score"]) == ([], "unknown", 0.3)
    assert (judged["shots"][0]["score"], judged["shots"][0]["verdict"]) == (0.93, "nonviolent")
    assert shown(Ruling(0, 61.7, "violent"), min_level="high")["summary"]["flagged_seconds"] == 66.7


@given(any_report, st.sampled_from(["low", "medium", "high"]), st.floats(0, 5))
def test_skips_are_ordered_inside_apart_and_add_up(report, level, padding):
    def lines(format):
        return render(report, View(format=format, min_level=level, padding=padding)).splitlines()

    skips = [tuple(map(float, line.split()[:2])) for line in lines("edl")]
    kept = [float(line.split(",")[2]) for line in lines("mpv") if line.startswith("Film")]
    edges = [time for skip in skips for time in skip]
    assert all(a < b for a, b in pairwise(edges))
    assert all(0 <= time <= report.video.duration for time in edges)
    assert all(seconds > 0 for seconds in kept)
    assert sum(kept) + sum(end - start for start, end in skips) == pytest.approx(report.video.duration, abs=1e-6)
    flagged = [window for window in report.windows if window.score >= getattr(report.model.thresholds, level)]
    assert all(any(start <= each.start and each.end <= end for start, end in skips) for each in flagged + report.gaps)


@pytest.mark.parametrize("name", ["=SUM(A1).mp4", "a\nb,0,9\n.mp4", "<b>x</b> --> y.mp4", "@a;=b.mp4", "# é.mp4"])
def test_a_name_stays_text(name):
    report = report_of([(5, 0.1), (5, 0.9)], name)

    def text(format):
        return render(report, View(format=format))

    rows = list(csv.reader(io.StringIO(text("csv"))))
    assert [row[0].removeprefix("./") for row in rows] == ["file", name, name]
    assert rows[1][0][0] not in "=+-@"
    assert text("mpv") == f"# mpv EDL v0\n%{len(name.encode())}%{name},0.000,4.500\n"
    assert (len(text("etf").splitlines()), len(text("etf").split())) == (1, 9)
    assert json.loads(text("json"))["video"]["name"] == name
    assert not any(".mp4" in text(format) for format in ("edl", "vtt", "mcf"))


def test_csv_shows_gaps_first():
    first = next(csv.DictReader(io.StringIO(render(FILM, View(format="csv", top=1)))))
    assert (first["level"], first["start"]) == ("unknown", "3674.38")


def test_a_harmless_stretch_between_two_skips_is_played():
    report, rulings = report_of([(10, 0.9), (2.6, 0.3), (10, 0.9)]), [Ruling(10, 12.6, "nonviolent")]
    assert render(report, View(format="edl")) == "0.000 22.600 0\n"
    assert render(report, View(format="edl"), rulings) == "0.000 10.000 0\n12.600 22.600 0\n"


@given(any_report, st.lists(st.floats(0, 1), max_size=12), st.randoms(), st.sampled_from([0, 0.5, 3]))
def test_scenes_summary_and_skips_follow_verdicts_exactly(report, shares, chance, padding):
    edges = sorted({round(share * report.video.duration, 3) for share in shares})
    rulings = [
        Ruling(*span, kind) for span in pairwise(edges) if (kind := chance.choice(["violent", "nonviolent", ""]))
    ]
    shown = json.loads(render(report, View(), rulings))
    scenes = [(scene["start"], scene["end"]) for scene in shown["scenes"]]
    lines = render(report, View(format="edl", padding=padding), rulings).splitlines()
    skips = [tuple(map(float, line.split()[:2])) for line in lines]
    assert all(a < b for a, b in pairwise(time for skip in skips for time in skip))
    assert shown["summary"]["flagged_seconds"] == pytest.approx(sum(end - start for start, end in scenes), abs=1e-6)
    times = sorted({*edges, *(time for each in report.windows + report.gaps for time in (each.start, each.end))})
    for time in (sum(pair) / 2 for pair in pairwise(times)):
        verdict = next((each.verdict for each in rulings if each.start < time < each.end), None)
        score = next((each.score for each in report.windows if each.start < time < each.end), None)
        in_scene, skipped = (any(start < time < end for start, end in spans) for spans in (scenes, skips))
        assert in_scene == (verdict == "violent" if verdict else (score or 0) >= report.model.thresholds.medium)
        if in_scene or score is None:
            assert skipped
        elif verdict:
            assert not skipped


def test_the_csv_has_verdicts_on_part_of_a_shot():
    rulings = [Ruling(0, 12, "violent"), Ruling(15, 16, "nonviolent")]
    rows = csv.DictReader(io.StringIO(render(report_of([(10, 0.9), (10, 0.1)]), View(format="csv"), rulings)))
    shown = [(row["index"], float(row["start"]), float(row["end"]), row["verdict"]) for row in rows]
    assert shown == [("0", 0, 10, "violent"), ("1", 10, 20, ""), ("", 10, 12, "violent"), ("", 15, 16, "nonviolent")]
