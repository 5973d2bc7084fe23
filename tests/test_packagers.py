"""Ladders as real packagers and CDNs make them give the answer of the same video as a file."""

import base64
import gzip
import re
import shutil

import numpy as np
import pytest

import fracas
import media
from ladders import FORMS, analyze, assert_alike, edit, ffmpeg, gaps_of, package, scan, serving, shaka


@pytest.fixture(scope="module")
def other(calm):
    """Smaller than the master, and with another third shot."""
    ffmpeg("-i", calm, "-an", "-g", 50, "-sc_threshold", 0, "-s", "160x96", path := calm.with_name("other.mp4"))
    return path


def playlist(folder, *lines):
    (path := folder / "top.m3u8").write_text("\n".join(["#EXTM3U", *lines]))
    return path


def variant(uri, lines=360, more=""):
    return f"#EXT-X-STREAM-INF:BANDWIDTH={lines},RESOLUTION=1920x{lines}{more}\n{uri}"


def by_shaka(folder, *streams, options=""):
    common = "--segment_duration 2 --generate_static_live_mpd --mpd_output a.mpd --hls_master_playlist_output a.m3u8"
    shaka(*streams, *f"{common} {options}".split(), cwd=folder)
    return folder / "a.mpd", folder / "a.m3u8"


SHAKA_OUTPUTS = {
    "one file each": "output={0}.mp4",
    "fragments": "init_segment={0}.mp4,segment_template={0}$Time$.m4s",
    "TS": "segment_template={0}$Number$.ts",
}


@pytest.mark.parametrize("cues", ["", "--ad_cues 2;6"])
@pytest.mark.parametrize("form", SHAKA_OUTPUTS)
def test_shaka_packagers_ladders(master, expected, tmp_path, form, cues, monkeypatch):
    monkeypatch.setenv("FRACAS_MAX_VIDEO_HOURS", str(12 / 3600))  # which each period's whole file would pass
    streams = (f"in={master},stream={kind},{SHAKA_OUTPUTS[form].format(kind)}" for kind in ("video", "audio"))
    for manifest in by_shaka(tmp_path, *streams, options=cues)[form == "TS" :]:
        assert_alike(analyze(manifest), expected)


@pytest.mark.parametrize(("role", "complete"), [("", False), (",roles=alternate", False), (",roles=sign", True)])
def test_the_main_picture_is_taken_and_another_view_is_owned_up_to(master, other, tmp_path, role, complete):
    ffmpeg("-i", other, "-s", "640x360", "-g", 50, "-sc_threshold", 0, side := tmp_path / "side.mp4")
    streams = f"in={side},stream=video,output=s.mp4{role}", f"in={master},stream=video,output=m.mp4,roles=main"
    report = analyze(by_shaka(tmp_path, *streams)[0])
    assert (report.video.width, report.summary.complete) == (media.SIZE[0], complete)


@pytest.mark.parametrize("name", ["b.mp4", "b.webm"])
def test_one_picture_in_two_codecs_is_complete(master, tmp_path, name):
    ffmpeg("-i", master, "-an", "-c:v", "libvpx-vp9", "-cpu-used", 8, "-g", 50, "-s", "160x96", tmp_path / "vp9.webm")
    streams = f"in={master},stream=video,output=a.mp4", f"in=vp9.webm,stream=video,output={name}"
    shaka(*streams, "--segment_duration", "2", "--mpd_output", "a.mpd", cwd=tmp_path)
    assert ((tmp_path / "a.mpd").read_text().count("<AdaptationSet"), analyze(tmp_path / "a.mpd").gaps) == (2, [])


