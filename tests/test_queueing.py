"""Priority, retries and retention."""

import time

from servers import SECRET, eventually, mock_server, outcomes, problem, receiver


def test_a_high_job_passes_a_full_queue(start, database_url, tiny):
    server = start("serve", "--no-worker", database_url=database_url, max_queued_jobs=2)
    low = [server.submit(tiny, priority="low") for _ in range(2)]

    def post(priority):
        return server.http.post("/v1/jobs", files={"file": tiny.read_bytes()}, data={"priority": priority})

    assert problem(post("low")) == (429, "queue-full")
    normal, high = server.submit(tiny), post("high").json()["id"]
    assert problem(post("normal")) == (429, "queue-full")
    start("worker", database_url=database_url)
    assert sorted([*low, normal, high], key=lambda job: server.ended(job)["started_at"]) == [high, normal, *low]


def test_a_failed_job_is_retried_with_a_fresh_url(start, database_url, calm):
    def store(request):
        request.reply(200, calm.read_bytes()) if "fresh" in request.path else request.reply(403)

    with mock_server(store) as files, receiver() as (address, events):
        server = start(database_url=database_url, allowed_hosts=f"{files},{address}", webhook_secret=SECRET)
        body = {"url": f"http://{files}/calm.mkv?signature=old", "callback_url": f"http://{address}/"}
        job = server.ended(server.http.post("/v1/jobs", json=body).json()["id"])
        eventually(lambda: server.job(job["id"])["webhook"]["status"] == "delivered")
        server.http.put(f"/v1/titles/{job['title_id']}/review", json={"decisions": {"under-7": "allow"}})
        retry = f"/v1/jobs/{job['id']}/retry"
        assert (job["status"], problem(server.http.post(retry))) == ("failed", (409, "conflict"))
        again = server.http.post(retry, json={"url": f"http://{files}/calm.mkv?signature=fresh"})
        assert (again.status_code, again.json()["id"], again.json()["error"]) == (202, job["id"], None)
        eventually(lambda: "job.succeeded" in [event["type"] for event in events])
    title = server.title(job["title_id"])
    assert (outcomes(title), title["review"]) == (["allow"] * 3, None)
    assert server.http.get(f"/v1/jobs/{job['id']}/shots/0/thumbnail").is_success
    assert problem(server.http.post(retry)) == (409, "conflict")
    server.http.delete(f"/v1/jobs/{job['id']}")
    assert list(server.data.glob("*/*")) == []


def test_a_waiting_master_withdraws_the_approval_and_a_cancelled_one_can_be_retried(start, calm, tiny):
    server = start()
    title_id = server.analysed(calm, reference="film")
    server.stop()
    server = start("serve", "--no-worker", media_roots=calm.parent)
    upload = server.submit(tiny)
    path = server.http.post("/v1/jobs", json={"path": str(calm), "reference": "film"}).json()["id"]
    assert outcomes(server.title(title_id)) == ["review"] * 3
    for job_id in (upload, path):
        server.http.post(f"/v1/jobs/{job_id}/cancel")
    assert "cancelled" in server.title(title_id)["decisions"]["7-11"]["because"]
    assert "erased" in server.http.post(f"/v1/jobs/{upload}/retry").json()["detail"]
    assert server.http.post(f"/v1/jobs/{path}/retry").json()["status"] == "queued"
    start("worker", media_roots=calm.parent)
    eventually(lambda: outcomes(server.title(title_id)) == ["allow"] * 3)


def test_retention_never_brings_an_earlier_video_back_into_force(start, calm, clip):
    server = start("serve", "--no-worker")
    server.submit(calm, reference="film", priority="low")
    later = server.submit(clip, reference="film")
    server.http.post(f"/v1/jobs/{later}/cancel")
    title_id, seen = server.job(later)["title_id"], set()
    time.sleep(1)
    start("worker", retention_days=1 / 86400)
    while "decisions" in (title := server.title(title_id)):
        seen |= set(outcomes(title))
        time.sleep(0.05)
    assert (seen, list(server.data.glob("*/*"))) == ({"review"}, [])
