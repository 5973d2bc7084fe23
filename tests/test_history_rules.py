"""Any order of masters, retries, verdicts, sign-offs, deletions, re-scores and policies, against a small model.

The API, the database and the comparison of pictures are real. The test plays the worker, with reports of its own.
"""

import shutil
import tempfile
import uuid
from dataclasses import dataclass, field
from pathlib import Path

import pytest
from fastapi.testclient import TestClient
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

import media
from fracas.api.app import create_app
from fracas.api.service import Service
from fracas.errors import DownloadError
from fracas.jobs.catching_up import catch_up
from fracas.jobs.queries import job_row
from fracas.jobs.result import Result
from fracas.jobs.store import Attempts
from fracas.jobs.worker.analysis_process import AnalysisProcess
from fracas.settings import Settings
from fracas.sources.source import Source
from fracas.titles.policy_store import adopt_policies
from reports import report_of


@dataclass(frozen=True)
class Master:
    picture: int
    scores: tuple  # of its four seconds; None is a gap

    @property
    def flagged(self):
        return {second for second, score in enumerate(self.scores) if score}


CALM, FIGHT, DUB, GAP = (
    Master(0, (0, 0, 0, 0)),
    Master(1, (0, 0, 1, 0)),
    Master(1, (1, 0, 1, 0)),
    Master(2, (0, 0, 0, None)),
)
MASTERS = [CALM, FIGHT, DUB, GAP]
masters, reviewers = st.sampled_from(MASTERS), st.sampled_from(["first", "second"])


@dataclass(eq=False)
class Fetch:
    """One reading of a source. `master` is known once it has been analysed."""

    job_ids: list
    status: str = "waiting"
    master: Master | None = None


@dataclass(eq=False)
class Signed:
    revision: int
    by: str
    fetch: Fetch
    master: Master | None  # what its reviewer was shown
    choices: dict  # by the policy's rank
    ranks: set = field(default_factory=set)  # of the policies of that time
    withdrawn: bool = False

    def shows(self, fetch):
        own, other = self.fetch.master, fetch.master
        return fetch is self.fetch or bool(own and other and own.picture == other.picture)


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    folder = tmp_path_factory.mktemp("rules")
    keys = {"api_keys": ["admin"], "reviewer_keys": ["first=first", "second=second"]}
    config = Settings(data_dir=folder / "data", model="mm2013", media_roots=[folder], previews="none", **keys)
    config.policies = folder / "policies.toml"
    write_policies(config, {1: "any"})
    process = AnalysisProcess(config)
    for master in MASTERS:
        (results := folder / str(MASTERS.index(master))).mkdir()
        sound = (media.bangs if master is DUB else media.tone)(4)
        video = media.write(folder / f"{results.name}.mp4", media.take(10 + master.picture, 4), sound)
        process.analyze(Source(kind="path", location=str(video)), "mm2013", on_progress=lambda _: None, results=results)
    process.stop()
    service = Service(config, api=True, worker=False)
    yield service, TestClient(create_app(service, api=True)), folder
    service.stop()


def write_policies(config, names):
    """A lower rank is stricter. Each sends anything flagged to review, and blocks nothing by itself."""
    lines = (
        f'{name} = {{level="medium", allow.seconds_per_hour={rank}, block.seconds_per_hour=3600}}'
        for rank, name in names.items()
    )
    config.policies.write_text("\n".join(lines))


