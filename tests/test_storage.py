"""The data folder and the database under an operator's mistakes."""

import re
import shutil
import signal
import sqlite3
import subprocess
from contextlib import closing, suppress
from dataclasses import replace

import pytest

from conftest import ROOT, require
from fracas.analysis.report import Report
from fracas.analysis.scoring import score
from fracas.model.folder import load_model, save_model
from fracas.settings import Settings
from fracas.signals.measurements import load_measurements
from servers import SECRET, begin_upload, environment, eventually, fracas, problem


def count_jobs(path):
    with closing(sqlite3.connect(path)) as connection:
        return connection.execute("SELECT count(*) FROM fracas_jobs").fetchone()[0]


def test_a_data_folder_knows_its_database(start, postgres, tiny, tmp_path):
    server = start("serve", "--no-worker", database_url=postgres.url)
    job_id = server.submit(tiny)
    server.stop()
    for mistake in ({"data_dir": server.data}, {"data_dir": tmp_path / "other", "database_url": postgres.url}):
        refused = fracas("serve", "--port", 0, **mistake)
        assert (refused.returncode, "Set FRACAS_DATABASE_URL and FRACAS_DATA_DIR" in refused.stderr) == (1, True)
    assert start(database_url=postgres.url).ended(job_id)["status"] == "succeeded"

    identity, marker = re.search(r"write (\w+) into (\S+);", refused.stderr).groups()
    (tmp_path / marker).write_text(identity)
    assert start(database_url=postgres.url, data_dir=tmp_path / "other").report(job_id).is_success


def test_backups_while_running_and_after_a_stop(start, tiny, tmp_path):
    require(shutil.which("sqlite3"), "sqlite3")
    server = start("serve", "--no-worker")
    server.submit(tiny)
    command = re.search(r"^sqlite3 [^#\n]*", (ROOT / "docs/operations.md").read_text(), re.MULTILINE)[0]
    subprocess.run(command, shell=True, check=True, cwd=tmp_path, env=environment(data_dir=server.data))
    server.submit(tiny)
    assert server.stop() == 0
    copy = shutil.copy(server.data / "fracas.sqlite", tmp_path / "copy")
    assert (count_jobs(next(tmp_path.glob("backup-*"))), count_jobs(copy)) == (1, 2)


def test_a_deleted_jobs_credentials_are_in_no_file(start):
    server = start("serve", "--no-worker", allowed_hosts="127.0.0.1:1", webhook_secret=SECRET)
    url = "http://127.0.0.1:1/film.mp4?signature=hush-hush"

    def stored():
        return any(b"hush-hush" in file.read_bytes() for file in server.data.glob("fracas.sqlite*"))

    job_id = server.http.post("/v1/jobs", json={"url": url, "callback_url": url}).json()["id"]
    assert stored()
    server.http.delete(f"/v1/jobs/{job_id}")
    assert not stored()


def test_a_jobs_stored_measurements_give_its_report(start, clip):
    server = start()
    job_id = server.ended(server.submit(clip))["id"]
    measurements = load_measurements(server.data / "measurements" / f"{job_id}.zip")
    again = score(measurements, load_model("mm2013", Settings()), clip.name)
    assert again == Report.model_validate(server.report(job_id).json())


def test_an_api_that_freezes_during_an_upload_asks_for_it_again(start, clip):
    api, video = start("serve", "--no-worker", worker_timeout_seconds=1), clip.read_bytes()
    start("worker", worker_timeout_seconds=1)
    with begin_upload(api, "/v1/jobs", len(video)) as connection:
        connection.sendall(video[:1000])
        eventually(api.videos_held)
        with closing(sqlite3.connect(api.data / "fracas.sqlite", timeout=30)) as database:
            database.execute("BEGIN IMMEDIATE")  # so that it does not freeze with the lock in its hand
            api.process.send_signal(signal.SIGSTOP)
        eventually(lambda: not api.videos_held())
        api.process.send_signal(signal.SIGCONT)
        connection.sendall(video[1000:])
        answer = connection.recv(4096).decode()
    assert (" 503 " in answer, "retry-after" in answer) == (True, True)
    assert api.http.get("/v1/jobs").json()["jobs"] == []


