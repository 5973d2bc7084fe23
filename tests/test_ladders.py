"""HLS and DASH give the file's answer, and what they lack is a gap."""

import re
import shutil

import pytest

import fracas
import media
from fracas.media.demux.boxes import boxes
from fracas.media.demux.file import MediaFile
from ladders import FORMS, analyze, assert_alike, edit, ffmpeg, gaps_of, package, scan, serving
from servers import fracas as run
from servers import problem


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_files_answer(master, expected, tmp_path, form):
    assert_alike(analyze(package(master, tmp_path, form)), expected)


@pytest.mark.parametrize("indexed", [True, False])
def test_single_file_dash(master, expected, tmp_path, indexed):
    manifest = package(master, tmp_path, "DASH in one file each")
    for file in tmp_path.glob("*.mp4"):
        index = next(box for box in boxes(MediaFile.of(file.read_bytes())) if box.kind == b"sidx")
        base = f'<SegmentBase indexRange="{index.start}-{index.end - 1}"/>' if indexed else ""
        edit(manifest, rf"({file.name}</BaseURL>)\s*<SegmentList.*?</SegmentList>", rf"\1{base}")
    assert_alike(analyze(manifest), expected)
    media.damaged(picture := tmp_path / "master-stream0.mp4", picture, 0.6)
    assert gaps_of(analyze(manifest))[-1] >= 7.9


def test_packed_audio(master, expected, tmp_path):
    manifest = package(master, tmp_path, "TS, sound apart")
    time = 1.459
    for seconds, name in re.findall(r"(?m)^#EXTINF:([\d.]+),\n(.*)", (tmp_path / "v1.m3u8").read_text()):
        ffmpeg("-i", tmp_path / name, "-c", "copy", "-f", "adts", packed := tmp_path / "packed")
        frame = b"com.apple.streaming.transportStreamTimestamp\0" + round(time * 90_000).to_bytes(8)
        tag = b"PRIV" + len(frame).to_bytes(4) + bytes(2) + frame
        (tmp_path / name).write_bytes(b"ID3\4\0\0" + len(tag).to_bytes(4) + tag + packed.read_bytes())
        time += float(seconds)
    assert_alike(analyze(manifest), expected)
    media.damaged(tmp_path / "v10.ts", tmp_path / "v10.ts", 0.3)
    report = analyze(manifest)
    assert (gaps_of(report)[:2], report.shots[0].index) == (pytest.approx([0.6, 2], abs=0.1), 2)


def test_a_discontinuity_may_change_clock_size_and_container(master, expected, tmp_path):
    first = package(master, tmp_path / "a", "fMP4")
    ffmpeg("-i", master, "-vf", "scale=256:144", "-g", 50, "-sc_threshold", 0, "-crf", 14, other := tmp_path / "b.mp4")
    second = package(other, tmp_path / "b", "fMP4")
    bodies = [
        re.sub(
            r"(init|master\d)",
            rf"{each.parent.name}/\1",
            re.search(r"(?s)#EXT-X-MAP.*(?=#EXT-X-END)", each.read_text())[0],
        )
        for each in (first, second)
    ]
    (joined := tmp_path / "joined.m3u8").write_text(
        f"#EXTM3U\n{bodies[0]}#EXT-X-DISCONTINUITY\n{bodies[1]}#EXT-X-ENDLIST\n"
    )
    assert_alike(analyze(joined), expected, laps=2)


def test_periods_follow_each_other_and_show_only_their_part(master, expected, tmp_path):
    manifest = package(master, tmp_path, "DASH timeline")
    period = re.search(r"(?s)<Period.*</Period>", manifest.read_text())[0]
    later = re.sub(r'timescale="(\d+)"', lambda m: f'{m[0]} presentationTimeOffset="{3 * int(m[1])}"', period)
    periods = period.replace('start="PT0.0S"', 'duration="PT3S"') + later.replace('start="PT0.0S"', "")
    manifest.write_text(manifest.read_text().replace(period, periods))
    assert_alike(analyze(manifest), expected)


