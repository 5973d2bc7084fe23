"""What earlier releases stored opens whole. The archives were written by their own servers."""

import json
import shutil
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from standardwebhooks import Webhook

from conftest import ROOT
from fracas.settings import Settings
from fracas.storage.database import Database
from fracas.storage.storage import Storage
from fracas.storage.tables import Row
from postgres import find_pg_ctl
from servers import SECRET, environment, eventually, fracas, mock_server, outcomes


@pytest.fixture
def answers(tmp_path, database_url):
    return restore("0.1.0", tmp_path, database_url)


def restore(release, tmp_path, database_url):
    """Puts the old data in place, and gives what the old server answered."""
    shutil.unpack_archive(ROOT / f"tests/stored/{release}-{'postgresql' if database_url else 'sqlite'}.zip", tmp_path)
    if database_url:
        psql = [find_pg_ctl().with_name("psql"), "--set=ON_ERROR_STOP=1", "--file", tmp_path / "dump.sql", database_url]
        subprocess.run(psql, check=True, stdout=subprocess.DEVNULL)
    return json.loads((tmp_path / "answers.json").read_text())


@pytest.fixture
def settings(tmp_path, database_url):
    return Settings(data_dir=tmp_path / "data", database_url=database_url or None)


def execute(settings, statement):
    engine = Database(settings).engine
    with engine.begin() as connection:
        result = connection.exec_driver_sql(statement)
        value = result.scalar() if result.returns_rows else None
    engine.dispose()
    return value


def test_reports_verdicts_thumbnails_uploads_and_webhooks_survive(start, answers, settings, database_url):
    events = {}

    def receiver(request):
        event = Webhook(SECRET).verify(request.body, dict(request.headers))
        events[event["type"], event["data"]["id"]] = request.headers["webhook-id"], event["data"]
        request.reply(204)

    with mock_server(receiver) as address:
        execute(settings, f"UPDATE fracas_jobs SET callback_url = 'http://{address}/' WHERE callback_url IS NOT NULL")
        server = start(database_url=database_url, allowed_hosts=address, webhook_secret=SECRET)
        queued, untold = answers.pop("queued")["job"], answers["untold"]["job"]
        assert server.ended(queued["id"])["status"] == "succeeded"
        eventually(lambda: {("job.succeeded", job["id"]) for job in (queued, untold)} <= set(events))
    message_id, told = events["job.succeeded", untold["id"]]
    assert (message_id, told | untold) == (f"msg_{untold['id']}", told)

    # These two show the same picture, so each now has the other's verdicts too.
    twins = [answers.pop(name) for name in ("first", "again")]
    given = {
        (shot["start"], shot["end"], shot["verdict"])
        for each in twins
        for shot in each["report"]["shots"]
        if "verdict" in shot
    }
    (title_id,) = {server.job(each["job"]["id"])["title_id"] for each in twins}
    assert (len(given), server.verdicts(title_id)) == (3, sorted(given))
    for each in twins:
        assert server.report(each["job"]["id"]).json()["windows"] == each["report"]["windows"]
    for answer in answers.values():
        job, now = answer["job"], server.job(answer["job"]["id"])
        assert now | job | {"webhook": None} == now | {"webhook": None}
        assert server.report(job["id"]).json() == answer["report"]
        for shot in answer["report"].get("shots", []):
            thumbnail = server.http.get(f"/v1/jobs/{job['id']}/shots/{shot['index']}/thumbnail")
            assert thumbnail.content.startswith(b"\xff\xd8")
    titles = {title["reference"] or title["status"]: title for title in server.http.get("/v1/titles").json()["titles"]}
    assert sorted(titles) == ["failed", "queued", "replaced", "succeeded", "twice"]
    assert (titles["replaced"]["unapplied_verdicts"], outcomes(titles["failed"])) == (1, ["review"] * 3)
    assert len(server.http.get("/v1/labels").text.splitlines()) == 1 + 5


def test_old_verdicts_carry_over_to_a_new_analysis(start, answers, database_url, clip, calm):
    server = start(database_url=database_url)
    title_id = server.analysed(clip, reference="twice")
    assert server.verdicts(title_id) == [(0, 2, "violent"), (4, 6, "nonviolent"), (6, 8, "violent")]
    for name in ("first", "again"):
        server.http.delete(f"/v1/jobs/{answers[name]['job']['id']}")
    assert len(server.verdicts(server.analysed(clip, reference="twice"))) == 3
    server.judge(title_id, 2, 3, "violent")
    server.analysed(calm, reference="twice")
    assert server.verdicts(title_id, "unapplied") == [(4, 6, "nonviolent")]


def has_all_of(old, new):
    if isinstance(old, dict):
        return all(has_all_of(value, new[name]) for name, value in old.items() if name != "because")
    return len(old) == len(new) and all(map(has_all_of, old, new)) if isinstance(old, list) else old == new


