"""HLS and DASH as FFmpeg and Shaka Packager make them, and a web server for them."""

import json
import platform
import re
import shutil
import subprocess
from contextlib import contextmanager
from urllib.parse import unquote

import pytest

import fracas
from conftest import ROOT, require
from servers import fracas as run
from servers import mock_server

ARCHITECTURE = "arm64" if platform.machine() == "aarch64" else "x64"
HLS = "-f hls -hls_time 2 -hls_playlist_type vod"
APART = "-map 0:v -map 0:a -master_pl_name master.m3u8 -var_stream_map v:0,agroup:a|a:0,agroup:a,default:yes"
DASH = "-f dash -seg_duration 2"
FORMS = {
    "TS": f"{HLS} master.m3u8",
    "TS in one file": f"{HLS} -hls_flags single_file master.m3u8",
    "TS, sound apart": f"{HLS} {APART} v%v.m3u8",
    "fMP4": f"{HLS} -hls_segment_type fmp4 master.m3u8",
    "fMP4, sound apart, in one file each": f"{HLS} {APART} -hls_segment_type fmp4 -hls_flags single_file v%v.m3u8",
    "DASH timeline": f"{DASH} master.mpd",
    "DASH by time": f"{DASH} -media_seg_name c$RepresentationID$-$Time$.m4s master.mpd",
    "DASH template": f"{DASH} -use_timeline 0 master.mpd",
    "DASH list": f"{DASH} -use_template 0 master.mpd",
    "DASH in one file each": f"{DASH} -single_file 1 -global_sidx 1 master.mpd",
}


def ffmpeg(*arguments, cwd=None):
    program = require(shutil.which("ffmpeg"), "ffmpeg")
    subprocess.run([program, "-v", "error", "-y", *map(str, arguments)], check=True, cwd=cwd)


def package(video, folder, form):
    """Returns the manifest."""
    folder.mkdir(exist_ok=True)
    options = (each.replace("|", " ") for each in FORMS[form].split())
    ffmpeg("-i", video, "-c", "copy", *options, cwd=folder)
    for first in folder.glob("c1--*"):  # FFmpeg names it after the encoder's delay, but lists it at 0
        first.rename(folder / "c1-0.m4s")
    return next(folder.glob("master.*"))


def shaka(*arguments, cwd):
    found = [*ROOT.glob(f".venv/tools/node_modules/shaka-packager/bin/packager-linux-{ARCHITECTURE}"), None]
    subprocess.run([require(found[0], "Shaka Packager"), *arguments], check=True, cwd=cwd, capture_output=True)


@contextmanager
def serving(folder, *, ranges=True, before=lambda request: None):
    """Yields the host and port. `before(request)` may answer instead, and then returns True."""

    def handle(request):
        path = folder / unquote(request.path.partition("?")[0]).lstrip("/")
        if before(request):
            return
        if not path.is_file():
            request.reply(404)
        elif ranges and (asked := re.fullmatch(r"bytes=(\d+)-(\d+)", request.headers.get("Range", ""))):
            with path.open("rb") as file:
                first = file.seek(int(asked[1]))
                part = file.read(int(asked[2]) + 1 - first)
            whole = f"bytes {first}-{first + len(part) - 1}/{path.stat().st_size}"
            request.reply(206, part, {"Content-Range": whole}) if part else request.reply(416)
        else:
            request.reply(200, path.read_bytes())

    with mock_server(handle) as address:
        yield address


def analyze(path):
    return fracas.analyze(path, "mm2013")


def scan(address, *options, **settings):
    result = run("scan", address, "--format", "json", *options, model="mm2013", **settings)
    return json.loads(result.stdout) if result.stdout else result.stderr


def assert_alike(report, expected, laps=1):
    shots, right = (sorted(each.shots, key=lambda shot: shot.index) for each in (report, expected))
    assert (report.gaps, report.video.has_audio) == ([], True)
    starts = [shot.start + 8 * lap for lap in range(laps) for shot in right]
    assert [shot.start for shot in shots] == pytest.approx(starts, abs=0.1)
    assert [shot.score for shot in shots] == pytest.approx([shot.score for shot in right] * laps, abs=0.08)
    assert max(shots[:4], key=lambda shot: shot.cues["audio"] or 0).index == 2


def gaps_of(report):
    return [time for gap in report.gaps for time in (gap.start, gap.end)]


def edit(path, pattern, replacement):
    text, count = re.subn(pattern, replacement, path.read_text(), flags=re.DOTALL)
    assert count
    path.write_text(text)
    return path