@pytest.mark.parametrize("number", [0, 1, 3])
@pytest.mark.parametrize("share", [None, 0, 0.5])
@pytest.mark.parametrize(
    ("form", "names"),
    [("TS", "master*.ts"), ("fMP4", "*.m4s"), ("DASH timeline", "chunk-stream1*"), ("DASH template", "chunk-stream0*")],
)
def test_a_missing_or_short_segment_is_a_gap_of_its_length(master, tmp_path, form, names, share, number):
    manifest = package(master, tmp_path, form)
    segment = sorted(tmp_path.glob(names))[number]
    content = segment.read_bytes()
    segment.unlink() if share is None else segment.write_bytes(content[: int(len(content) * share) // 188 * 188])
    report = analyze(manifest)
    assert gaps_of(report) == pytest.approx([2 * number, 2 * number + 2], abs=0.15)
    assert any(shot.start == pytest.approx(4, abs=0.1) for shot in report.shots)


@pytest.mark.parametrize(
    ("form", "file", "pattern", "replacement", "gap"),
    [
        ("TS", "master.m3u8", r"#EXTINF[^#]*master1.ts\n", "", [2, 4]),
        ("TS", "master.m3u8", r"master1.ts", "#EXT-X-GAP\nmaster1.ts", [2, 4]),
        ("TS, sound apart", "v0.m3u8", r"#EXTINF[^#]*v02.ts.*v03.ts", "", [4, 8]),
        ("DASH timeline", "master.mpd", r"PT8.0S", "PT20S", [8, 20]),
    ],
)
def test_what_a_manifest_leaves_out_is_a_gap(master, tmp_path, form, file, pattern, replacement, gap):
    manifest = package(master, tmp_path, form)
    edit(tmp_path / file, pattern, replacement)
    assert gaps_of(analyze(manifest)) == pytest.approx(gap, abs=0.15)


def test_the_smallest_picture_of_360_lines_and_the_main_sound_are_taken(master, tmp_path):
    package(master, tmp_path, "TS, sound apart")
    sounds = {
        "de": 'LANGUAGE="ger"',
        "described": 'LANGUAGE="de",DEFAULT=YES,CHARACTERISTICS="public.accessibility.describes-video"',
        "en": 'LANGUAGE="en",DEFAULT=YES',
    }
    lines = ["#EXTM3U", '#EXT-X-I-FRAME-STREAM-INF:BANDWIDTH=1,RESOLUTION=640x360,URI="trick.m3u8"']
    for name, stated in sounds.items():
        shutil.copy(tmp_path / "v1.m3u8", tmp_path / f"{name}.m3u8")
        lines.insert(1, f'#EXT-X-MEDIA:TYPE=AUDIO,GROUP-ID="a",NAME="{name[:2]}",{stated},URI="{name}.m3u8"')
    for lines_high in (1080, 234, 360, 720):
        shutil.copy(tmp_path / "v0.m3u8", tmp_path / f"{lines_high}.m3u8")
        lines += [f'#EXT-X-STREAM-INF:BANDWIDTH=9,RESOLUTION=1920x{lines_high},AUDIO="a"', f"{lines_high}.m3u8"]
    (manifest := tmp_path / "master.m3u8").write_text("\r\n".join(lines), encoding="utf-8-sig")
    for options, sound in (((), "en.m3u8"), (("--audio-language", "de"), "de.m3u8")):
        assert [track["rendition"] for track in scan(manifest, *options)["video"]["tracks"]] == ["360.m3u8", sound]


def test_dash_passes_over_trick_play_and_descriptions(master, tmp_path):
    manifest = package(master, tmp_path, "DASH timeline")
    marks = [
        '<EssentialProperty schemeIdUri="http://dashif.org/guidelines/trickmode" value="0"/>',
        '<Role value="description"/>',
    ]
    for group, mark in zip(
        re.findall(r"(?s)<AdaptationSet.*?</AdaptationSet>", manifest.read_text()), marks, strict=True
    ):
        decoy = re.sub(r'<Representation id="\d"', f'{mark}<Representation id="decoy"', group)
        manifest.write_text(manifest.read_text().replace(group, decoy + group))
    assert [track.rendition for track in analyze(manifest).video.tracks] == ["0", "1"]


@pytest.mark.parametrize(
    ("form", "pattern", "replacement", "code"),
    [
        ("TS", "#EXT-X-ENDLIST", "", "live-stream"),
        ("TS", "#EXT-X-VERSION:3", '#EXT-X-KEY:METHOD=AES-128,URI="key"', "encrypted"),
        ("TS", "#EXT-X-VERSION:3", "#EXT-X-I-FRAMES-ONLY", "invalid-manifest"),
        ("TS", "EXTINF:2", "EXTINF:two", "invalid-manifest"),
        ("TS", "EXTINF:2", "EXTINF:20000", "too-large"),
        ("TS", "master", "elsewhere", "unreadable-file"),
        ("TS", "master1.ts", "file:///etc/hostname", "forbidden"),
        ("TS", r"#EXTINF:2.0+,\nmaster1", "master1", "invalid-manifest"),
        ("TS, sound apart", 'GROUP-ID="', 'GROUP-ID="other', "invalid-manifest"),
        ("TS, sound apart", "v0.m3u8", "master.m3u8", "invalid-manifest"),
        ("DASH timeline", "static", "dynamic", "live-stream"),
        ("DASH timeline", "<SegmentTemplate", "<ContentProtection/><SegmentTemplate", "encrypted"),
        ("DASH timeline", 'r="3"', 'r="999999999"', "too-large"),
        ("DASH template", 'duration="2000000"', 'duration="1"', "too-large"),
        ("DASH timeline", "</Period>", "", "invalid-manifest"),
        ("DASH timeline", "<MPD", '<!DOCTYPE a [<!ENTITY b "c">]><MPD', "invalid-manifest"),
    ],
)
def test_refusals(master, tmp_path, form, pattern, replacement, code):
    with pytest.raises(fracas.FracasError) as refusal:
        analyze(edit(package(master, tmp_path, form), pattern, replacement))
    assert refusal.value.code == code


@pytest.mark.parametrize(
    ("form", "ranges"), [("DASH timeline", True), ("TS in one file", True), ("TS in one file", False)]
)
def test_over_http_with_a_redirect_and_a_signed_folder(master, tmp_path, form, ranges):
    manifest, throttled = package(master, tmp_path / "film", form), []

    def before(request):
        if request.path == "/play":
            request.reply(302, headers={"Location": f"/film/{manifest.name}?token=hush"})
        elif not request.path.endswith("?token=hush"):
            request.reply(403)
        elif manifest.name not in request.path and not throttled:
            throttled.append(request.reply(503))
        else:
            return False
        return True

    with serving(tmp_path, ranges=ranges, before=before) as address:
        report = scan(f"http://{address}/play")
    assert (report["shots"], "hush" in str(report)) == (analyze(manifest).model_dump()["shots"], False)


def test_a_manifest_reaches_no_further_than_a_submission(start, master, tmp_path):
    manifest, calls = package(master, tmp_path / "root", "TS"), []
    original, outside = manifest.read_text(), shutil.copy(tmp_path / "root/master1.ts", tmp_path)
    (tmp_path / "root/link.ts").symlink_to(outside)
    with serving(manifest.parent) as files, serving(tmp_path, before=calls.append) as hidden:
        server = start(allowed_hosts=files, media_roots=manifest.parent)

        def job(segment, **source):
            manifest.write_text(original.replace("master1.ts", str(segment)))
            return server.ended(server.http.post("/v1/jobs", json=source).json()["id"])

        url, path = {"url": f"http://{files}/master.m3u8"}, {"path": str(manifest)}
        assert job("master1.ts", **url)["summary"] == job(f"http://{files}/master1.ts", **path)["summary"]
        assert not job(tmp_path / "root/master1.ts", **url)["summary"]["complete"]  # it is a path on that server
        refused = [
            job(each, **url)
            for each in (f"http://{hidden}/master1.ts", f"//{hidden}/a", "s3://other/a", f"file://{outside}")
        ]
        refused += [job(each, **path) for each in ("../master1.ts", outside, "link.ts")]
    assert ({each["error"]["type"] for each in refused}, calls) == ({"urn:fracas:problem:forbidden"}, [])
    assert problem(server.http.post("/v1/analyze", content=original.encode())) == (415, "not-video")


def test_a_folder_scan_takes_a_ladder_as_one_video(master, tiny, tmp_path):
    for name, form in (("hls", "TS, sound apart"), ("dash", "DASH in one file each")):
        package(master, tmp_path / name, form)
    (tmp_path / "queue.m3u8").write_text(f"#EXTM3U\n#EXTINF:1,\n{shutil.copy(tiny, tmp_path)}\n")
    assert run("scan", tmp_path, "--format", "edl", "--sidecar", model="mm2013").returncode == 0
    assert {str(path.relative_to(tmp_path)) for path in tmp_path.rglob("*.edl")} == {
        "hls/master.edl",
        "dash/master.edl",
        "tiny.edl",
    }


def test_expected_duration_and_audio_language_for_a_file(start, clip, tmp_path):
    tracks = [media.Track(clip, "audio", metadata={"language": code}) for code in ("eng", "ger")]
    video, server = media.remux(tmp_path / "two.mkv", media.Track(clip, "video"), *tracks), start()
    report = server.report(
        server.ended(server.submit(video, expected_duration=60, audio_language="de-AT"))["id"]
    ).json()
    assert ([gap["end"] for gap in report["gaps"]], report["video"]["tracks"][1]["language"]) == ([60], "ger")
    assert server.http.post("/v1/analyze?expected_duration=8.9", content=video.read_bytes()).json()["gaps"] == []
    for params in ({"expected_duration": 5_400_000}, {"audio_language": "German"}):
        assert problem(server.http.post("/v1/jobs", content=b"x", params=params)) == (422, "invalid-request")


@pytest.mark.parametrize(("form", "names"), [("TS", "master*.ts"), ("DASH timeline", "chunk-stream0*")])
@pytest.mark.parametrize(("copied", "replaced"), [(0, 3), (1, 2)])
def test_a_segment_that_belongs_elsewhere_is_a_gap(master, tmp_path, form, names, copied, replaced):
    manifest = package(master, tmp_path, form)
    segments = sorted(tmp_path.glob(names))
    shutil.copy(segments[copied], segments[replaced])
    report = analyze(manifest)
    assert [*gaps_of(report), report.video.duration] == pytest.approx([2 * replaced, 2 * replaced + 2, 8], abs=0.15)


@pytest.mark.parametrize(
    ("change", "gap"), [("-an", [0, 2]), ("-bsf:v noise=drop=gte(n\\,15)", [0, 2]), ("-mpegts_start_pid 700", [])]
)
def test_a_segment_with_other_streams_than_the_rest(master, tmp_path, change, gap):
    manifest, first = package(master, tmp_path, "TS"), tmp_path / "master0.ts"
    ffmpeg("-i", first.rename(tmp_path / "old.ts"), "-c", "copy", "-copyts", "-muxdelay", 0, *change.split(), first)
    report = analyze(manifest)
    assert (gaps_of(report), report.video.has_audio) == (pytest.approx(gap, abs=0.15), True)


def test_a_clock_that_wraps_is_no_gap(master, expected, tmp_path):
    ffmpeg("-i", master, "-c", "copy", "-output_ts_offset", 95439, *FORMS["TS"].split(), cwd=tmp_path)
    assert_alike(analyze(tmp_path / "master.m3u8"), expected)


@pytest.mark.parametrize(
    ("options", "gaps"), [("-movflags dash+frag_keyframe", []), ("-ss 4 -output_ts_offset 4", [0, 4])]
)
def test_a_dash_file_is_read_whole_and_must_start_on_time(master, tmp_path, options, gaps):
    ffmpeg("-i", master, "-an", *options.split(), "-g", 50, picture := tmp_path / "v.mp4")
    indices = [box for box in boxes(MediaFile.of(picture.read_bytes())) if box.kind == b"sidx"]
    base = f'<SegmentBase indexRange="{indices[0].start}-{indices[0].end - 1}"/>' if indices else ""
    offered = f'<Representation contentType="video"><BaseURL>v.mp4</BaseURL>{base}</Representation>'
    offered = f"<AdaptationSet>{offered}</AdaptationSet>"
    (tmp_path / "a.mpd").write_text(f'<MPD mediaPresentationDuration="PT8S"><Period>{offered}</Period></MPD>')
    assert gaps_of(analyze(tmp_path / "a.mpd")) == pytest.approx(gaps, abs=0.15)