def test_titles_of_52796ff_become_histories_and_keep_their_decisions(start, settings, tmp_path, database_url, clip):
    answers = restore("52796ff", tmp_path, database_url)
    keys = {"api_keys": "admin", "reviewer_keys": "first=a,second=b", "webhook_secret": SECRET}
    server = start("serve", "--no-worker", database_url=database_url, **keys)
    titles = {each["reference"]: each for each in server.http.get("/v1/titles").json()["titles"]}
    unseen = titles["allowed while it waited"]
    assert server.http.get("/v1/labels").text == answers.pop("labels")
    assert outcomes(answers.pop(f"/v1/titles/{unseen['id']}")) == ["allow"] * 3
    assert (outcomes(unseen), unseen["lapsed_review"]["by"]) == (["review"] * 3, "first")
    assert [name for name, each in titles.items() if (each["webhook"] or {}).get("status") == "pending"] == [
        unseen["reference"]
    ]
    for path, old in answers.items():
        new = server.http.get(path).json()
        assert old.get("status") == new.get("status") == 409 or has_all_of(old, new), (path, old, new)

    blocked, copied = (f"/v1/titles/{titles[name]['id']}" for name in ("blocked", "copied"))
    events = server.http.get(f"{blocked}/history").json()["events"]
    assert [each["type"] for each in events] == [
        "video",
        "analysis",
        *["verdict"] * 3,
        "sign-off",
        "verdict",
        "decisions",  # as they were stored
        "decisions",  # with `uncut` worked out
    ]
    assert outcomes(server.http.put(f"{blocked}/review").json()) == ["block", "block", "allow"]
    assert server.http.get("/v1/titles?q=amelie 2001").json()["titles"] == [titles["untouched"]]
    upload = next(server.data.glob("uploads/*")).read_bytes()
    again = server.http.post("/v1/jobs?reference=queued", content=upload, headers={"Idempotency-Key": "k"})
    assert again.json()["id"] == titles["queued"]["job_id"]

    start("worker", database_url=database_url, **keys)
    assert server.ended(again.json()["id"])["status"] == "succeeded"
    assert outcomes(server.title(server.analysed(clip, reference="copied"))) == outcomes(titles["copied"])
    later = titles["re-scored only"]
    assert outcomes(server.judge(later["id"], 0, 0.1, None)) == outcomes(later)
    for title in titles.values():
        server.http.delete(f"/v1/titles/{title['id']}")
    assert (list(server.data.glob("*/*")), server.http.get(copied).status_code) == ([], 404)


def test_rescore_names_the_titles_whose_reader_had_a_known_fault(tmp_path):
    restore("52796ff", tmp_path, "")
    plain, again = (
        fracas("rescore", *more, data_dir=tmp_path / "data", model="mm2013") for more in ([], ["--read-again"])
    )
    named = [line for line in plain.stderr.splitlines() if line.startswith("Read by an older reader")]
    assert (plain.returncode, any("untouched" in line for line in named), "dark copy" in plain.stderr) == (
        0,
        True,
        True,
    )
    assert (again.returncode, "\tuntouched\t" in again.stdout) == (1, True)


def test_the_migrated_tables_are_the_declared_ones(answers, settings):
    with Storage(settings).database.engine.connect() as connection:
        ours = {"include_name": lambda name, kind, _: kind != "table" or name in Row.metadata.tables}
        assert compare_metadata(MigrationContext.configure(connection, opts=ours), Row.metadata) == []


def test_a_crash_during_migration_changes_nothing(start, answers, settings, database_url):
    crash = """
import os, sqlalchemy as sa
from fracas.settings import Settings
from fracas.storage.storage import Storage
@sa.event.listens_for(sa.Engine, "after_cursor_execute")
def die(connection, cursor, statement, *_):
    if "DROP COLUMN" in statement:
        os._exit(9)
Storage(Settings())
"""
    env = environment(data_dir=settings.data_dir, database_url=database_url)
    assert subprocess.run([sys.executable, "-c", crash], env=env).returncode == 9
    assert execute(settings, "SELECT count(callback_url) FROM fracas_jobs") == 2
    assert not sa.inspect(Database(settings).engine).has_table("fracas_webhooks")
    with ThreadPoolExecutor() as pool:
        servers = list(pool.map(lambda _: start("serve", "--no-worker", database_url=database_url), range(2)))
    assert [each.report(answers["untold"]["job"]["id"]).json() for each in servers] == [answers["untold"]["report"]] * 2


def test_an_old_folder_is_not_emptied_for_another_database(answers, settings, tmp_path):
    refused = fracas("serve", "--port", 0, data_dir=settings.data_dir, database_url=f"sqlite:///{tmp_path}/other")
    assert (refused.returncode, "does not belong to this database" in refused.stderr) == (1, True)
    assert len(list(settings.data_dir.glob("uploads/*"))) == 1
    url = Database(settings).url
    assert "does not belong" in fracas("serve", "--port", 0, data_dir=tmp_path / "empty", database_url=url).stderr
    assert execute(settings, "SELECT version FROM fracas_schema") == 1


def test_a_newer_database_is_refused(tmp_path):
    Storage(Settings(data_dir=tmp_path))
    with sqlite3.connect(tmp_path / "fracas.sqlite") as connection:
        connection.execute("UPDATE fracas_schema SET version = version + 1")
    assert "newer Fracas" in fracas("serve", "--port", 0, data_dir=tmp_path).stderr
