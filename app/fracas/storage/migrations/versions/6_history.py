"""Each title's jobs, verdicts and sign-offs become its history. Start-up then decides on every title again."""

import hashlib
import heapq
import json
import uuid
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import Any

import sqlalchemy as sa
from alembic import op
from pydantic_core import to_json

revision, down_revision = "6", "5"
LEVELS = ["none", "low", "medium", "high"]
Event = dict[str, Any]


def upgrade() -> None:
    connection, history = op.get_bind(), _change_tables()
    titles, jobs, verdicts = (
        sa.Table(f"fracas_{name}", sa.MetaData(), autoload_with=connection)
        for name in ("titles", "jobs", "title_verdicts")
    )
    content = json.loads(connection.exec_driver_sql("SELECT content FROM fracas_policies").scalar() or "{}")
    policies = {
        name: [0, LEVELS.index(each["level"]), each["allow"]["seconds_per_hour"]] for name, each in content.items()
    }
    for title_id in connection.scalars(sa.select(titles.c.id)).all():
        title = connection.execute(sa.select(titles).where(titles.c.id == title_id)).one()
        own_jobs, own_verdicts = (
            connection.execute(sa.select(each).where(each.c.title_id == title_id).order_by(each.c.position)).all()
            for each in (jobs, verdicts)
        )
        streams = *_job_events(own_jobs), _reviewers_events(title, own_jobs, own_verdicts, policies)
        events = [event for _, event in heapq.merge(*streams, key=lambda pair: pair[0])]
        decisions = {
            name: each | {"uncut": "block" if each["decision"] == "block" else "review"}
            for name, each in (title.decisions or {}).items()
        }
        if decisions:
            events.append(_event("decisions", title.updated_at, title.analysis_job_id, decisions=decisions))
        rows = [
            {
                "title_id": title_id,
                "revision": number,
                "type": each["type"],
                "content": json.dumps(each | {"revision": number}),
            }
            for number, each in enumerate(events, 1)
        ]
        connection.execute(history.insert(), rows)
        changes = {"revision": len(rows), "decisions": decisions, "digest": _digest(title, content)}
        connection.execute(titles.update().where(titles.c.id == title_id).values(changes))
    op.execute("UPDATE fracas_policies SET revision = revision + 1")
    op.drop_table("fracas_title_verdicts")
    for name in ("sign_offs", "told_status"):
        op.drop_column("fracas_titles", name)


def _digest(title: sa.Row, policies: dict[str, Any]) -> str | None:
    """Of the decisions and skips that the catalogue knows, so that it is told only if the upgrade changes those."""
    if not title.case or title.decisions.keys() != policies.keys():
        return None
    levels = (title.case["findings"] or {}).get("levels")
    served = [
        [name, title.decisions[name]["decision"], levels and levels[each["level"]]["skips"]]
        for name, each in policies.items()
    ]
    return hashlib.sha256(to_json(sorted(served))).hexdigest()[:32]


def _change_tables() -> sa.Table:
    def title_id() -> sa.Column:
        return sa.Column("title_id", sa.Text, sa.ForeignKey("fracas_titles.id", ondelete="CASCADE"), primary_key=True)

    for name in ("revision", "case_version"):
        op.add_column("fracas_titles", sa.Column(name, sa.Integer, nullable=False, server_default="0"))
    op.create_index("ix_fracas_titles_case_version", "fracas_titles", ["case_version"])
    for name in ("source_location", "source_version"):
        op.add_column("fracas_jobs", sa.Column(name, sa.Text))
    op.add_column("fracas_decisions", sa.Column("uncut", sa.Text, nullable=False, server_default="review"))
    op.execute("UPDATE fracas_decisions SET uncut = decision WHERE decision = 'block'")
    op.add_column("fracas_comparisons", sa.Column("same_sound", sa.Boolean))
    op.execute("UPDATE fracas_comparisons SET same_sound = true")  # their sign-offs have been applied already
    # Any other address may hold a credential.
    op.execute("UPDATE fracas_jobs SET source_location = source WHERE source_kind = 'path' OR source LIKE 's3://%'")
    op.create_table(
        "fracas_desks",
        title_id(),
        sa.Column("id", sa.Text, primary_key=True, index=True),
        sa.Column("reviewer", sa.Text, nullable=False),
        sa.Column("until", sa.Double, nullable=False),
    )
    return op.create_table(
        "fracas_history",
        title_id(),
        sa.Column("revision", sa.Integer, primary_key=True, autoincrement=False),
        *(sa.Column(name, sa.Text, nullable=False) for name in ("type", "content")),
    )


