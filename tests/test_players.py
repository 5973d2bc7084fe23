"""Skip lists, judged by the frames that a real player shows."""

import os
import re
import shutil
import subprocess
from urllib.parse import urlsplit

import cv2
import numpy as np
import pytest
from fastapi.staticfiles import StaticFiles
from fastapi.testclient import TestClient

import fracas
import media
from conftest import ROOT, require
from fracas import errors
from fracas.exports.formats import View, render_for_file
from reports import report_of
from servers import fracas as run

FRAMES, SKIPPED = 150, range(50, 100)


@pytest.fixture(scope="module")
def numbered(tmp_path_factory):
    """6 s in which each frame shows its number as eight bars."""
    bits = np.unpackbits(np.arange(FRAMES, dtype=np.uint8)[:, None], axis=1)
    frames = [np.broadcast_to(255 * row.repeat(24)[:, None], (112, 192, 3)) for row in bits]

    def reorder(stream):
        stream.codec_context.options["bf"] = "2"

    path = tmp_path_factory.mktemp("numbered") / "a.mp4"
    return media.write(path, frames, media.tone(6), gop=25, prepare=reorder)


def copy_of(source, path, shift=0):
    return media.remux(path, *(media.Track(source, kind, shift=shift) for kind in ("video", "audio")))


def shown_by_mpv(film, pieces):
    """The numbers of the frames, where the film has these scores."""
    report = report_of(pieces)
    report.video = fracas.analyze(film, "mm2013").video
    playlist, frames = film.with_name("list.mpv.edl"), film.with_name("frames")
    playlist.write_bytes(render_for_file(report, View(format="mpv", padding=0.1), film))
    options = ["--no-config", "--no-audio", "--untimed", "--vo=image", f"--vo-image-outdir={frames}", "--frames=999"]
    command = [require(shutil.which("mpv"), "mpv"), *options, playlist]
    subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, check=True, timeout=60)
    bars = (cv2.resize(cv2.imread(str(path), 0), (8, 1), interpolation=cv2.INTER_AREA) for path in frames.iterdir())
    return {np.packbits(row > 128).item() for row in bars}


@pytest.mark.parametrize(
    ("name", "shift"),
    [
        ("Été, un film; très long!.mp4", 0),
        (os.fsdecode(b"caf\xe9.mp4"), 0),
        ("a.mp4", 10),
        ("a.mkv", 3),
        ("a.ts", 1.4),
        ("a.ts", 600),
    ],
    ids=ascii,
)
def test_mpv_shows_all_but_the_skipped_frames(tmp_path, numbered, name, shift):
    shown = shown_by_mpv(copy_of(numbered, tmp_path / name, shift), [(2, 0.1), (2, 0.9), (2.1, 0.1)])
    assert not shown & set(SKIPPED)
    resumes = 125 if name.endswith(".ts") else 105  # in a transport stream, mpv seeks to the next key frame
    assert shown >= {*range(45), *range(resumes, FRAMES - 1)}


def test_mpv_plays_a_list_that_skips_everything(tmp_path, numbered):
    assert shown_by_mpv(copy_of(numbered, tmp_path / "a.mp4"), [(6.1, 0.9)]) == {0}  # one black frame


def test_no_mpv_list_points_into_a_clock_that_starts_again(tmp_path, numbered):
    path = copy_of(numbered, tmp_path / "a.ts")
    path.write_bytes(path.read_bytes() * 2)
    with pytest.raises(errors.InvalidRequestError, match="Remux"):
        render_for_file(fracas.analyze(path, "mm2013"), View(format="mpv"), path)


def played(page):
    """Play the video to its end, and give the edges of what was shown."""
    return page.locator("video").evaluate(
        """async video => {
            await video.play();
            await new Promise(resolve => video.addEventListener("ended", resolve));
            const {played} = video;
            return Array.from({length: played.length}, (_, i) => [played.start(i), played.end(i)]).flat();
        }"""
    )


def test_the_html5_snippet_of_the_docs_skips(page, clip, tmp_path):
    manual = (ROOT / "docs/skip-lists.md").read_text()
    (tmp_path / "index.html").write_text(re.search(r"```html\n(.*?)```", manual, re.S)[1])
    shutil.copy(clip, tmp_path / "film.mp4")
    assert run("scan", tmp_path / "film.mp4", "--format", "vtt", "--sidecar", model="mm2013").returncode == 0
    site = TestClient(StaticFiles(directory=tmp_path))

    def serve(route):
        answer = site.get(urlsplit(route.request.url).path, headers=route.request.headers)
        route.fulfill(status=answer.status_code, headers=dict(answer.headers), body=answer.content)

    page.route("**/*.{html,mp4,vtt}", serve)
    page.goto("http://127.0.0.1:8000/index.html")
    page.wait_for_function("document.querySelector('track').readyState === HTMLTrackElement.LOADED")
    assert played(page) == pytest.approx([0, 3.5, 6.5, 8], abs=0.45)