@pytest.mark.parametrize(
    ("second", "complete"), [("other", False), ("longer", False), ("same", True), ("missing", False)]
)
def test_a_second_angle_is_a_gap_if_it_shows_something_else(master, other, tmp_path, second, complete):
    for name, video in {"one": master, "other": other, "longer": media.looped(master, tmp_path / "a.mp4", 16)}.items():
        package(video, tmp_path / name, "TS")
    (tmp_path / "same").mkdir()
    ffmpeg("-i", master, "-c", "copy", "-output_ts_offset", 100, *FORMS["TS"].split(), cwd=tmp_path / "same")
    angle = '#EXT-X-MEDIA:TYPE=VIDEO,GROUP-ID="v",NAME='
    lines = f'{angle}"a",DEFAULT=YES', f'{angle}"b",URI="{second}/master.m3u8"'
    top = playlist(tmp_path, *lines, variant("one/master.m3u8", more=',VIDEO="v"'))
    assert analyze(top).summary.complete == complete


def test_a_rendition_that_ends_before_the_others_is_passed_over(master, expected, tmp_path):
    edit(package(master, tmp_path / "small", "TS"), r"#EXTINF[^#]*master1.ts.*\.ts", "")
    package(master, tmp_path / "large", "TS")
    assert_alike(analyze(playlist(tmp_path, variant("small/master.m3u8"), variant("large/master.m3u8", 720))), expected)


@pytest.mark.parametrize("missing", ["master.m3u8", "master2.ts"])
def test_a_backup_variant_stands_in(master, expected, tmp_path, missing):
    for name in "ab":
        package(master, tmp_path / name, "TS")
    (tmp_path / "a" / missing).unlink()
    if missing.endswith(".ts"):
        (tmp_path / "b/master0.ts").unlink()
    assert_alike(analyze(playlist(tmp_path, variant("a/master.m3u8"), variant("b/master.m3u8"))), expected)


def test_so_does_one_whose_server_keeps_failing(master, tmp_path):
    for name in "ab":
        package(master, tmp_path / name, "TS")
    playlist(tmp_path, variant("a/master.m3u8"), variant("b/master.m3u8"))

    def busy(request):
        return "/a/master2" in request.path and not request.reply(503, headers={"Retry-After": 60})

    with serving(tmp_path, before=busy) as address:
        assert scan(f"http://{address}/top.m3u8")["gaps"] == []


def test_in_dash_too_a_short_representation_is_passed_over(master, tmp_path):
    ffmpeg("-i", master, "-t", 6.5, "-an", "-s", "640x360", "-g", 50, tmp_path / "short.mp4")
    ffmpeg("-i", master, "-an", "-s", "768x432", "-g", 50, tmp_path / "whole.mp4")
    streams = (f"in={name}.mp4,stream=video,output={name}-out.mp4" for name in ("short", "whole"))
    report = analyze(by_shaka(tmp_path, *streams)[0])
    assert (report.video.height, report.gaps) == (432, [])


def test_360_that_only_the_playlist_declares_is_a_gap(master, tmp_path):
    package(master, tmp_path, "TS")
    assert analyze(playlist(tmp_path, variant("master.m3u8", more=',REQ-VIDEO-LAYOUT="PROJ-EQUI"'))).gaps


def test_so_does_a_second_base_url(master, expected, tmp_path):
    manifest = shutil.copy(package(master, tmp_path / "b", "DASH timeline"), tmp_path)
    assert_alike(
        analyze(edit(tmp_path / manifest, "<Period", "<BaseURL>a/</BaseURL><BaseURL>b/</BaseURL><Period")), expected
    )


def test_what_can_be_decoded_is_preferred(master, expected, tmp_path):
    package(master, tmp_path, "TS, sound apart")
    (tmp_path / "junk.m3u8").write_text((tmp_path / "v0.m3u8").read_text().replace("v0", "junk"))
    sound = '#EXT-X-MEDIA:TYPE=AUDIO,NAME="en",DEFAULT=YES,GROUP-ID='
    lines = f'{sound}"ac4",URI="junk.m3u8"', f'{sound}"aac",URI="v1.m3u8"'
    offers = [
        ("junk", 360, "evc1,mp4a.40.2", "aac"),
        ("v0", 400, "avc1,ac-4.02", "ac4"),
        ("v0", 720, "avc1,mp4a", "aac"),
    ]
    variants = (
        variant(f"{uri}.m3u8", size, f',CODECS="{codecs}",AUDIO="{group}"') for uri, size, codecs, group in offers
    )
    assert_alike(analyze(playlist(tmp_path, *lines, *variants)), expected)


