"""PostgreSQL as operators hand it out: behind a pooler, shared by schema, or with few rights."""

from concurrent.futures import ThreadPoolExecutor

from buckets import find_tool
from conftest import require
from servers import SECRET, eventually, fracas, receiver


def test_behind_pgbouncer_in_transaction_mode(start, postgres, tiny):
    with postgres.pooled(require(find_tool("pgbouncer"), "PgBouncer")) as url, ThreadPoolExecutor(6) as pool:
        commands = [("serve", "--no-worker"), ("worker",)]
        api, worker = pool.map(lambda command: start(*command, database_url=url), commands)
        jobs = list(pool.map(lambda _: api.submit(tiny), range(30)))
        assert {api.ended(job)["status"] for job in jobs} == {"succeeded"}
        assert [line for each in (api, worker) for line in each.log() if line["level"] != "INFO"] == []


def test_two_installations_in_one_database_share_no_work(start, postgres, tiny, tmp_path):
    def installation(name, *command):
        url = f"{postgres.url}?options=-csearch_path%3D{name}"
        return start(*command, database_url=url, data_dir=tmp_path / name, allowed_hosts=hook, webhook_secret=SECRET)

    postgres.execute("CREATE SCHEMA staging")
    with receiver() as (hook, events):
        public, staging = installation("public"), installation("staging", "serve", "--no-worker")
        queued, cancelled = (staging.submit(tiny, callback_url=f"http://{hook}/") for _ in range(2))
        staging.http.post(f"/v1/jobs/{cancelled}/cancel")
        assert public.ended(public.submit(tiny))["status"] == "succeeded"
        assert (staging.job(queued)["status"], events) == ("queued", [])
        postgres.execute("DROP SCHEMA staging_dbos CASCADE")  # as after an upgrade from a queue that they shared
        installation("staging", "worker")
        eventually(lambda: {"job.succeeded", "job.cancelled"} <= {event["type"] for event in events})


def test_a_role_that_may_not_create_is_told_the_remedy(start, postgres, tiny, tmp_path):
    def refusal():
        result = fracas("serve", "--port", 0, database_url=url, data_dir=tmp_path / "data")
        assert (result.returncode, "Traceback" in result.stderr) == (1, False)
        return result.stderr

    postgres.execute("CREATE ROLE guest LOGIN", "REVOKE CREATE ON SCHEMA public FROM PUBLIC")
    url = postgres.url.replace("fracas@", "guest@")
    assert "GRANT USAGE, CREATE ON SCHEMA" in refusal()
    postgres.execute("GRANT USAGE, CREATE ON SCHEMA public TO guest")
    assert 'CREATE SCHEMA "dbos" AUTHORIZATION' in refusal()
    postgres.execute('CREATE SCHEMA "dbos" AUTHORIZATION guest')
    server = start(database_url=url)
    assert server.ended(server.submit(tiny))["status"] == "succeeded"
