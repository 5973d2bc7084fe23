import os
import signal
from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings

import media
from buckets import S3Server, aws_environment, find_tool
from postgres import Postgres, find_pg_ctl
from servers import Process

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=150, database=None)
settings.load_profile("seeded")
ROOT = Path(__file__).parents[1]
DATA = Path(os.environ.get("FRACAS_TEST_DATA", ROOT.parent / "shared" / "data"))
needs_data = pytest.mark.skipif(not DATA.is_dir(), reason="no sample data; set FRACAS_TEST_DATA")


def pytest_addoption(parser):
    parser.addoption("--histories", type=int, default=20, help="how many the test of the review rules tries")


def require(program, name):
    """CI installs every program, so there a missing one is a failure."""
    if not program:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed")
    return program


@pytest.fixture(scope="session")
def clip(tmp_path_factory):
    """8 s in four shots. The third is agitated and has bangs."""
    frames = media.take(1, 2) + media.take(2, 2) + media.turmoil(3, 2) + media.take(4, 2)
    sound = np.concatenate([media.tone(4), media.bangs(2), media.tone(2)])
    return media.write(tmp_path_factory.mktemp("media") / "clip.mp4", frames, sound, options={"movflags": "faststart"})


@pytest.fixture(scope="session")
def calm(clip):
    """8 s in four quiet shots."""
    frames = [frame for seed in (1, 2, 5, 4) for frame in media.take(seed, 2)]
    return media.write(clip.with_name("calm.mkv"), frames, media.tone(8))


@pytest.fixture(scope="session")
def film(clip):
    """Takes several seconds to analyse."""
    return media.looped(clip, clip.with_name("film.mp4"), 60)


@pytest.fixture(scope="session")
def tiny(clip):
    return media.write(clip.with_name("tiny.mp4"), media.take(1, 0.4))


@pytest.fixture(scope="session")
def master(clip):
    """The clip with reordered frames, and a key frame every 2 s."""
    from ladders import ffmpeg

    ffmpeg("-i", clip, "-c:a", "copy", "-crf", 14, "-g", 50, "-sc_threshold", 0, path := clip.with_name("master.mp4"))
    return path


@pytest.fixture(scope="session")
def expected(master):
    from ladders import analyze

    return analyze(master)


@pytest.fixture
def start(tmp_path):
    """Starts processes that share one data folder, and kills what is left of them."""
    started = []

    def start_process(*command, **settings):
        started.append(Process(tmp_path, *command, **settings))
        return started[-1]

    yield start_process
    for process in started:
        process.stop(signal.SIGKILL)


@pytest.fixture
def postgres():
    require(find_pg_ctl(), "PostgreSQL")
    server = Postgres()
    yield server
    server.remove()


@pytest.fixture(scope="session")
def s3_server(tmp_path_factory):
    require(find_tool("weed"), "SeaweedFS")
    server = S3Server(tmp_path_factory.mktemp("s3"))
    yield server
    server.stop()


@pytest.fixture
def s3(s3_server, monkeypatch):
    """For the processes that the test starts."""
    for name, value in aws_environment(s3_server.url).items():
        monkeypatch.setenv(name, value)
    return s3_server


@pytest.fixture
def page():
    from browsers import browser_page

    with browser_page() as opened:
        yield opened


@pytest.fixture(params=["sqlite", "postgresql"])
def database_url(request):
    return request.getfixturevalue("postgres").url if request.param == "postgresql" else ""
