"""Clips show the very footage that they claim to, within their limits."""

import io
import json
import shutil
import zipfile

import av
import cv2
import numpy as np
import pytest

import media
from fracas.model.folder import SHIPPED
from ladders import ffmpeg, package
from servers import Process, problem

SEEDS = range(20, 32)  # a shot of 2 s each
FIGHT = 7


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """Its model flags only the agitated shot, even at `low`."""
    shutil.copytree(SHIPPED / "mm2013", model := tmp_path_factory.mktemp("models") / "picky")
    manifest = json.loads((model / "manifest.json").read_text())
    (model / "manifest.json").write_text(
        json.dumps(manifest | {"thresholds": {"low": 0.2, "medium": 0.25, "high": 0.4}})
    )
    settings = {"model": model, "api_keys": "k", "media_roots": tmp_path_factory.getbasetemp()}
    process = Process(tmp_path_factory.mktemp("previews"), **settings)
    yield process
    process.stop()


@pytest.fixture(scope="module")
def master(tmp_path_factory):
    shots = [(media.turmoil if number == FIGHT else media.take)(seed, 2) for number, seed in enumerate(SEEDS)]
    sound = np.concatenate([media.tone(2 * FIGHT), media.bangs(2), media.tone(2 * (len(SEEDS) - FIGHT - 1))])
    plain = media.write(
        tmp_path_factory.mktemp("master") / "plain.mp4", [frame for shot in shots for frame in shot], sound
    )
    ffmpeg("-i", plain, "-c:a", "copy", "-g", 75, "-sc_threshold", 0, path := plain.with_name("master.mp4"))
    return path


def analysed(server, path):
    job = server.ended(server.http.post("/v1/jobs", json={"path": str(path)}).json()["id"])
    return f"/v1/jobs/{job['id']}/previews", server.report(job["id"], min_level="low").json()


def shot_in(frame):
    def small(picture):
        return cv2.resize(picture, (6, 4), interpolation=cv2.INTER_AREA).astype(int)

    return np.argmin([np.abs(small(media.scenery(seed)) - small(frame)).mean() for seed in SEEDS])


@pytest.mark.parametrize("form", ["mp4", "late.ts", "mkv", "avi", "TS, sound apart", "DASH timeline"])
def test_a_clip_holds_its_scene_with_sound_at_the_right_times(server, master, tmp_path, form):
    if " " in form:
        video = package(master, tmp_path, form)
    else:
        options = {"late.ts": ["-c", "copy", "-output_ts_offset", 600], "avi": ["-q:v", 2]}.get(form, ["-c", "copy"])
        ffmpeg("-i", master, *options, video := tmp_path / f"a.{form}")
    path, report = analysed(server, media.settled(video))
    index = server.http.get(path).json()
    number, span = next(
        (n, each) for n, each in enumerate(index["clips"]) if each["start"] < 2 * FIGHT + 1 < each["end"]
    )
    assert (span["start"], span["end"]) == pytest.approx((2 * FIGHT - 2, 2 * FIGHT + 4), abs=0.15)
    content = server.http.get(f"{path}/clips/{number}").content
    with av.open(io.BytesIO(content)) as clip:
        shown = [(span["start"] + each.time, shot_in(each.to_ndarray(format="rgb24"))) for each in clip.decode(video=0)]
    assert len(shown) == pytest.approx(25 * (span["end"] - span["start"]), abs=3)
    assert all(shot == time // 2 for time, shot in shown if 0.1 < time % 2 < 0.6)
    with av.open(io.BytesIO(content)) as clip:
        loud = [span["start"] + each.time for each in clip.decode(audio=0) if np.abs(each.to_ndarray()).max() > 0.3]
    assert (min(loud), max(loud)) == (pytest.approx(2 * FIGHT, abs=0.2), pytest.approx(2 * FIGHT + 1.9, abs=0.3))
    starts = np.array([each["start"] for each in index["stills"]])
    assert all(np.abs(starts - window["start"]).min() < 0.01 for window in report["windows"])


def test_a_brief_event_in_a_calm_shot_gets_a_still_of_its_own(server, tmp_path):
    frames = media.take(1, 6, 0)
    for frame in frames[5:15]:  # far from the middle of its two seconds
        frame[40:70, 80:120] = 255
    path, _ = analysed(server, media.settled(media.write(tmp_path / "a.mp4", frames)))
    spans = server.http.get(path).json()["stills"]
    number = next(number for number, each in enumerate(spans) if each["start"] <= 0.3 < each["end"])
    still = cv2.imdecode(
        np.frombuffer(server.http.get(f"{path}/stills/{number}").content, np.uint8), cv2.IMREAD_GRAYSCALE
    )
    assert cv2.resize(still, frames[0].shape[1::-1])[45:65, 85:115].min() > 235
    assert len(spans) <= 6 and [each["end"] for each in spans[:-1]] == [each["start"] for each in spans[1:]]


def test_previews_are_upright_and_uncropped_need_a_key_and_go_with_the_job(server, clip, tmp_path):
    ffmpeg("-i", clip, "-vf", "scale=1280:540,pad=1280:720:0:90", "-preset", "ultrafast", wide := tmp_path / "wide.mp4")
    ffmpeg("-i", wide, "-c", "copy", "-metadata:s:v", "rotate=90", turned := tmp_path / "turned.mp4")
    path, _ = analysed(server, turned)
    images = (np.frombuffer(server.http.get(f"{path}/stills/{number}").content, np.uint8) for number in range(8))
    still = max((cv2.imdecode(each, cv2.IMREAD_GRAYSCALE) for each in images), key=len)
    assert (still.shape, still[:, :20].max() < 30, still[:, 100].min() > 30) == ((384, 216), True, True)
    with av.open(io.BytesIO(server.http.get(f"{path}/clips/0").content)) as preview:
        assert (preview.streams.video[0].width, preview.streams.video[0].height) == (360, 640)
    assert problem(server.http.get(f"{path}/clips/0", headers={"Authorization": ""})) == (401, "unauthorized")
    server.http.delete(job := path.removesuffix("/previews"))
    assert list(server.data.rglob(f"{job[-32:]}*")) == []


def test_a_clock_that_starts_again_gets_no_clip_of_the_wrong_footage(server, master, clip, tmp_path):
    for number, part in enumerate((master, clip)):
        ffmpeg("-i", part, "-c", "copy", tmp_path / f"{number}.ts")
    (joined := tmp_path / "joined.ts").write_bytes((tmp_path / "0.ts").read_bytes() + (tmp_path / "1.ts").read_bytes())
    index = server.http.get(analysed(server, media.settled(joined))[0]).json()
    assert (index["clips"], len(index["stills"]) >= 16) == ([], True)


def test_a_violent_film_stays_within_its_room(server, tmp_path):
    noise = np.random.default_rng(0)
    frames = [np.clip(each + noise.normal(0, 20, each.shape), 0, 255).astype(np.uint8) for each in media.turmoil(1, 2)]
    job = server.ended(
        server.submit(media.looped(media.write(tmp_path / "a.mp4", frames), tmp_path / "b.mp4", 160), model="mm2013")
    )
    stored = server.data / "previews" / f"{job['id']}.zip"
    assert stored.stat().st_size <= 40e6 * 320 / 3600
    assert "clips/0.mp4" in zipfile.ZipFile(stored).namelist()


def test_previews_can_be_turned_off(start, clip):
    server = start(previews="None")
    job = server.ended(server.submit(clip))
    assert server.http.get(f"/v1/jobs/{job['id']}/previews").json() == {"format_version": 1, "clips": [], "stills": []}
    assert list(server.data.glob("previews/*")) == []