class TitleRules(RuleBasedStateMachine):
    def __init__(self, service, client, folder):
        super().__init__()
        self.service, self.client, self.folder, self.reference = service, client, folder, uuid.uuid4().hex
        self.fetches, self.signed, self.verdicts, self.history = [], [], [], []
        self.put_in_force({10: "young", 20: "middle", 30: "old"})

    def teardown(self):
        if self.fetches:
            self.call("DELETE", self.path)

    def call(self, method, path, by="admin", **request):
        return self.client.request(method, path, headers={"Authorization": f"Bearer {by}"}, **request)

    def put_in_force(self, names):
        self.names = names
        write_policies(self.service.settings, names)
        adopt_policies(self.service.storage, replace=True)
        catch_up(self.service.store)

    def end(self, job_id, master):
        attempts = Attempts(self.service.store)
        claim = attempts.claim(job_row(self.service.storage, job_id).workflow_id, "worker")
        if not master:
            return attempts.fail(claim, DownloadError("It failed."))
        with tempfile.TemporaryDirectory(dir=self.folder) as results:
            if claim.needs_video:
                shutil.copytree(self.folder / str(MASTERS.index(master)), results, dirs_exist_ok=True)
            return attempts.succeed(
                claim, Result(report=report_of([(1, each) for each in master.scores])), Path(results)
            )

    @property
    def title(self):
        return self.call("GET", self.path).json()

    @property
    def outcomes(self):
        decisions = self.title["decisions"]
        return {rank: decisions[name]["decision"] for rank, name in self.names.items()}

    @property
    def in_force(self):
        return next((fetch for fetch in reversed(self.fetches) if fetch.master), None)

    @initialize(master=masters)
    def begin(self, master):
        self.send(master)

    @rule(master=masters | st.none())
    def send(self, master):
        """None leaves it waiting."""
        job = self.call("POST", "/v1/jobs", json={"path": "0.mp4", "reference": self.reference}).json()
        self.path = f"/v1/titles/{job['title_id']}"
        self.fetches.append(Fetch([job["id"]]))
        if master:
            self.finish(master)

    @rule(data=st.data(), by=reviewers, pair=st.sampled_from([(FIGHT, DUB), (DUB, FIGHT), (GAP, GAP)]))
    def sign_off_between_two_masters_of_one_picture(self, data, by, pair):
        """Chance alone would seldom do all three."""
        self.send(pair[0])
        self.sign_off(by, data)
        self.send(pair[1])

    @precondition(lambda self: self.fetches[-1].status == "waiting")
    @rule(master=masters | st.none())
    def finish(self, master):
        fetch = self.fetches[-1]
        self.end(fetch.job_ids[0], master)
        fetch.status, fetch.master = "analysed" if master else "failed", master

    @precondition(lambda self: self.fetches[-1].status == "failed")
    @rule()
    def retry(self):
        failed = self.fetches.pop()
        self.call("POST", f"/v1/jobs/{failed.job_ids[0]}/retry").raise_for_status()
        self.fetches.append(Fetch(failed.job_ids))

    @precondition(lambda self: self.in_force)
    @rule(model=st.sampled_from(["mm2013", "mediaeval2014"]))
    def rescore(self, model):
        """With the second model, the source is read again."""
        before = self.outcomes, self.title["video_id"]
        job_id = self.call("POST", f"{self.path}/rescore", json={"model": model}).json()["id"]
        self.end(job_id, self.in_force.master)
        self.in_force.job_ids.append(job_id)
        assert (self.outcomes, self.title["video_id"]) == before

    @precondition(lambda self: len(self.fetches) > 1)
    @rule(data=st.data())
    def delete_video(self, data):
        for job_id in self.fetches.pop(data.draw(st.integers(0, len(self.fetches) - 1))).job_ids:
            self.call("DELETE", f"/v1/jobs/{job_id}").raise_for_status()

    @rule(rank=st.sampled_from([5, 10, 15, 20, 30, 40]))
    def add_or_rename_policy(self, rank):
        before = self.outcomes
        self.put_in_force(self.names | {rank: f"policy-{len(self.history)}-{uuid.uuid4().hex[:6]}"})
        assert rank not in before or self.outcomes == before

    @precondition(lambda self: self.in_force)
    @rule(by=reviewers, second=st.integers(0, 2), verdict=st.sampled_from(["violent", "nonviolent", None]))
    def judge(self, by, second, verdict):
        body = {"start": second, "end": second + 1, "verdict": verdict, "id": uuid.uuid4().hex}
        for _ in range(2):
            self.call("POST", f"{self.path}/verdicts", by, json=body).raise_for_status()
        self.verdicts.append(body | {"by": by, "picture": self.in_force.master.picture, "at": self.title["revision"]})

    @precondition(lambda self: self.verdicts)
    @rule(by=reviewers)
    def undo(self, by):
        answer = self.call("DELETE", f"{self.path}/verdicts/{self.verdicts[-1]['id']}", by)
        assert answer.status_code == (200 if by == self.verdicts[-1]["by"] else 403)
        if answer.is_success:
            self.verdicts.pop()

    @rule(by=reviewers, data=st.data())
    def sign_off(self, by, data):
        options = st.sampled_from(["allow", "allow", "block", None])
        choices = data.draw(st.dictionaries(st.sampled_from(sorted(self.names)), options, max_size=3))
        latest, before = self.fetches[-1], self.title
        body = {"decisions": {self.names[rank]: choice for rank, choice in choices.items()}}
        foreseen = self.call("PUT", f"{self.path}/review?dry_run=true", by, json=body)
        assert self.title == before
        assert (
            self.call("PUT", f"{self.path}/review", by, json=body | {"revision": before["revision"] - 1}).status_code
            == 409
        )
        answer = self.call("PUT", f"{self.path}/review", by, json=body | {"revision": before["revision"]})
        assert (answer.status_code, answer.json().get("decisions")) == (
            foreseen.status_code,
            foreseen.json().get("decisions"),
        )

        signed = Signed(before["revision"] + 1, by, latest, latest.master, choices, set(self.names))
        freed = {rank for rank, choice in choices.items() if choice != "block"}
        blocked = max((max(ranks) for _, ranks in self.blocks([*self.signed, signed])), default=0)
        refused = (freed and (latest.status == "waiting" or min(freed) <= blocked)) or not (latest.master or choices)
        assert answer.is_success != bool(refused), answer.text
        if answer.is_success:
            self.signed.append(signed)
            for rank, outcome in self.outcomes.items():
                if choices.get(rank) == "allow" or (latest.master and rank > blocked):
                    assert outcome == "allow"

    @precondition(lambda self: self.signed)
    @rule(by=reviewers, data=st.data())
    def withdraw_that_one(self, by, data):
        signed = data.draw(st.sampled_from(self.signed))
        self.call("DELETE", f"{self.path}/review?sign_off={signed.revision}", by).raise_for_status()
        signed.withdrawn = True

    @rule(by=reviewers)
    def withdraw_twice(self, by):
        revision = self.title["revision"]
        for _ in range(2):
            assert self.call("DELETE", f"{self.path}/review", by).status_code in (200, 409)
        events = self.call("GET", f"{self.path}/history?cursor={revision}").json()["events"]
        withdrawn = [each["withdraws"] for each in events if each["type"] == "withdrawal"]
        assert len(withdrawn) <= 1
        for signed in self.signed:
            signed.withdrawn |= signed.revision in withdrawn

    def standing(self):
        picture = self.in_force and self.in_force.master.picture
        by_second = {each["start"]: each for each in self.verdicts if each["picture"] == picture}
        return [each for _, each in sorted(by_second.items()) if each["verdict"]]

    def saw_latest(self, signed):
        latest = self.fetches[-1]
        if not signed.master:
            return latest is signed.fetch and latest.status == "failed"
        return latest is signed.fetch or (signed.shows(latest) and None not in latest.master.scores)

    def blocks(self, signed):
        """Each sign-off's with the ranks that it names, less those that a later one has freed."""
        found, latest = [], self.fetches[-1]
        for each in (each for each in signed if not each.withdrawn):
            freed = {rank for rank, choice in each.choices.items() if choice != "block"}
            if not any(
                later.withdrawn and later.by == each.by and later.revision > each.revision and later.shows(each.fetch)
                for later in signed
            ):
                for origin, ranks in found:
                    ends_it = origin.fetch is each.fetch or (each.master and each.master == origin.fetch.master)
                    for_now = self.saw_latest(each) and each.master == latest.master
                    if ranks and min(freed, default=99) <= max(ranks) and (ends_it or for_now):
                        kept = {rank for rank in each.ranks if rank <= max(ranks)} - freed
                        ranks.clear()
                        ranks.update(kept)
            found.append((each, set(each.choices) - freed))
        return [(origin, ranks) for origin, ranks in found if ranks]

    @invariant()
    def a_block_covers_every_stricter_policy_and_every_master(self):
        outcomes = self.outcomes
        for origin, ranks in self.blocks(self.signed):
            covered = {outcomes[rank] for rank in self.names if rank <= max(ranks)}
            assert covered == {"block"} if origin.shows(self.fetches[-1]) else "allow" not in covered

    @invariant()
    def nothing_is_allowed_that_nobody_saw(self):
        master, standing = self.fetches[-1].master, self.standing()
        judged = {each["start"] for each in standing}
        violent = [each for each in standing if each["verdict"] == "violent"]
        harmless = master and None not in master.scores and master.flagged <= judged and not violent
        for rank in (rank for rank, outcome in self.outcomes.items() if outcome == "allow" and not harmless):
            assert any(
                self.saw_latest(each)
                and (each.choices.get(rank) == "allow" or (master and rank in each.ranks))
                and not (master and master.flagged - judged - each.master.flagged)
                and all(verdict["at"] < each.revision for verdict in violent)
                for each in self.signed
                if not each.withdrawn
            )

    @invariant()
    def no_verdict_is_lost_or_changes_its_name(self):
        stored, fields = self.call("GET", f"{self.path}/verdicts").json()["verdicts"], ("start", "end", "verdict", "by")
        assert [[each[name] for name in fields] for each in stored] == [
            [each[name] for name in fields] for each in self.standing()
        ]

    @invariant()
    def the_history_only_grows(self):
        events = self.call("GET", f"{self.path}/history?limit=500").json()["events"]
        assert events[: len(self.history)] == self.history
        assert [each["revision"] for each in events] == list(range(1, self.title["revision"] + 1))
        self.history = events


def test_the_rules_hold_in_any_order(world, request):
    examples = request.config.getoption("histories")
    chosen = settings(
        max_examples=examples, stateful_step_count=30, suppress_health_check=list(HealthCheck), phases=[Phase.generate]
    )
    run_state_machine_as_test(lambda: TitleRules(*world), settings=chosen)