@pytest.mark.parametrize("form", ["TS", "fMP4", "TS, sound apart"])
def test_stated_lengths_are_only_estimates(master, expected, tmp_path, form):
    manifest = package(master, tmp_path, form)
    for path in tmp_path.glob("*.m3u8"):
        errors = iter([1.5, -0.9, -1.5, 0.9, 0])
        path.write_text(re.sub(r"(?<=EXTINF:)[\d.]+", lambda m, e=errors: str(float(m[0]) + next(e)), path.read_text()))
    assert_alike(analyze(manifest), expected)


def test_clocks_that_start_again_without_a_discontinuity(master, expected, tmp_path):
    manifest = package(master, tmp_path, "TS")
    for number in range(4):
        ffmpeg("-ss", 2 * number, "-t", 2, "-i", master, "-crf", 14, tmp_path / f"master{number}.ts")
    assert_alike(report := analyze(manifest), expected)
    assert report.video.start_time is None


@pytest.mark.parametrize("form", ["TS", "TS, sound apart", "DASH timeline"])
def test_sound_that_ends_early_is_no_gap(tmp_path, form):
    video = media.write(tmp_path / "a.mp4", media.take(1, 8), media.tone(3), gop=50)
    assert analyze(package(video, tmp_path / "ladder", form)).gaps == []


@pytest.mark.parametrize(("tail", "gaps"), [(1.5, []), (5, [4, 9])])
def test_a_last_segment_of_sound_alone(tmp_path, tail, gaps):
    video = media.write(tmp_path / "a.mp4", media.take(1, 4, 2), media.tone(4 + tail), gop=50)
    ffmpeg("-i", video, "-c", "copy", whole := tmp_path / "whole.ts")
    packets = [content[at : at + 188] for content in [whole.read_bytes()] for at in range(0, len(content), 188)]
    end = 1 + max(number for number, each in enumerate(packets) if int.from_bytes(each[1:3]) & 0x1FFF == 0x100)
    end = next(number for number in range(end, len(packets)) if packets[number][1:3] == b"\x41\x01")
    (tmp_path / "0.ts").write_bytes(b"".join(packets[:end]))
    (tmp_path / "1.ts").write_bytes(b"".join(packets[:3] + packets[end:]))
    report = analyze(playlist(tmp_path, "#EXTINF:4,\n0.ts", f"#EXTINF:{tail},\n1.ts", "#EXT-X-ENDLIST"))
    assert [*gaps_of(report), report.video.duration] == pytest.approx([*gaps, 4 + tail], abs=0.15)


@pytest.mark.parametrize("sound", [media.tone(12), None], ids=["with sound", "silent"])
def test_a_screen_recording_whose_segments_end_in_held_pictures(tmp_path, sound):
    frames, times = [], [3 * burst + step / 25 for burst in range(4) for step in range(20)]
    for number in range(len(times)):
        frames.append(page := np.full((112, 192, 3), 230, np.uint8))
        page[50:54, 10 : 12 + 2 * number] = 20
    video = media.write(tmp_path / "a.mp4", frames, sound, times=times, gop=20)
    manifest = package(video, tmp_path / "ladder", "TS")
    assert analyze(video).gaps == analyze(manifest).gaps == []
    assert analyze(edit(manifest, r"EXTINF:[\d.]+(?=,\nmaster3)", "EXTINF:9")).gaps  # a held picture, or a lost end