@pytest.mark.parametrize("drip", [b"", b"x"])
def test_a_stalled_upload_is_dropped(start, drip):
    server = start("serve", "--no-worker", stall_seconds=1)
    with begin_upload(server, "/v1/jobs", 10**6) as connection:
        connection.settimeout(0.2)

        def answer():
            with suppress(TimeoutError):
                return connection.recv(4096)
            connection.sendall(drip)
            return None

        assert b" 408 " in eventually(answer, seconds=20)
    assert server.videos_held() == []


def test_uploads_together_stay_within_the_scratch_size(start):
    server = start("serve", "--no-worker", scratch_size="6MB", min_free_disk="1MB")
    with begin_upload(server, "/v1/jobs", 4 * 10**6) as connection:
        connection.sendall(bytes(3 * 10**6))
        eventually(lambda: sum(path.stat().st_size for path in server.videos_held()) > 10**6)
        for body in (bytes(4 * 10**6), iter([bytes(4 * 10**6)])):
            assert problem(server.http.post("/v1/jobs", content=body)) == (507, "disk-full")
    eventually(lambda: server.http.post("/v1/jobs", content=bytes(4 * 10**6)).status_code == 202)


@pytest.fixture
def small_disk(tmp_path):
    (tmp_path / "data").mkdir()
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=64m", "small", tmp_path / "data"]).returncode:
        pytest.skip("this user may not mount a small file system")
    yield
    subprocess.run(["umount", "--lazy", tmp_path / "data"], check=True)


def test_a_full_disk_is_named_and_jobs_can_still_be_deleted(small_disk, start, clip):
    server = start(min_free_disk="5MB")
    first, second = (server.ended(server.submit(clip))["id"] for _ in range(2))

    def fill():
        with suppress(OSError), (server.data / "filler").open("ab", buffering=0) as filler:
            while True:
                filler.write(bytes(2**16))

    fill()
    assert problem(server.http.get("/readyz")) == (507, "disk-full")
    server.stop()
    fill()
    server = start(min_free_disk="5MB")
    fill()
    assert server.http.delete(f"/v1/jobs/{first}").status_code == 204
    assert problem(server.http.post("/v1/jobs", content=bytes(15 * 10**6))) == (507, "disk-full")
    fill()

    def judge():
        return server.http.put(f"/v1/jobs/{second}/shots/0/verdict", json={"verdict": "violent"})

    assert eventually(lambda: fill() or ((answer := judge()).is_error and problem(answer))) == (507, "disk-full")
    assert server.report(second).is_success
    (server.data / "filler").unlink()
    assert judge().is_success and server.http.get("/readyz").is_success
    assert server.ended(server.submit(clip))["status"] == "succeeded"


def test_an_unexpected_exception_is_an_internal_error_with_a_traceback(start, tiny, tmp_path):
    model = load_model("mm2013", Settings())
    save_model(replace(model, fusion=replace(model.fusion, centres=model.fusion.centres.repeat(7))), tmp_path / "m/odd")
    server = start(models_dir=tmp_path / "m")
    in_analysis = server.ended(server.submit(tiny, model="odd"))
    (server.data / "measurements").rmdir()
    (server.data / "measurements").touch()
    in_worker = server.ended(server.submit(tiny))
    for job, exception in ((in_analysis, "ValueError"), (in_worker, "NotADirectoryError")):
        assert job["error"]["type"] == "urn:fracas:problem:internal-error"
        logged = [str(line) for line in server.log() if line.get("job_id") == job["id"] and line["level"] == "ERROR"]
        assert "Traceback" in logged[0] and exception in logged[0]
