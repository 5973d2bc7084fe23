"""Real processes that die, on SQLite and on PostgreSQL."""

import signal
import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

import fracas
from servers import eventually, is_gone


@pytest.fixture(scope="module")
def right_report(film):
    return fracas.analyze(film, "mm2013").model_dump(mode="json")


@pytest.fixture
def check_ended_once(right_report):
    def check(job_id, api, *others):
        assert api.ended(job_id)["status"] == "succeeded"
        assert api.report(job_id).json() == right_report
        eventually(lambda: not api.videos_held())

        def endings():
            lines = [line for process in (api, *others) for line in process.log() if line.get("job_id") == job_id]
            return [line["message"] for line in lines if line["message"] in ("job succeeded", "job failed")]

        assert eventually(endings) == ["job succeeded"]

    return check


def test_a_killed_server_finishes_its_jobs_after_a_restart(start, database_url, film, tiny, check_ended_once):
    first = start(database_url=database_url)
    running, queued = first.submit(film), first.submit(tiny)
    first.under_way(running)
    with ThreadPoolExecutor() as pool:
        pool.submit(first.http.post, "/v1/analyze?model=default", content=film.read_bytes())
        eventually(lambda: len(list(first.data.glob("uploads/*"))) == 3)
        children = first.children()
        first.stop(signal.SIGKILL)
    eventually(lambda: all(map(is_gone, children)), seconds=10)
    second = start(database_url=database_url)
    assert second.ended(queued)["status"] == "succeeded"
    check_ended_once(running, second, first)
    assert len(second.http.get("/v1/jobs").json()["jobs"]) == len(list(second.data.glob("thumbnails/*"))) == 2


def test_a_dead_workers_job_goes_to_another(start, database_url, film, check_ended_once):
    api = start("serve", "--no-worker", database_url=database_url)
    doomed = start("worker", database_url=database_url)
    job_id = api.submit(film)
    api.under_way(job_id)
    (analysis,) = doomed.busy_children()
    analysis.suspend()  # so that it is still at work when the other is up
    survivor = start("worker", database_url=database_url)
    doomed.stop(signal.SIGKILL)
    analysis.kill()
    check_ended_once(job_id, api, doomed, survivor)
    assert 'fracas_jobs_total{outcome="succeeded"} 1.0' in survivor.http.get("/metrics").text


def test_the_metrics_show_a_job_waiting_when_its_only_worker_dies(start, film):
    api, worker = start("serve", "--no-worker", worker_timeout_seconds=2), start("worker", worker_timeout_seconds=2)
    api.under_way(api.submit(film, model="default"))
    eventually(lambda: "fracas_jobs_running 1.0" in api.http.get("/metrics").text)
    worker.stop(signal.SIGKILL)
    fires = {"fracas_jobs_running 0.0", 'fracas_queue_depth{queue="jobs"} 1.0'}  # FracasNoWorker's condition
    eventually(lambda: fires <= set(api.http.get("/metrics").text.splitlines()))


def test_sigterm_hands_a_job_back_without_using_up_its_attempts(start, database_url, film, check_ended_once):
    servers = [start(database_url=database_url, shutdown_seconds=0, worker_timeout_seconds=600)]
    job_id = servers[0].submit(film)
    for _ in range(3):
        eventually(servers[-1].busy_children)[0].suspend()
        children = servers[-1].children()
        servers[-1].process.terminate()
        assert servers[-1].stop() == 0
        assert all(map(is_gone, children))
        assert ({line["level"] for line in servers[-1].log()}, "Traceback" in servers[-1].log_path.read_text()) == (
            {"INFO"},
            False,
        )
        servers.append(start(database_url=database_url, shutdown_seconds=0, worker_timeout_seconds=600))
    check_ended_once(job_id, *reversed(servers))


def test_a_job_that_keeps_killing_workers_fails(start, film):
    server = start(worker_timeout_seconds=1)
    job_id = server.submit(film, model="default")
    for _ in range(3):
        eventually(server.busy_children)
        server.stop(signal.SIGKILL)
        server = start(worker_timeout_seconds=1)
    error = server.ended(job_id)["error"]
    assert (error["type"], error["retryable"]) == ("urn:fracas:problem:worker-lost", True)
    assert server.http.post(f"/v1/jobs/{job_id}/retry").status_code == 202
    server.under_way(job_id)
    server.http.post(f"/v1/jobs/{job_id}/cancel")
    eventually(lambda: not server.videos_held())


def test_a_database_restart_mid_job(start, postgres, film, tiny, check_ended_once):
    server = start(database_url=postgres.url)
    job_id = server.submit(film)
    server.under_way(job_id)
    postgres.stop()
    assert server.http.get("/healthz").status_code == 200
    assert server.http.get("/readyz").status_code == server.http.get(f"/v1/jobs/{job_id}").status_code == 503
    assert "fracas_database_up 0.0" in server.http.get("/metrics").text
    time.sleep(6)  # longer than a worker may be silent
    postgres.start()
    check_ended_once(job_id, server)
    assert server.ended(server.submit(tiny))["status"] == "succeeded"


def test_a_locked_sqlite_mid_job(start, film, check_ended_once):
    server = start()
    job_id = server.submit(film)
    server.under_way(job_id)
    with closing(sqlite3.connect(server.data / "fracas.sqlite", timeout=30)) as connection:
        connection.execute("BEGIN EXCLUSIVE")
        time.sleep(6)
        assert server.http.get("/healthz").status_code == 200
    check_ended_once(job_id, server)


def test_a_crash_fails_only_its_own_job(start, database_url, film, tiny):
    server = start(database_url=database_url)
    crashing, following = server.submit(film), server.submit(tiny)
    eventually(server.busy_children)[0].send_signal(signal.SIGSEGV)
    error = server.ended(crashing)["error"]
    assert (error["type"], error["retryable"]) == ("urn:fracas:problem:analysis-crashed", False)
    assert server.ended(following)["status"] == "succeeded"
    eventually(lambda: not server.videos_held())


def test_200_jobs_from_20_clients(start, database_url, tiny):
    server = start(database_url=database_url, worker_timeout_seconds=30)
    with ThreadPoolExecutor(20) as clients:
        submissions = [clients.submit(server.submit, tiny) for _ in range(200)]

        def all_succeeded():
            assert server.http.get("/healthz", timeout=10).status_code == 200
            return len(server.http.get("/v1/jobs?status=succeeded&limit=500").json()["jobs"]) == 200

        eventually(lambda: time.sleep(0.3) or all_succeeded(), seconds=600)
    assert len({each.result() for each in submissions}) == 200
    eventually(lambda: sum(line["message"] == "job succeeded" for line in server.log()) == 200)