@pytest.mark.parametrize("iv", ["", "\n" + "0f" * 16], ids=["implicit", "stated"])
def test_aes_128_with_a_key_that_can_be_fetched(master, expected, tmp_path, iv):
    (tmp_path / "key").write_bytes(bytes(range(16)))
    (tmp_path / "info").write_text(f"key\nkey{iv}")
    ffmpeg(
        "-i",
        master,
        "-c",
        "copy",
        "-hls_key_info_file",
        "info",
        "-hls_flags",
        "periodic_rekey",
        *FORMS["TS"].split(),
        cwd=tmp_path,
    )
    manifest = tmp_path / "master.m3u8" if iv else edit(tmp_path / "master.m3u8", r",IV=\w+", "")
    assert_alike(analyze(manifest), expected)
    inline = f"data:text/plain;base64,{base64.b64encode(bytes(range(16))).decode()}"
    assert analyze(edit(manifest, 'URI="key"', f'URI="{inline}"')).gaps == []
    with pytest.raises(fracas.FracasError, match="DRM"):
        analyze(edit(manifest, "AES-128", "SAMPLE-AES"))


def test_cookies_stay_with_their_origin_and_addresses_as_they_are(master, tmp_path):
    (tmp_path / "a").mkdir()
    edit(package(master, tmp_path / "a/b", "TS"), r"\.ts", ".ts?t={$t}")
    manifest, elsewhere = edit(tmp_path / "a/b/master.m3u8", "#EXT-X-VERSION:3", '#EXT-X-DEFINE:QUERYPARAM="t"'), []

    def before(request):
        if "master.m3u8" in request.path:
            request.reply(200, manifest.read_bytes(), {"Set-Cookie": "pass=1; Path=/"})
        elif request.headers["Cookie"] != "pass=1" or not re.fullmatch(r"/a//b/\w+\.ts\?t=x\+y", request.path):
            request.reply(403)
        else:
            return False
        return True

    def note_cookie(request):
        elsewhere.append(request.headers["Cookie"])

    with serving(tmp_path, before=before) as address, serving(tmp_path, before=note_cookie) as second:
        edit(manifest, "master3", f"http://{second}/a/b/master3")
        report = scan(f"http://{address}/a//b/master.m3u8?t=x+y", allowed_hosts=second)
    assert (report["gaps"], elsewhere) == ([], [None])


def test_gzip_manifests_in_s3(master, tmp_path, s3):
    package(master, tmp_path, "TS, sound apart")
    for path in tmp_path.iterdir():
        content = gzip.compress(path.read_bytes()) if path.suffix == ".m3u8" else path.read_bytes()
        s3.client.put_object(Bucket="films", Key=f"zipped//{path.name}", Body=content)
    report = scan("s3://films/zipped//master.m3u8")
    assert (report["gaps"], len(report["shots"])) == ([], 4)


def test_a_link_that_expires_midway_fails_as_retryable(start, master, tmp_path):
    package(master, tmp_path / "ladder", "TS")
    expired = []

    def before(request):
        expired.extend(re.findall(r"master3.*old", request.path))
        if refuses := "old" in request.path and bool(expired):
            request.reply(403)
        return refuses or ("token" not in request.path and not request.reply(403))

    with serving(tmp_path / "ladder", before=before) as address:
        server, url = start(allowed_hosts=address), f"http://{address}/master.m3u8?token="
        job = server.ended(server.http.post("/v1/jobs", json={"url": f"{url}old"}).json()["id"])
        assert (job["status"], job["error"]["retryable"]) == ("failed", True)
        server.http.post(f"/v1/jobs/{job['id']}/retry", json={"url": f"{url}new"}).raise_for_status()
        assert server.ended(job["id"])["summary"]["complete"]


def test_thousands_of_representations(master, expected, tmp_path):
    manifest = package(master, tmp_path, "DASH timeline")
    smaller = "".join(f'<Representation id="x{n}" width="64" height="36" bandwidth="1"/>' for n in range(20_000))
    assert_alike(analyze(edit(manifest, r'<Representation id="0"', rf"{smaller}\g<0>")), expected)