def _event(kind: str, at: float, job_id: str | None, **fields: object) -> Event:
    return {"type": kind, "at": at, "job_id": job_id, **fields}


def _job_events(jobs: Sequence[sa.Row]) -> list[list[tuple[float, Event]]]:
    """Two lists with the times to merge them by: jobs are queued in their order, and each ends after that."""
    ids = {job.position: job.id for job in jobs if job.rescores is None}
    queued: list[tuple[int, Event]] = []
    for job in jobs:
        sent = {
            "video_id": job.video_id,
            "name": job.name,
            "source": {"location": job.source_location, "version": None},
        }
        if job.rescores is None:
            queued.append((job.position, _event("video", job.created_at, job.id, **sent)))
            continue
        if job.rescores not in ids:  # the job that brought the video is deleted, but its place still counts
            origin = ids[job.rescores] = uuid.uuid4().hex
            queued += [
                (job.rescores, _event(kind, job.created_at, origin, **more))
                for kind, more in (("video", sent), ("deletion", {}))
            ]
        rescore = _event("rescore", job.created_at, job.id, video_id=job.video_id, of_job_id=ids[job.rescores])
        queued.append((job.position, rescore))
    events = [event for _, event in sorted(queued, key=lambda pair: pair[0])]
    timed = list(zip(accumulate((each["at"] for each in events), max), events, strict=True))
    queued_at = {event["job_id"]: at for at, event in timed}
    ended = [(max(job.finished_at, queued_at[job.id]), _ending(job)) for job in jobs if job.finished_at is not None]
    return [timed, sorted(ended, key=lambda pair: pair[0])]


def _ending(job: sa.Row) -> Event:
    return _event(
        "analysis",
        job.finished_at,
        job.id,
        status=job.status,
        model={"name": job.model_name, "version": job.model_version},
        source={"location": job.source_location, "version": None},
        complete=bool(job.summary and job.summary["complete"]),
    )


def _reviewers_events(
    title: sa.Row, jobs: Sequence[sa.Row], verdicts: Sequence[sa.Row], policies: dict[str, list[float]]
) -> Iterator[tuple[float, Event]]:
    """In the order in which they were given, whatever the clocks said."""
    job_ids, acts = {job.video_id: job.id for job in reversed(jobs)}, []
    for row in verdicts:
        given = {"start": row.start_seconds, "end": row.end_seconds, "verdict": row.verdict, "by": row.given_by}
        given["before_severity"] = True
        acts.append(
            (row.position, _event("verdict", row.given_at, job_ids.get(row.video_id), video_id=row.video_id, **given))
        )
    for each in title.sign_offs or []:
        signed = {name: each[name] for name in ("by", "video_id", "decisions")}
        signed |= {"analysed": bool(each["settles"]), "policies": _strictness(each, policies), "violence_blocks": True}
        acts.append(
            (each["last_verdict"] + 0.5, _event("sign-off", each["at"], job_ids.get(each["video_id"]), **signed))
        )
    return ((event["at"], event) for _, event in sorted(acts, key=lambda pair: pair[0]))


def _strictness(sign_off: dict[str, Any], policies: dict[str, list[float]]) -> dict[str, list[float]]:
    """That of a policy which has gone is not known. It is taken for older than the others that were blocked with it."""
    blocked = [name for name, choice in sign_off["decisions"].items() if choice == "block"]
    _, level, rate = max((policies[name] for name in blocked if name in policies), default=[0, 0, 0])
    gone: dict[bool, list[float]] = {True: [0, level, rate + 0.001], False: [0, len(LEVELS), 0]}
    return {name: policies.get(name, gone[name in blocked]) for name in (*sign_off["settles"], *sign_off["decisions"])}
