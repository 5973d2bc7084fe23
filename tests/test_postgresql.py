"""PostgreSQL as operators hand it out: behind a pooler, shared by schema, or with few rights."""

from concurrent.futures import ThreadPoolExecutor

from buckets import find_tool
from conftest import require
from servers import SECRET, eventually, fracas, problem, receiver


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


def test_a_failover_that_leaves_it_read_only_for_a_while_loses_no_job(start, postgres, film, tiny):
    def set_read_only(value):
        postgres.execute(f"ALTER SYSTEM SET default_transaction_read_only = {value}", "SELECT pg_reload_conf()")

    server = start(database_url=postgres.url, worker_timeout_seconds=2)
    server.under_way(job_id := server.submit(film))
    set_read_only("on")
    refused = eventually(lambda: (answer := server.http.post("/v1/jobs", content=b"video")).is_error and answer)
    assert problem(refused) == (503, "unavailable")
    set_read_only("off")
    assert server.ended(job_id)["status"] == "succeeded"

    # As if DBOS had taken a job from its queue, and then failed to record its start.
    postgres.execute(
        "CREATE FUNCTION taken() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN NEW.status = 'PENDING'; "
        "NEW.executor_id = (SELECT id FROM fracas_processes); RETURN NEW; END$$",
        "CREATE TRIGGER taken BEFORE INSERT ON dbos.workflow_status FOR EACH ROW EXECUTE FUNCTION taken()",
    )
    dropped = server.submit(tiny)
    postgres.execute("DROP TRIGGER taken ON dbos.workflow_status")
    assert server.ended(dropped)["status"] == "succeeded"
